import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.editing.editors.learned import notation
from steerlib.editing.editors.learned.generator import normalize_sentence
from steerlib.text.alignment import diff_phrases
from steerlib.text.span_edits import apply_edits

PIECES = [" not", " bad", " badly", " is", " isn't", ",", ".", "-", ' "', "  bad", " {", " |"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=9).map("".join).map(str.strip)


@pytest.mark.parametrize(
    ("format_output", "parse_output"),
    [
        (notation.format_edits, notation.parse_edits),
        (notation.format_inline_edits, notation.parse_inline_edits),
    ],
)
@given(old=TEXTS.map(normalize_sentence), new=TEXTS.map(normalize_sentence))
def test_notation_round_trips_with_repeated_words(format_output, parse_output, old, new):
    edits = parse_output(old, format_output(old, diff_phrases(old, new)))
    assert apply_edits(old, edits).split() == new.split()


@pytest.mark.parametrize(
    "output", [" dull | fun }", " bad | good", " bad | }", " ba | go }", " film | a } bad | b }"]
)
def test_parse_edits_rejects_invalid_output(output):
    assert notation.parse_edits("A bad film", output) is None


@given(st.text())
def test_normalize_sentence_keeps_offsets(text):
    assert len(normalize_sentence(text)) == len(text)
