import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.text.span_edits import SpanEdit, apply_edits, merge_edits, replay


@given(st.text(max_size=30), st.data())
def test_merge_edits_gives_the_same_text_as_replay(original, data):
    text, edits = original, []
    for _ in range(data.draw(st.integers(0, 6))):
        start = data.draw(st.integers(0, len(text)))
        end = data.draw(st.integers(start, min(start + 4, len(text))))
        new = data.draw(st.text(max_size=4))
        edits.append(SpanEdit(start, end, text[start:end], new))
        text = text[:start] + new + text[end:]
    assert replay(original, edits) == text
    assert apply_edits(original, merge_edits(original, edits)) == text


def test_merge_edits_combines_two_edits_of_one_word():
    edits = [SpanEdit(2, 5, "bad", "poor"), SpanEdit(2, 6, "poor", "fine")]
    assert merge_edits("a bad film", edits) == (SpanEdit(2, 5, "bad", "fine"),)


def test_replay_rejects_an_edit_of_another_text():
    with pytest.raises(ValueError, match="expected 'bad'"):
        replay("a good film", [SpanEdit(2, 5, "bad", "fine")])


def test_apply_edits_rejects_overlapping_edits():
    with pytest.raises(ValueError, match="overlaps"):
        apply_edits("a bad film", [SpanEdit(2, 5, "bad", "x"), SpanEdit(4, 6, "d ", "y")])
