"""Edits that need no lexicon: the gradient picks both the place and the word."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from steerlib.arrays import Ids, Matrix, normalize_rows
from steerlib.editing.editors.rules.proposers.proposal import Brief, Effort, Proposal
from steerlib.editing.resources.language import get_language_resources
from steerlib.models.base import DifferentiableClassifier
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.lexicon import ADJECTIVES, FUNCTION_WORDS
from steerlib.text.tokenization import is_alphabetic

COMMON_WORDS = 8000
PER_PLACE = 8
PER_ADJECTIVE = 60  # tokens; more often than that, and the additions show
_DETERMINERS = frozenset(["a", "an", "the", "this"])
_JUDGING = ["excellent", "terrible", "great", "awful"]
_COMMON: WeakKeyDictionary[DifferentiableClassifier, tuple[Ids, Matrix]] = WeakKeyDictionary()


def common_words(brief: Brief) -> tuple[Ids, Matrix]:
    """The rows and unit vectors of the words that an edit may bring in."""
    model = brief.model
    if model not in _COMMON:
        words, fluency = model.vocabulary.words, get_language_resources(model).trigrams
        rows = np.flatnonzero(model.vocabulary.candidate_mask).tolist()
        if fluency:  # it lists the subject's own words, commonest first
            rows = [row for row in rows if words[row] in fluency.index]
            rows.sort(key=lambda row: fluency.index[words[row]])
        names = get_language_resources(model).names
        rows = [row for row in rows if words[row] not in FUNCTION_WORDS and words[row] not in names]
        common = np.array(rows[:COMMON_WORDS], np.int32)
        _COMMON[model] = common, normalize_rows(model.embeddings[common])
    return _COMMON[model]


def _places(brief: Brief) -> list[int]:
    """The content words that pull hardest the wrong way."""
    passage = brief.passage
    idioms = {at for o in brief.opinions if not o.entry.polarities for at in range(o.start, o.stop)}
    places = [
        at
        for at, term in enumerate(passage.terms)
        if at in passage.model_token
        and (at in brief.focus if brief.focus else term not in FUNCTION_WORDS)
        and is_alphabetic(term)
        and len(term) > 1
        and (at not in idioms or at in brief.focus)
        and (
            at in brief.focus
            or not brief.tone
            or term not in get_language_resources(brief.model).names
        )
        and not passage.is_compound(at, at + 1)
        and brief.is_free(at, at + 1)
    ]
    places.sort(key=lambda at: brief.pull(at, at + 1))
    return places[: 8 + len(passage) // 40]


def neighbours(brief: Brief) -> Iterator[Proposal]:
    """Words that are like the old one in all but what the gradient asks for."""
    # A similar word fools a sentiment model more often than it changes an opinion.
    if brief.effort < (Effort.SIMILAR if brief.tone else Effort.HINTS):
        return
    passage, model = brief.passage, brief.model
    rows, directions = common_words(brief)
    places = _places(brief)
    tokens = [passage.model_token[at] for at in places]
    old = normalize_rows(
        model.embeddings[passage.draft.encoding.token_ids[tokens]]
    )  # (places, dimensions)
    wanted = normalize_rows(brief.sign * passage.draft.gradients[tokens])
    along = np.vecdot(old, wanted)[:, None]
    likeness = normalize_rows(old - along * wanted) @ directions.T  # (places, words)
    push = (wanted @ directions.T) * model.embedding_norms[rows] / model.embedding_norms[
        rows
    ].mean() - along
    merit = likeness + (3 if brief.effort == Effort.FORCEFUL else 0.7) * push

    shortlist = min(5 * PER_PLACE, len(rows))
    for place, at in enumerate(places):
        best = np.argpartition(-merit[place], shortlist - 1)[:shortlist]
        best = best[np.argsort(-merit[place, best], kind="stable")]
        term = passage.terms[at]
        options = [
            Proposal(at, at + 1, word, 4 * (float(likeness[place, column]) - 1))
            for column in best[push[place, best] > 0].tolist()
            if (word := model.vocabulary.words[rows[column]]) != term
        ]
        alike = [
            o
            for o in options
            if get_inflection_suffix(o.new) == get_inflection_suffix(term)
            and brief.akin(term, o.new)
        ]
        yield from (alike if alike or brief.effort < Effort.FORCEFUL else options)[:PER_PLACE]


def adjectives(brief: Brief) -> Iterator[Proposal]:
    """Give a text with no opinion one: "the film" becomes "the wonderful film"."""
    passage, fluency = brief.passage, get_language_resources(brief.model).trigrams
    if brief.effort == Effort.OPINIONS or not brief.tone or not fluency:
        return
    places = [
        at
        for at in range(1, len(passage))
        if passage.terms[at - 1] in _DETERMINERS
        and passage.terms[at].isalpha()
        and passage.terms[at] not in FUNCTION_WORDS
        and brief.accounted.isdisjoint(range(at, at + 2))
        and not passage.is_compound(at, at + 1)
        and not passage.is_negated(at, 6)
    ]
    if not places:
        return
    # How often the corpus passes judgement on each noun: the subject itself, and its parts.
    windows = [["", word, passage.terms[at]] for at in places for word in _JUDGING]
    judged = fluency.score_windows(windows)[0].reshape(len(places), -1).mean(axis=1)
    for index in np.argsort(-judged, kind="stable")[: 2 + len(passage) // PER_ADJECTIVE].tolist():
        at = places[index]
        prior = 0.6 * (judged[index] + 4) + (passage.terms[at - 1] == "this")
        for word in ADJECTIVES[brief.tone]:
            yield Proposal(at, at + 1, f"{word} {passage.terms[at]}", min(prior, 0.5))
