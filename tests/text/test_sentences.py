import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.text.sentences import MAX_SENTENCE_CHARACTERS, find_sentence_spans
from steerlib.text.titles import find_title_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["Awful.", " ", "I hated it!", "  ", "2/10"],
        ["Mr. Bean and J. Smith vs. Dr. No.", " ", "So do I.", " ", "Fine."],
        ["No full stop", "<br /><br />", "Next.", " <br />", "Last"],
        ["Well... it is bad.", " ", 'He says "why?" and leaves.'],
        ["A heading", "\n", "A line that is\nwrapped.", "\r\n\r\n", "another paragraph"],
        ["It gets 7.5/10 at example.com today."],
        ["很好。", "", "不好！"],
    ],
)
def test_find_sentence_spans_splits_at_sentence_boundaries(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in find_sentence_spans(text)] == sentences[::2]


@given(st.lists(st.sampled_from(["a", "B", " ", ".", "\n", ",", "x" * 300, "word " * 50])))
def test_sentences_are_bounded_and_cover_the_text(pieces):
    text = "".join(pieces)
    spans = find_sentence_spans(text)
    assert all(0 < end - start <= MAX_SENTENCE_CHARACTERS for start, end in spans)
    assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("THE GREAT ESCAPE is a great film.", ["THE GREAT ESCAPE"]),
        ("Review: Life Is Beautiful", ["Life Is Beautiful"]),
        ("I hated The Lord of the Rings and Bad Santa.", ["The Lord of the Rings", "Bad Santa"]),
        ("Last night I watched BAD BOYS again.", ["BAD BOYS"]),
        ("This is THE WORST film.", []),
        ("THIS MOVIE is bad.", []),
        ("Worst Movie Ever", []),
    ],
)
def test_find_title_spans_tells_titles_from_emphasis(sentence, expected):
    assert [sentence[start:end] for start, end in find_title_spans(sentence)] == expected
