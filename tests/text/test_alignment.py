import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.text.alignment import diff_phrases, diff_words
from steerlib.text.span_edits import apply_edits

PIECES = [
    " not",
    " good",
    " bad",
    " a",
    ",",
    ".",
    " isn't",
    "-",
    "made",
    ' "',
    " 2/10",
    " é",
    "  at",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=9).map("".join).map(str.strip)


@given(TEXTS, TEXTS)
def test_diffs_reproduce_the_rewrite(old, new):
    for edits in (
        diff_words(old, new),
        diff_phrases(old, new),
        diff_phrases(old, new, anchor=False),
    ):
        assert apply_edits(old, edits).split() == new.split()


@given(TEXTS, TEXTS)
def test_anchored_edits_have_two_trimmed_sides(old, new):
    for edit in diff_phrases(old, new):
        assert edit.old == edit.old.strip() != ""
        assert edit.new == edit.new.strip() != ""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("It is not good.", "It is good.", [(" not", "")]),
        ("dull and boring", "lively and fun", [("dull", "lively"), ("boring", "fun")]),
        ("It isn't good at all.", "It is good.", [("isn't good at all", "is good")]),
        ("Two  spaces, bad", "Two spaces, good", [("bad", "good")]),
    ],
)
def test_diff_phrases_merges_dependent_edits(old, new, expected):
    assert [(edit.old, edit.new) for edit in diff_phrases(old, new, anchor=False)] == expected
