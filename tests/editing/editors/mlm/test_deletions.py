"""The phrases that `method="mlm"` may delete."""

import numpy as np
import pytest

from steerlib.editing.config import EditConfig
from steerlib.editing.editors.mlm.config import MaskedSearchConfig
from steerlib.editing.editors.mlm.deletions import propose_deletions
from steerlib.editing.pipeline import create_task
from steerlib.text.span_edits import apply_edits
from tests.backends import KeywordClassifier


def get_shortened_texts(text, word, max_deleted_words=20):
    state = create_task(KeywordClassifier(), text, None, EditConfig()).state
    indices, gains = [state.encoding.find_word(word)], np.ones(len(state.encoding.words))
    candidates = propose_deletions(state, indices, gains, max_deleted_words, MaskedSearchConfig())
    return {apply_edits(text, [candidate.edit]) for candidate in candidates}


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("Hello there. Claim your prize! See you.", "prize", "Hello there. See you."),
        ("Hello there. Claim your prize!", "prize", "Hello there."),
        ("PARIS (AP) - Prices rose today.", "PARIS", "Prices rose today."),
        ("Prices (in euros) rose today.", "euros", "Prices rose today."),
        ("Four men were arrested, police said.", "police", "Four men were arrested."),
        ("Hola a todos. ¿Quieres un premio?", "premio", "Hola a todos."),
    ],
)
def test_propose_deletions_removes_a_phrase_with_its_punctuation(text, word, expected):
    assert expected in get_shortened_texts(text, word)


def test_propose_deletions_leaves_no_unpaired_bracket_or_quotation_mark():
    texts = get_shortened_texts('He said to us "go home now" (and he left us) today.', "home")
    assert len(texts) > 3
    assert all(text.count('"') != 1 and text.count("(") == text.count(")") for text in texts)


def test_propose_deletions_respects_max_deleted_words():
    texts = get_shortened_texts("We won a very large prize today.", "prize", max_deleted_words=2)
    assert min(texts, key=len) == "We won a very large."
