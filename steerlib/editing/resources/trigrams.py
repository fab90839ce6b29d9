"""A quantized trigram language model."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steerlib.arrays import Vector

STEPS_PER_NAT = 12  # a probability is stored as one byte of −log p
_DEQUANTIZED = np.exp(-np.arange(256) / STEPS_PER_NAT)


def quantize_probabilities(probabilities: Vector) -> NDArray[np.uint8]:
    steps = -np.log(np.maximum(probabilities, 1e-30)) * STEPS_PER_NAT
    return np.clip(steps.round(), 0, 255).astype(np.uint8)


def sum_by_window(scores: NDArray[Any], windows: Sequence[Sequence[str]]) -> NDArray[Any]:
    """Sum the per-word `scores` of the concatenated `windows`, without each one's first two."""
    lengths = np.fromiter(map(len, windows), int, len(windows))
    starts = lengths.cumsum() - lengths
    scores[..., starts] = scores[..., starts + 1] = 0
    return np.add.reduceat(scores, starts, axis=-1)


class TrigramLanguageModel:
    """Interpolated Kneser–Ney: P(c | a b) = seen(a b c) + rest(a b) · P(c | b).

    Word 0 represents every unlisted word. Each order's table is a sparse matrix with one row per
    context: `counts` is the number of entries in each row, and `next` holds their words.
    """

    def __init__(self, words: Sequence[str], tables: Mapping[str, NDArray[Any]]):
        self.words = list(words)
        self.tables = dict(tables)
        self.index = {word: word_id for word_id, word in enumerate(self.words)}
        self._keys = {}
        for order in ("bigram", "trigram"):
            counts = tables[f"{order}_counts"]
            contexts = np.repeat(np.arange(len(counts)) * len(self.words), counts)
            self._keys[order] = contexts + tables[f"{order}_next"]

    def score_windows(self, windows: Sequence[Sequence[str]]) -> tuple[Vector, Vector]:
        """Return each window's trigram and unigram log-probability, given its first two words."""
        ids = np.fromiter(map(self.index.get, chain.from_iterable(windows), repeat(0)), np.int64)
        tables = self.tables

        bigrams, has_bigram = self._find_ngrams("bigram", ids[:-1], ids[1:])
        bigram_probabilities = has_bigram * _DEQUANTIZED[tables["bigram_seen"][bigrams]]
        bigram_probabilities += (
            _DEQUANTIZED[tables["word_rest"][ids[:-1]]]
            * _DEQUANTIZED[tables["word_novelty"][ids[1:]]]
        )
        trigrams, has_trigram = self._find_ngrams("trigram", bigrams[:-1], ids[2:])
        probabilities = has_trigram * _DEQUANTIZED[tables["trigram_seen"][trigrams]]
        backoff_weights = _DEQUANTIZED[tables["bigram_rest"][bigrams[:-1]]]
        probabilities += backoff_weights * bigram_probabilities[1:]

        scores = np.zeros((2, len(ids)))
        scores[0, 2:] = np.log(np.where(has_bigram[:-1], probabilities, bigram_probabilities[1:]))
        scores[1] = tables["word_frequency"][ids] / -STEPS_PER_NAT
        trigram_scores, unigram_scores = sum_by_window(scores, windows)
        return trigram_scores, unigram_scores

    def _find_ngrams(
        self, order: str, contexts: NDArray[Any], word_ids: NDArray[Any]
    ) -> tuple[Any, Any]:
        """Return each n-gram's index in its table, and whether it is present."""
        keys, queries = self._keys[order], contexts * len(self.words) + word_ids
        indices = np.minimum(np.searchsorted(keys, queries), len(keys) - 1)
        return indices, keys[indices] == queries
