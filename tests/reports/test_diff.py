import itertools
import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyhash.cli.diff import print_diff
from fuzzyhash.features.shingle import Chunked
from fuzzyhash.reports import diff_align
from fuzzyhash.reports.diff import diff
from fuzzyhash.reports.diff_align import align

few_tokens = st.lists(st.integers(0, 3), max_size=30)


def compare(left, right, read=10**6, show=10**6, longest_part=1000):
    return diff(left, right, read=read, show=show, longest_part=longest_part)


def changed(found):
    return [
        pair
        for left, right in found.passages
        for pair in zip(left.parts[1::2], right.parts[1::2], strict=True)
    ]


def cost_of_alignment(left, right):
    """Check that the changes turn one into the other, and count the tokens that they touch."""
    changes, rebuilt, done = align(left, right), [], 0
    for change in changes:
        assert done <= change.left_start <= change.left_end
        rebuilt += left[done : change.left_start]
        assert len(rebuilt) == change.right_start
        rebuilt += right[change.right_start : change.right_end]
        done = change.left_end
    assert rebuilt + left[done:] == right
    return sum(c.left_end - c.left_start + c.right_end - c.right_start for c in changes)


@given(few_tokens, few_tokens)
def test_short_scripts_are_the_shortest(left, right):
    common = [0] * (len(right) + 1)
    for token in left:
        above = common[:]
        for at, other in enumerate(right):
            common[at + 1] = above[at] + 1 if token == other else max(common[at], above[at + 1])
    assert cost_of_alignment(left, right) == len(left) + len(right) - 2 * common[-1]


@pytest.mark.parametrize("vocabulary", [1, 2, 10, 5000])
def test_many_edits_of_a_long_sequence_stay_small(vocabulary):
    chance = random.Random(vocabulary)
    left = chance.choices(range(vocabulary), k=20_000)
    right = left[:]
    for at in chance.sample(range(len(left)), 200):
        right[at] = -1
    right[5000:5000] = chance.choices(range(vocabulary), k=500)
    assert cost_of_alignment(left, right) <= 1.5 * (2 * 200 + 500)


@pytest.mark.parametrize("vocabulary", [2, 50, 10**6])
def test_work_on_unrelated_sequences_is_linear(vocabulary, monkeypatch):
    matched, calls = diff_align._Aligner._matched, []
    monkeypatch.setattr(
        diff_align._Aligner, "_matched", lambda *given: calls.append(1) or matched(*given)
    )
    chance = random.Random(1)
    assert cost_of_alignment(*(chance.choices(range(vocabulary), k=5000) for _ in "ab")) > 0
    assert len(calls) < 15 * 10_000


@pytest.mark.parametrize(
    ("left", "right", "changes"),
    [
        ("the cat sat", "the dog sat down", [("cat", "dog"), ("", "down")]),
        ("水温降到八十度", "水温降到九十度", [("八", "九")]),
        ("ฉันกินข้าว", "ฉันกันข้าว", [("กิ", "กั")]),
        ("यह किताब है", "यह किताबें है", [("किताब", "किताबें")]),
        ("set -5 mW", "set 5 MW", [("-", ""), ("mW", "MW")]),
        ("", "new \udcff", [("", "new \udcff")]),
    ],
)
def test_the_words_that_differ(left, right, changes):
    assert changed(compare(left, right)) == changes


def test_line_ends_and_stored_form_are_no_difference():
    found = compare("déjà vu\n한글", unicodedata.normalize("NFD", "\ufeffdéjà vu\r\n한글"))
    assert found[:3] == ([], [], ["The text is the same."])


def respaced(found):
    return [(old.line, old.parts[1::2], new.parts[1::2]) for old, new in found.spacing]


@pytest.mark.parametrize(
    ("left", "right", "spacing"),
    [
        ("in\tout\nAl\t5\t\n", "in\tout\nAl\t\t5\n", [(2, ["→", "→↵"], ["→→", "↵"])]),
        ("if a:\n    b()\n    c()", "if a:\n    b()\nc()", [(3, ["↵····"], ["↵"])]),
        (" 1\xa0kg", "1 kg\n", [(1, ["·", "⍽", ""], ["", "·", "↵"])]),
        ("", " ", [(1, [""], ["·"])]),
    ],
)
def test_spacing_is_shown_where_only_it_differs(left, right, spacing):
    found = compare(left, right)
    assert (found.passages, found.remarks) == ([], ["Only the spacing differs."])
    assert respaced(found) == spacing


def test_a_changed_word_does_not_hide_a_changed_indent():
    found = compare("# one\nif a:\n  b\n  c\n", "# two more\nif a:\n  b\nc\n")
    assert (changed(found), respaced(found)) == ([("one", "two more")], [(4, ["↵··"], ["↵"])])


@given(st.text("a. \t\n", max_size=12), st.text("a. \t\n", max_size=12))
def test_only_equal_texts_are_called_the_same(left, right):
    found = compare(left, right)
    assert bool(found.passages or found.spacing) == (left != right)
    assert ("The text is the same." in found.remarks) == (left == right)


def test_what_only_the_right_has_may_come_first():
    middle = " ".join(map(str, range(50)))
    found = diff(
        f"cut {middle}", f"{middle}\nown", read=999, show=1, longest_part=99, right_first=True
    )
    assert (changed(found), found.passages[0].right.line) == ([("", "own")], 2)
    assert (found.only_left, found.only_right, found.is_partial) == (1, 1, True)


@given(st.text("ab 河\n.\u0301", max_size=80), st.text("ab 河\n.\u0301", max_size=80))
def test_excerpts_are_the_texts_own(left, right):
    for passage in compare(left, right).passages:
        for text, excerpt in zip((left, right), passage, strict=True):
            assert "".join(excerpt.parts).strip("…") in text


def test_passages_give_line_numbers_and_stop_when_there_is_no_room():
    lines = [f"this is line {number}\n" for number in range(1, 101)]
    left = "".join(lines)
    right = "\r\n" + left.replace("line 20", "row 20").replace("line 70", "row 70")
    assert [(old.line, new.line) for old, new in compare(left, right).passages] == [
        (20, 21),
        (70, 71),
    ]
    assert compare(left, right, show=1).remarks == [
        "Showing 1 of 2 changes.",
        "Showing 0 of 1 changes in spacing.",
    ]


def test_a_long_change_loses_its_middle():
    assert changed(compare("x" * 1000, "y", longest_part=4)) == [("xx […996 characters…] xx", "y")]


def test_only_the_start_of_an_endless_text_is_read():
    endless = Chunked(True, lambda: map("{} ".format, itertools.count()))
    found = compare(endless, "hello there " + " ".join(map(str, range(100))), read=203)
    assert changed(found) == [("", "hello there")]
    assert found.remarks == ["Only the first 203 characters were compared word by word."]


def test_binary_content_has_no_diff():
    assert compare(b"\0", "text").remarks == ["Binary content has no words to compare."]


def test_the_terminal_gets_text_only(capsys):
    print_diff("one\ntwo three", "one\n\x1b[2J three", "a\x1b]0;x\a", "b\udcff")
    assert capsys.readouterr().out.splitlines() == [
        "--- a\\x1b]0;x\\x07",
        "+++ b\\xff",
        "@@ -2 +2 @@",
        "- one [-two-] three",
        "+ one {+\\x1b[2J+} three",
    ]
