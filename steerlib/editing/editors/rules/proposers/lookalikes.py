"""Treat an unlisted opinion word like the listed one nearest to it: "haphazard" like "sloppy"."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from steerlib.arrays import Matrix, normalize_rows
from steerlib.editing.editors.rules.proposers.phrases import turned
from steerlib.editing.editors.rules.proposers.proposal import SURE, Brief, Effort, Proposal
from steerlib.editing.resources.language import get_language_resources
from steerlib.models.base import DifferentiableClassifier
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.lexicon import FUNCTION_WORDS, NEGATIVE, POSITIVE, LexiconEntry, load_lexicon

LEAST_LEANING = 0.3


class Lookalike(NamedTuple):
    entry: LexiconEntry
    tone: int
    evidence: float  # about 1 for a word that could stand in the lexicon


class Lookalikes:
    """The lexicon's single words in one model's space, and the axis from blame to praise."""

    def __init__(self, model: DifferentiableClassifier):
        self.vectors, self.index = model.embeddings, model.vocabulary.index
        self.names, self.rates = (
            get_language_resources(model).names,
            get_language_resources(model).edit_rates,
        )
        self.words = {
            tone: [
                word
                for (word, *more), entry in load_lexicon().items()
                if not more and entry.polarities == {tone} and word in self.index
                if not entry.is_ambiguous and not entry.is_desirable
            ]
            for tone in (NEGATIVE, POSITIVE)
        }
        self.listed = {
            tone: normalize_rows(self.vectors[[self.index[word] for word in words]])
            for tone, words in self.words.items()
        }
        blame, praise = (self.listed[tone].mean(axis=0) for tone in (NEGATIVE, POSITIVE))
        self.centre = (blame + praise) / 2
        self.axis = 2 * (praise - blame) / np.square(praise - blame).sum()  # the means are at ±1
        self.listed = {tone: self._toneless(listed) for tone, listed in self.listed.items()}
        self.of = lru_cache(1 << 16)(self._of)

    def _toneless(self, vectors: Matrix) -> Matrix:
        """Without the axis, or any two strong words would seem alike."""
        along = normalize_rows(self.axis)
        return normalize_rows(vectors - (vectors @ along)[..., None] * along)

    def _of(self, word: str) -> Lookalike | None:
        if word not in self.index or not word.isalpha():
            return None
        if word in FUNCTION_WORDS or word in self.names:
            return None
        vector = normalize_rows(self.vectors[self.index[word]])
        leaning = float((vector - self.centre) @ self.axis)
        if abs(leaning) < LEAST_LEANING:
            return None
        tone = POSITIVE if leaning > 0 else NEGATIVE
        likeness = self.listed[tone] @ self._toneless(vector)
        nearest = np.argsort(-likeness, kind="stable")[:3].tolist()
        best = next(
            (
                i
                for i in nearest
                if get_inflection_suffix(self.words[tone][i]) == get_inflection_suffix(word)
            ),
            None,
        )
        if best is None:
            return None
        evidence = float(likeness[nearest].mean()) + 0.3 * min(abs(leaning), 1)
        evidence += 0.8 * (self.rates.get(word, 0.2) - 0.2)
        return Lookalike(load_lexicon()[self.words[tone][best],], tone, evidence)


_LOOKALIKES: WeakKeyDictionary[DifferentiableClassifier, Lookalikes] = WeakKeyDictionary()


def lookalikes(brief: Brief) -> Iterator[Proposal]:
    passage, model = brief.passage, brief.model
    if not brief.tone:
        return
    if model not in _LOOKALIKES:
        _LOOKALIKES[model] = Lookalikes(model)
    least = 0.95 if brief.effort == Effort.OPINIONS else 0.75
    for at, found in enumerate(map(_LOOKALIKES[model].of, passage.terms)):
        if not found or found.tone == brief.tone or found.evidence < least or at in brief.accounted:
            continue
        if not passage.is_negated(at, 4) and brief.pull(at, at + 1) < 0:
            prior = SURE - 1 + 6 * min(found.evidence - 1.1, 0)
            for proposal in turned(brief, at, at + 1, found.entry, prior):
                if brief.akin(passage.terms[at], proposal.new.split()[-1]):
                    yield proposal
