from collections import Counter

import numpy as np

from steerlib.text.tokenization import get_normalized_words
from steerlib.training.evaluation_sets import (
    read_held_out_words,
    read_opinion_sentences,
    read_short_texts,
)


def test_opinion_sentences_are_balanced_and_a_third_are_held_out():
    sentences, held_out_words = read_opinion_sentences(), read_held_out_words()
    assert Counter(sentence.label for sentence in sentences) == {"negative": 150, "positive": 150}
    assert sum(sentence.word in held_out_words for sentence in sentences) == 100
    assert all(sentence.word in get_normalized_words(sentence.text) for sentence in sentences)


def test_shipped_model_classifies_the_short_opinions(model):
    short_texts = read_short_texts()
    assert Counter(short.kind for short in short_texts).most_common(1) == [("plain", 80)]
    opinions = [short for short in short_texts if short.kind != "neutral"]
    assert np.mean([model.probability(short.text, short.label) > 0.5 for short in opinions]) >= 0.9
