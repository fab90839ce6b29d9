"""Compute the editors' language resources from texts and from revised pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steerlib.editing.resources.language import LanguageResources
from steerlib.editing.resources.trigrams import TrigramLanguageModel, quantize_probabilities
from steerlib.text.tokenization import get_normalized_words, is_alphabetic
from steerlib.training.word_classes import learn_word_classes

MAX_WORD_COUNT = 40_000  # ids are saved in 16 bits
MAX_TRIGRAM_COUNT = 2_500_000
DISCOUNT = 0.8
MAX_SWAP_LENGTH = 3
_MID_SENTENCE_WORD = re.compile(r"(?<=[a-z,] )[^\W\d]+")


def learn_language(
    texts: Sequence[str], pairs: Iterable[tuple[str, str]] = ()
) -> LanguageResources:
    """Return the statistics of `texts`, and of `pairs` of a text and its opposite revision."""
    words, ids = _encode_corpus(texts)
    models = _fit_trigram_model(words, ids), learn_word_classes(words, ids)
    return LanguageResources(*models, find_names(texts), *learn_swaps(pairs))


def find_names(texts: Sequence[str]) -> frozenset[str]:
    """Return the words that are usually capitalized in the middle of a sentence."""
    counts = Counter(chain.from_iterable(map(_MID_SENTENCE_WORD.findall, texts)))
    return frozenset(
        word.lower()
        for word, count in counts.items()
        if word.istitle() and count > counts[word.lower()] + 1
    )


def _encode_corpus(texts: Sequence[str]) -> tuple[list[str], NDArray[Any]]:
    """Return the words by descending frequency, and the concatenated texts as word ids."""
    counts = Counter(chain.from_iterable(map(get_normalized_words, texts)))
    words = ["", ".", *(word for word, _ in counts.most_common(MAX_WORD_COUNT) if word != ".")]
    index = {word: word_id for word_id, word in enumerate(words)}
    # A text starts as a sentence does: after a full stop.
    tokens = chain(
        [".", "."], chain.from_iterable([*get_normalized_words(text), "."] for text in texts)
    )
    return words, np.fromiter(map(index.get, tokens, repeat(0)), np.int64)


def _fit_trigram_model(words: list[str], ids: NDArray[Any]) -> TrigramLanguageModel:
    size = len(words)
    trigram_keys, ngram_counts = np.unique(
        (ids[:-2] * size + ids[1:-1]) * size + ids[2:], return_counts=True
    )
    bigram_keys, bigram_counts = np.unique(ids[:-1] * size + ids[1:], return_counts=True)
    # Kneser–Ney: a shorter n-gram counts once for each different word that it follows.
    continuation_counts = np.bincount(
        np.searchsorted(bigram_keys, trigram_keys % size**2), minlength=len(bigram_keys)
    )
    unigram_continuation_counts = np.bincount(bigram_keys % size, minlength=size) + 0.5
    frequency = np.bincount(ids, minlength=size) + 0.5

    min_count = (
        1
        if len(trigram_keys) <= MAX_TRIGRAM_COUNT
        else max(np.sort(ngram_counts)[-MAX_TRIGRAM_COUNT], 2)
    )
    is_kept = bigram_counts >= min_count
    bigram, word_backoff = _build_ngram_table(
        bigram_keys // size, bigram_keys % size, np.maximum(continuation_counts, 1), is_kept, size
    )
    contexts = np.searchsorted(bigram_keys, trigram_keys // size)
    trigram, bigram_backoff = _build_ngram_table(
        contexts, trigram_keys % size, ngram_counts, ngram_counts >= min_count, len(bigram_keys)
    )
    trigram["counts"] = trigram["counts"][is_kept]
    return TrigramLanguageModel(
        words,
        {
            "word_frequency": quantize_probabilities(frequency / frequency.sum()),
            "word_novelty": quantize_probabilities(
                unigram_continuation_counts / unigram_continuation_counts.sum()
            ),
            "word_rest": word_backoff,
            "bigram_rest": bigram_backoff[is_kept],
            **{f"bigram_{name}": array for name, array in bigram.items()},
            **{f"trigram_{name}": array for name, array in trigram.items()},
        },
    )


def _build_ngram_table(
    contexts: NDArray[Any],
    next_ids: NDArray[Any],
    ngram_counts: NDArray[Any],
    is_kept: NDArray[Any],
    size: int,
) -> tuple[dict[str, NDArray[Any]], NDArray[Any]]:
    """Return the kept n-grams' discounted probabilities, and each context's backoff weight."""
    totals = np.bincount(contexts, ngram_counts, size)
    contexts = contexts[is_kept]
    probabilities = (ngram_counts[is_kept] - DISCOUNT) / totals[contexts]
    table = {
        "counts": np.bincount(contexts, minlength=size).astype(np.uint16),
        "next": next_ids[is_kept].astype(np.uint16),
        "seen": quantize_probabilities(probabilities),
    }
    return table, quantize_probabilities(1 - np.bincount(contexts, probabilities, size))


def learn_swaps(
    pairs: Iterable[tuple[str, str]],
) -> tuple[dict[str, dict[str, int]], dict[str, float]]:
    """Return the counts of short phrase swaps, in both directions, and each word's edit rate."""
    swaps: defaultdict[str, Counter[str]] = defaultdict(Counter)
    word_counts: Counter[str] = Counter()
    edit_counts: Counter[str] = Counter()
    for pair in pairs:
        before, after = map(get_normalized_words, pair)
        word_counts.update(before + after)
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        for operation, start, stop, new_start, new_stop in matcher.get_opcodes():
            if operation == "equal":
                continue
            old, new = before[start:stop], after[new_start:new_stop]
            edit_counts.update(old + new)
            if old[:1] in (["a"], ["an"]) and new[:1] in (["a"], ["an"]):
                old, new = old[1:], new[1:]
            if all(0 < len(side) <= MAX_SWAP_LENGTH for side in (old, new)) and all(
                map(is_alphabetic, old + new)
            ):
                swaps[" ".join(old)][" ".join(new)] += 1
                swaps[" ".join(new)][" ".join(old)] += 1
    mean_edit_rate = edit_counts.total() / max(word_counts.total(), 1)
    rates = {
        word: round((edit_counts[word] + 2 * mean_edit_rate) / (count + 2), 3)
        for word, count in word_counts.items()
        if count > 1
    }
    return {old: dict(new.most_common(12)) for old, new in swaps.items()}, rates
