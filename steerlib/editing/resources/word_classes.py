"""A trigram model over word classes that are induced from a corpus, like parts of speech."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steerlib.arrays import Vector
from steerlib.editing.resources.trigrams import sum_by_window

STEPS_PER_NAT = 8


class WordClassModel:
    """Scores the position of a rare word, for which a word trigram model has no data.

    Tables: `classes` is each word's class; `triples` is the pointwise mutual information of a
    class with the two before it; `kinship` is the similarity of two classes' contexts, from 0 to
    255. Word 0 represents every unlisted word.
    """

    def __init__(self, words: Sequence[str], tables: Mapping[str, NDArray[Any]]):
        self.tables = dict(tables)
        self._classes = dict(zip(words, tables["classes"].tolist(), strict=True))
        self._default_class = self._classes[words[0]]

    def score_windows(self, windows: Sequence[Sequence[str]]) -> Vector:
        """Score each window given its first two words, in nats. Grammatical text is above 0."""
        words = chain.from_iterable(windows)
        classes = np.fromiter(map(self._classes.get, words, repeat(self._default_class)), int)
        scores = np.zeros(len(classes))
        scores[2:] = self.tables["triples"][classes[:-2], classes[1:-1], classes[2:]]
        return sum_by_window(scores, windows) / STEPS_PER_NAT

    def get_similarity(self, first: str, second: str) -> float:
        """Return 1 within a class, about 0.9 for two nouns, and 0.7 for a noun and an adjective."""
        classes = (self._classes.get(word, self._default_class) for word in (first, second))
        return int(self.tables["kinship"][*classes]) / 255
