import numpy as np
import pytest

from steerlib.editing.resources.language import get_language_resources
from steerlib.training.language import learn_language
from tests.tiny_corpus import review


@pytest.mark.parametrize("context", [["the", "plot"], ["is", "the"], ["zxqvy", "is"]])
def test_trigram_probabilities_sum_to_one_for_any_context(context):
    trigrams = learn_language([review("pos", seed) for seed in range(50)]).trigrams
    scores, _ = trigrams.score_windows([[*context, word] for word in trigrams.words])
    assert np.exp(scores).sum() == pytest.approx(1, abs=0.06)  # 8-bit quantization


def test_shipped_trigrams_score_grammatical_text_higher(model):
    windows = [text.split() for text in ("you should really see it", "you should sopranos see it")]
    good, bad = get_language_resources(model).trigrams.score_windows(windows)[0]
    assert good > bad + 5


def test_learn_language_finds_symmetric_swaps_and_capitalized_names():
    pairs = [("It is an awful film", "It is a very good film")]
    language = learn_language(["we saw Paris by night", "to Paris at night"], pairs)
    assert language.swaps == {"awful": {"very good": 1}, "very good": {"awful": 1}}
    assert language.names == {"paris"}
