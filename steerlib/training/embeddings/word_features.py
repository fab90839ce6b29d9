"""Features of an English word's spelling, which generalize to words that have no label."""

import re

import numpy as np
from scipy import sparse

from steerlib.arrays import Ids, Matrix, Vector
from steerlib.text.vocabulary import Vocabulary

_SUFFIXES = "ly ed ing [^su]s est er ness ity ion ment [ae]nce ful less ous ive [ai]ble al ic ish"
_SUFFIXES += " [^l]y [ae]nt 's n't"
INFLECTION_COUNT = 6  # the first affix features are inflections
_AFFIXES = [
    *(re.compile(f"{suffix}$") for suffix in _SUFFIXES.split()),
    *(re.compile(f"^{prefix}") for prefix in "un i[nm] dis mis over under".split()),
]
_INFLECTION = re.compile(r"(?<=...)(ingly|edly|ally|ness|ity|ing|est|ly|ed|er|es|(?<![su])s)$")
_STEM_ENDING = re.compile(r"(?<=...)([eiy]|(?<=b)le?|(?<=(.))\2)$")


def compute_affix_features(vocabulary: Vocabulary) -> Matrix:
    """Return indicators of prefixes and suffixes, of shape (vocabulary_size, affix_count)."""
    return np.array(
        [[bool(affix.search(word)) for affix in _AFFIXES] for word in vocabulary.words], np.float32
    )


def compute_stem_ids(vocabulary: Vocabulary) -> Ids:
    """Return one id for all the words of a stem, such as "clumsy", "clumsily" and "clumsiness"."""
    stems = [_STEM_ENDING.sub("", _INFLECTION.sub("", word)) for word in vocabulary.words]
    return np.unique(stems, return_inverse=True)[1].astype(np.int32)


def compute_article_features(
    vocabulary: Vocabulary, bigram_counts: sparse.csr_array
) -> tuple[Vector, Vector]:
    """Return each word's indefinite article (1 for "an", -1 for "a"), and how often it has one."""
    after_a, after_an = (
        bigram_counts[[vocabulary.index.get(article, 0)]].toarray()[0] for article in ("a", "an")
    )
    starts_with_vowel = np.array([word[0] in "aeiou" for word in vocabulary.words])
    articles = np.where(after_an + 3 * (starts_with_vowel - 0.5) > after_a, 1.0, -1.0)
    return articles, (after_a + after_an) / np.maximum(bigram_counts.sum(axis=0), 1)
