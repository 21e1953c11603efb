import tagfix


def test_the_demo_finds_most_of_its_planted_errors(tmp_path, tagfix_says):
    said = tagfix_says("demo", tmp_path / "demo", "--no-window")
    demo = tagfix.run_demo(tmp_path / "demo")
    assert str(demo) in said
    assert demo.found > 0.5 * demo.planted > demo.mistaken
