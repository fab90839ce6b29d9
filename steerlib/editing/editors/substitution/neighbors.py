"""Find words that resemble a word of the text, but lie along the gradient from it."""

import unicodedata
from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import regex

from steerlib.arrays import Matrix, Vector, normalize_rows
from steerlib.editing.editors.substitution.candidates import ProposalRequest
from steerlib.editing.editors.substitution.config import NaturalnessConfig
from steerlib.editing.resources.language import get_language_resources
from steerlib.models.base import DifferentiableClassifier
from steerlib.text.tokenization import is_alphabetic, normalize_word

_LEADING_DIGITS = regex.compile(r"^\d+(?:[.,]\d+)?")
_SHORT_LATIN_WORD = regex.compile(r"[b-df-hj-np-tv-xz]{1,3}")  # a letter or an abbreviation


class Shortlist(NamedTuple):
    """Replacements for one word. The arrays have shape (len(words),)."""

    word_index: int
    words: list[str]
    gains: Vector  # the first-order change in log-odds toward the goal
    similarities: Vector  # the cosine, without the gradient's direction
    ranks: Vector  # by frequency
    is_function_word: bool  # of the original word


class _WordGroup(NamedTuple):
    words: list[str]
    directions: Matrix  # (len(words), embedding_dim), centered and of unit norm
    norms: Vector


class _Index(NamedTuple):
    center: Vector
    groups: dict[str, _WordGroup]  # by `get_word_kind`


_INDEX_CACHE: WeakKeyDictionary[DifferentiableClassifier, dict[int, _Index]] = WeakKeyDictionary()


def get_word_kind(word: str) -> str | None:
    """Return a key that interchangeable words share: their script, or a number's unit or scale."""
    if word[:1].isalpha() and is_alphabetic(word):
        return unicodedata.name(word[0], "").partition(" ")[0]
    return _LEADING_DIGITS.sub("0", word) if word[:1].isdecimal() else None


def find_shortlists(
    model: DifferentiableClassifier, request: ProposalRequest, config: NaturalnessConfig
) -> list[Shortlist]:
    """Return a shortlist for each requested word that has replacements of its kind."""
    assert request.gradients is not None
    cache = _INDEX_CACHE.setdefault(model, {})
    if config.vocabulary_size not in cache:
        cache[config.vocabulary_size] = _build_index(model, config.vocabulary_size)
    center, groups = cache[config.vocabulary_size]
    state, encoding = request.state, request.state.encoding
    indices_by_kind = defaultdict(list)
    for index in request.word_indices:
        kind = get_word_kind(normalize_word(encoding.words[index]))
        if kind in groups and (encoding.known[index] or request.is_retry):
            indices_by_kind[kind].append(index)

    shortlists = []
    gain_weight = config.shortlist_gain_weight * (4 if request.is_retry else 1)
    for kind, indices in indices_by_kind.items():
        words, directions, norms = groups[kind]
        gradients = request.gradients[indices] * np.float32(np.sign(request.margin))
        embeddings = state.word_embeddings[indices] - center
        axes = normalize_rows(gradients)
        # Opposites differ mainly along the gradient, so similarity is measured across it.
        residuals = normalize_rows(embeddings - np.vecdot(embeddings, axes)[:, None] * axes)
        products = np.concatenate([residuals, gradients]) @ directions.T  # (2 × words, candidates)
        similarities, gains = products[: len(indices)], products[len(indices) :]
        gains *= norms
        gains -= np.vecdot(gradients, embeddings)[:, None]
        limits = np.clip(gains.max(axis=1, keepdims=True), 1e-9, request.max_gain)
        scores = np.minimum(gains, limits)
        scores *= -gain_weight / limits
        scores -= similarities
        count = min(config.shortlist_size, len(words))
        for row, best in enumerate(np.argpartition(scores, count - 1)[:, :count]):
            ranks = np.sort(best[gains[row, best] > 0])
            selected = [words[rank] for rank in ranks.tolist()]
            word = normalize_word(encoding.words[indices[row]])
            arrays = gains[row, ranks], similarities[row, ranks], ranks
            is_function_word = word in words[: config.function_word_count]
            shortlists.append(Shortlist(indices[row], selected, *arrays, is_function_word))
    return shortlists


def _build_index(model: DifferentiableClassifier, max_words: int) -> _Index:
    """Group the writable words by kind, the most frequent first, as vocabularies list them.

    A model with a trigram model writes only words of the texts that it was fitted on.
    """
    vocabulary, trigrams = model.vocabulary, get_language_resources(model).trigrams
    ids_by_kind: defaultdict[str, list[int]] = defaultdict(list)
    for word in trigrams.words if trigrams else vocabulary.index:
        kind = get_word_kind(word) if word in vocabulary.index else None
        if kind and len(ids_by_kind[kind]) < max_words and not _SHORT_LATIN_WORD.fullmatch(word):
            ids_by_kind[kind].append(vocabulary.index[word])
    word_count = max(int(vocabulary.word_mask.sum()), 1)
    center: Vector = model.embeddings[vocabulary.word_mask].sum(axis=0) / word_count
    groups: dict[str, _WordGroup] = {}
    for kind, ids in ids_by_kind.items():
        if ids:
            centered = model.embeddings[ids] - center
            words = [vocabulary.words[token_id] for token_id in ids]
            norms = np.linalg.norm(centered, axis=1)
            groups[kind] = _WordGroup(words, np.asfortranarray(normalize_rows(centered)), norms)
    return _Index(center, groups)
