import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.text.span_edits import SpanEdit, apply_edits
from steerlib.text.tokenization import get_word_spans
from steerlib.widgets.settings import Settings

TEXT = "bad acting, bad plot, and music that I never liked"
SECOND_BAD = (12, 15)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT + " ", ((12, 15),)),
        (" " + TEXT, ((13, 16),)),
        ("bad " + TEXT, ((16, 19),)),
        (f"Well, {TEXT.replace('liked', 'enjoyed')}", ((18, 21),)),
        (TEXT.replace("bad plot", "badly plot"), ()),
        (TEXT.replace("bad plot", "plot"), ()),
        ("A new review of a bad film by some other director", ()),
        ("", ()),
    ],
)
def test_with_text_moves_kept_span_with_its_word(text, expected):
    assert Settings(TEXT, kept_spans=(SECOND_BAD,)).with_text(text).kept_spans == expected


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (SpanEdit(39, 50, "never liked", "loved"), "that  I loved"),
        (SpanEdit(38, 44, " never", ""), "that  I  liked"),
        (SpanEdit(38, 38, "", " almost"), "that  I almost never  liked"),
        (SpanEdit(39, 39, "", "almost "), "that  I almost never  liked"),
    ],
)
def test_with_text_moves_phrase_deletion_and_insertion_overrides(edit, expected):
    text = TEXT.replace("that", "that ").replace("never", "never ")
    settings = Settings(TEXT, overrides=(("positive", edit),)).with_text(text)
    assert apply_edits(text, settings.get_overrides("positive")).endswith(expected)


TEXTS = st.lists(st.sampled_from(["bad", "good", "a", " ", " ", ",", "🎬"]), max_size=14).map(
    "".join
)


@given(TEXTS, TEXTS, TEXTS)
def test_with_text_yields_only_spans_of_the_same_words(prefix, old_suffix, new_suffix):
    old, new = prefix + old_suffix, prefix + new_suffix
    edits = [SpanEdit(*span, old[slice(*span)], old[slice(*span)]) for span in get_word_spans(old)]
    settings = Settings(old, overrides=tuple(("x", edit) for edit in edits)).with_text(new)
    assert apply_edits(new, settings.get_overrides("x")) == new
