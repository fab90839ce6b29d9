"""Cluster words by their adjacent words, and fit a trigram model of the clusters."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from steerlib.arrays import Ids
from steerlib.editing.resources.word_classes import STEPS_PER_NAT, WordClassModel

CLASS_COUNT = 128
SINGLETON_CLASS_COUNT = 50  # each of the most frequent words is its own class
SEED_WORD_COUNT = 1500
ITERATION_COUNT = 12
MIN_TOKEN_COUNT = 500_000  # fewer would give classes that reject good English


def learn_word_classes(words: Sequence[str], word_ids: Ids) -> WordClassModel | None:
    """Return the model for a corpus of indices into `words`, or None if it is too small."""
    if len(word_ids) < MIN_TOKEN_COUNT or len(words) < SEED_WORD_COUNT:
        return None
    classes = _cluster_words(word_ids, len(words))
    class_ids = classes[word_ids]
    counts = np.bincount(
        (class_ids[:-2] * CLASS_COUNT + class_ids[1:-1]) * CLASS_COUNT + class_ids[2:],
        None,
        CLASS_COUNT**3,
    )
    trigram_counts = counts.reshape(CLASS_COUNT, CLASS_COUNT, CLASS_COUNT)
    bigram_counts = trigram_counts.sum(axis=0)
    unigram_probabilities = (bigram_counts.sum(axis=0) + 1) / (bigram_counts.sum() + CLASS_COUNT)
    bigram_probabilities = (bigram_counts + 5 * unigram_probabilities) / (
        bigram_counts.sum(axis=1, keepdims=True) + 5
    )
    trigram_probabilities = (trigram_counts + 20 * bigram_probabilities) / (
        trigram_counts.sum(axis=2, keepdims=True) + 20
    )
    scaled_pmi = np.log(trigram_probabilities / unigram_probabilities) * STEPS_PER_NAT

    sides = [
        side / np.maximum(side.sum(axis=1, keepdims=True), 1)
        for side in (bigram_counts, bigram_counts.T)
    ]
    profiles = np.sqrt(np.hstack(sides) / 2)
    return WordClassModel(
        words,
        {
            "classes": classes.astype(np.uint8),
            "triples": scaled_pmi.round().clip(-128, 127).astype(np.int8),
            "kinship": (255 * profiles @ profiles.T).round().astype(np.uint8),
        },
    )


def _cluster_words(word_ids: Ids, size: int) -> Ids:
    """Iteratively assign each word to the class under which its contexts are most likely."""
    ones = np.ones(len(word_ids) - 1, np.float32)
    bigram_counts = (
        sparse.coo_array((ones, (word_ids[:-1], word_ids[1:])), (size, size)).tocsr().power(0.7)
    )
    frequent_ids = np.argsort(-np.bincount(word_ids, minlength=size), kind="stable")[
        :SEED_WORD_COUNT
    ]
    classes = np.full(size, CLASS_COUNT - 1)
    seeds = np.random.default_rng(0).permutation(frequent_ids[SINGLETON_CLASS_COUNT:])[
        : CLASS_COUNT - SINGLETON_CLASS_COUNT - 1
    ]
    classes[np.append(frequent_ids[:SINGLETON_CLASS_COUNT], seeds)] = range(CLASS_COUNT - 1)
    for _ in range(ITERATION_COUNT):
        membership = np.eye(CLASS_COUNT, dtype=np.float32)[classes]  # (words, classes)
        context_counts = np.hstack([bigram_counts @ membership, bigram_counts.T @ membership])
        class_context_counts = (membership.T @ context_counts + 0.1)[SINGLETON_CLASS_COUNT:]
        log_likelihoods = (
            context_counts
            @ np.log(class_context_counts / class_context_counts.sum(axis=1, keepdims=True)).T
        )
        classes = SINGLETON_CLASS_COUNT + log_likelihoods.argmax(axis=1)
        classes[frequent_ids[:SINGLETON_CLASS_COUNT]] = range(SINGLETON_CLASS_COUNT)
    # A word with no occurrences, such as the unknown word, gets the largest class.
    classes[context_counts.sum(axis=1) == 0] = np.bincount(classes).argmax()
    return classes
