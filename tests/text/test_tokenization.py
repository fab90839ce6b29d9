import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.text.tokenization import get_normalized_words, get_word_spans, split_words

TEXTS = st.lists(
    st.one_of(
        st.text(max_size=6), st.sampled_from([" ", "<br />", "n't", "2/10", "é", "...", "👍🏽"])
    )
).map("".join)


@given(TEXTS)
def test_get_word_spans_matches_split_words_in_order(text):
    spans = get_word_spans(text)
    assert [text[start:end] for start, end in spans] == split_words(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)


@given(st.text(st.characters(exclude_characters="<")))
def test_split_words_skips_only_whitespace(text):
    assert "".join("".join(split_words(text)).split()) == "".join(text.split())


@given(st.text(st.sampled_from("abcéüñÅ '")))
def test_get_normalized_words_is_invariant_to_unicode_composition(text):
    assert get_normalized_words(unicodedata.normalize("NFD", text)) == get_normalized_words(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I DIDN’T like it…  at all.<br /><BR>Awful!!!", "i didn't like it ... at all . awful !"),
        ("7.5/10, well-made", "7.5/10 , well - made"),
        ("'quoted' word", "' quoted ' word"),
        ("很好的film", "很 好 的 film"),
        ("  <br />  ", ""),
    ],
)
def test_get_normalized_words_handles_case_punctuation_and_markup(text, expected):
    assert get_normalized_words(text) == expected.split()


def test_split_words_keeps_each_flag_emoji_whole():
    flags = ["🇫🇷", "🇩🇪\ufe0f"] * 25_000
    assert split_words("".join(flags) + "🇫") == [*flags, "🇫"]
