def test_the_models_of_earlier_iterations_are_freed_from_the_menu(user):
    user.project.run(1)
    user.menu("disk_space")
    assert [part for part, box in user.dialog.boxes.items() if box.isChecked()] == ["models"]
    user.dialog.confirm_button.click()
    user.until(lambda: not user.dialog)
    assert {each.part: each.bytes for each in user.project.space()}["models"] == 0
