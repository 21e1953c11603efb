from pathlib import Path

import pytest

from tagfix.errors import ChoiceNeeded
from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.separators import find_gap, find_separator
from tagfix.formats.syntax.tag_lists import edit_tokens, split_tags, split_tokens

WIDE, LISTING = "\uff0c", "\u3001"


@pytest.mark.parametrize(
    ("lists", "first", "gap"),
    [
        ([f"zxq, 女孩{WIDE}长发{WIDE}微笑", f"zxq, 猫{WIDE}室内"], ["zxq", "女孩", "长发", "微笑"], WIDE),
        ([f"犬{LISTING}海", f"猫{LISTING}海"], ["犬", "海"], LISTING),
        ([f"今日{LISTING}恋, 犬", "猫, 犬", "猫, 海", "犬, 海"], [f"今日{LISTING}恋", "犬"], ", "),
        ([f"猫{LISTING}海, 犬", "猫, 犬", "猫, 海", "犬, 海"], ["猫", "海", "犬"], ", "),
        (["كلب، بحر", "قطة، بحر"], ["كلب", "بحر"], "، "),
        (["Lee, Ann; dog; sea", "Roe, Bo; sea; dog"], ["Lee, Ann", "dog", "sea"], "; "),
        (["dog, {a|b}, ;)", "cat, {a|c}"], ["dog", "{a|b}", ";)"], ", "),
        (["long_hair smile", "blue_sky"], ["long_hair", "smile"], " "),
        (["#dog #sea", "#cat"], ["#dog", "#sea"], " "),
        (["hot dog", "cat"], ["hot dog"], ", "),
    ],
)
def test_the_separator_comes_from_all_lists(lists, first, gap):
    separator = find_separator(Path("t"), lists, expect_lists=False)
    assert (list(split_tags(lists[0], separator)), find_gap(lists, separator)) == (first, gap)


def test_two_marks_that_fit_alike_are_a_choice():
    with pytest.raises(ChoiceNeeded, match="--separator"):
        find_separator(Path("t"), ["a, b", "c; d"], expect_lists=True)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a, b,c", Edit(order=("c",)), "c, a, b"),
        ("a, b, c", Edit(order=("b", "c", "a")), "b, c, a"),
        ("a, b\nc, d", Edit(pinned=("d",)), "d, a, b\nc"),
        ("a, b", Edit(add=("z",), rename={"b": "y"}, pinned=("z",), order=("y",)), "z, y, a"),
        ("a, b, c", Edit(remove=("a",), order=("c", "gone")), "c, b"),
        ("a, b, a", Edit(order=("b",)), "b, a, a"),
    ],
)
def test_an_edit_reorders_a_list(before, edit, after):
    assert edit_tokens(before, split_tokens(before, ","), edit, str, ", ") == after
    assert tuple(dict.fromkeys(split_tags(after, ","))) == edit.applied_to(split_tags(before, ","))
