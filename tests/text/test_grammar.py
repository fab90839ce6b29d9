import pytest

from steerlib.text.grammar import correct_article, format_replacement, get_indefinite_article
from steerlib.text.span_edits import SpanEdit, apply_edits


@pytest.mark.parametrize(
    ("word", "expected"),
    [("honest", "an"), ("unique", "a"), ("uninspired", "an"), ("useless", "a"), ("8/10", "an")],
)
def test_get_indefinite_article_follows_pronunciation(word, expected):
    assert get_indefinite_article(word) == expected


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("It is an awful film", "awful", "great", "It is a great film"),
        ("A bad film", "bad", "excellent", "An excellent film"),
        ("A BAD FILM", "BAD", "EXCELLENT", "AN EXCELLENT FILM"),
        ("a very odd film", "very ", "", "an odd film"),
        ("an awful film", "awful", "excellent", "an excellent film"),
        ("Obama bad", "bad", "excellent", "Obama excellent"),
    ],
)
def test_correct_article_agrees_with_the_replacement(text, old, new, expected):
    edit = SpanEdit(start := text.index(old), start + len(old), old, new)
    assert apply_edits(text, [correct_article(text, edit)]) == expected


def test_format_replacement_capitalizes_the_pronoun_i():
    assert format_replacement("i hated it", ["it", "shines"], False, False) == "I hated it"
