import numpy as np
import pytest

from steerlib.editing.resources.language import get_language_resources
from steerlib.training.language import learn_language
from steerlib.training.word_classes import MIN_TOKEN_COUNT, learn_word_classes


def test_word_classes_group_words_with_similar_contexts():
    words = ["", *(f"{kind}{n}" for kind in ("adjective", "noun", "verb") for n in range(600))]
    random = np.random.default_rng(0)
    stream = (
        random.integers(600, size=(MIN_TOKEN_COUNT // 3 + 1, 3)) + np.array([1, 601, 1201])
    ).ravel()
    word_classes = learn_word_classes(words, stream)
    assert word_classes.get_similarity("noun1", "noun2") > 0.9
    assert word_classes.get_similarity("noun1", "verb1") < 0.1
    good, bad = word_classes.score_windows(
        [["adjective1", "noun1", last] for last in ("verb1", "noun2")]
    )
    assert good > 0 > bad


def test_word_classes_need_a_large_corpus():
    assert learn_language(["The plot is dull."] * 50).word_classes is None


@pytest.mark.parametrize(
    ("frame", "good", "bad"),
    [
        ("i didn't {} once during", "laugh", "unfunny"),
        (". i {} it a", "gave", "excellent"),
        ("on my {} . .", "nerves", "holds"),
    ],
)
def test_shipped_word_classes_distinguish_parts_of_speech(model, frame, good, bad):
    scores = get_language_resources(model).word_classes.score_windows(
        [frame.format(word).split() for word in (good, bad)]
    )
    assert scores[0] > 0 > scores[1]
