"""Collect swaps: single words that a revision exchanged for a word of the opposite polarity."""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
from scipy import sparse

from steerlib.arrays import Vector
from steerlib.text.lexicon import load_lexicon
from steerlib.text.tokenization import get_normalized_words, is_alphabetic
from steerlib.text.vocabulary import Vocabulary

REVERSE_WEIGHT = 0.4  # of a swap read from the revision to the original
LEXICON_WEIGHT = 1.5  # of a lexicon entry's first antonym, in observed swaps


@dataclass(frozen=True)
class Swaps:
    """Word-level supervision. Each vector has shape (vocabulary_size,)."""

    weights: sparse.csr_array  # [source token, replacement token]
    negative_counts: Vector  # occurrences on the negative side of a swap
    positive_counts: Vector
    unchanged_counts: Vector  # occurrences that a revision kept


def collect_swaps(
    pairs: Iterable[tuple[str, str, int]], vocabulary: Vocabulary, held_out_words: Set[str]
) -> Swaps:
    """Align each pair, and add the lexicon's single-word antonyms.

    Args:
        pairs: Each original text, its revision, and the original's label (1 is positive).
        vocabulary: Words outside it are ignored.
        held_out_words: Words that must receive no word-level supervision.
    """
    token_ids = {
        word: token_id for word, token_id in vocabulary.index.items() if word not in held_out_words
    }
    weights: Counter[tuple[str, str]] = Counter()
    side_counts: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    unchanged_counts: Counter[str] = Counter()
    for original, revision, label in pairs:
        old_tokens, new_tokens = _tokenize(original), _tokenize(revision)
        matcher = SequenceMatcher(None, old_tokens, new_tokens, autojunk=False)
        for operation, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            old, new = old_tokens[old_start:old_stop], new_tokens[new_start:new_stop]
            if operation == "equal":
                unchanged_counts.update(old)
            elif len(old) == len(new) == 1 and is_alphabetic(old[0]) and is_alphabetic(new[0]):
                weights[old[0], new[0]] += 1
                weights[new[0], old[0]] += REVERSE_WEIGHT  # type: ignore[assignment]
                side_counts[label].update(old)
                side_counts[1 - label].update(new)
    for phrase, entry in load_lexicon().items():
        for (antonym, _), log_prior in entry.opposites.items():
            weights[" ".join(phrase), antonym] += LEXICON_WEIGHT * np.exp(log_prior)

    matrix = sparse.dok_array((len(vocabulary), len(vocabulary)), dtype=np.float32)
    for (source, replacement), weight in weights.items():
        if source in token_ids and replacement in token_ids:
            matrix[token_ids[source], token_ids[replacement]] = weight
    negative, positive, unchanged = (
        np.array([counts[word] * (word in token_ids) for word in vocabulary.words], np.float32)
        for counts in (*side_counts, unchanged_counts)
    )
    return Swaps(matrix.tocsr(), negative, positive, unchanged)


def _tokenize(text: str) -> list[str]:
    """Tokenize `text` with one indefinite article, so that "an awful" aligns with "a great"."""
    return ["a" if token == "an" else token for token in get_normalized_words(text)]
