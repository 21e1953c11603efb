import tagfix


def test_the_demo_finds_most_of_its_planted_errors(beside_the_demo, tagfix_says):
    said = tagfix_says("demo", "photos", "--no-window")
    demo = tagfix.run_demo("photos")
    assert str(demo) in said
    assert demo.found > 0.5 * demo.planted > demo.mistaken
