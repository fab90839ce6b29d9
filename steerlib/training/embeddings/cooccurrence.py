"""The vocabulary, and the parts of an embedding that are computed from unlabeled text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from steerlib.arrays import Ids, Matrix, Vector, normalize_rows
from steerlib.text.tokenization import get_normalized_words, is_word
from steerlib.text.vocabulary import Vocabulary

MAX_VOCABULARY_SIZE = 40_000
RESERVED_TOKENS = ("[padding]", "[unknown]")


@dataclass(frozen=True)
class CooccurrenceConfig:
    usage_dim: int = 174
    topic_dim: int = 48
    usage_context_count: int = 15_000  # the most frequent tokens, which serve as contexts
    distance_weights: tuple[float, ...] = (1.0, 0.6, 0.35, 0.25)  # at a distance of 1, 2, 3, 4


def build_vocabulary(texts: Sequence[str], extra_words: Iterable[str] = ()) -> Vocabulary:
    """Return the reserved tokens, punctuation, the words by frequency, then `extra_words`."""
    counts = Counter(chain.from_iterable(map(get_normalized_words, texts)))
    tokens = list(dict.fromkeys(chain((token for token, _ in counts.most_common()), extra_words)))
    return Vocabulary([*RESERVED_TOKENS, *sorted(tokens[:MAX_VOCABULARY_SIZE], key=is_word)])


def count_cooccurrences(
    sequences: Sequence[Ids], vocabulary_size: int, distance_weights: Sequence[float] = (1.0,)
) -> sparse.csr_array:
    """Return the weighted number of times that the column's token follows the row's token."""
    padding = np.zeros(len(distance_weights), np.int32)
    token_ids = np.concatenate([part for sequence in sequences for part in (sequence, padding)])
    counts = sparse.csr_array((vocabulary_size, vocabulary_size), dtype=np.float32)
    for distance, weight in enumerate(distance_weights, 1):
        weights = np.full(len(token_ids) - distance, weight, np.float32)
        coordinates = token_ids[:-distance], token_ids[distance:]
        counts += sparse.coo_array((weights, coordinates), counts.shape)
    return counts


def compute_unsupervised_embeddings(
    sequences: Sequence[Ids], vocabulary_size: int, config: CooccurrenceConfig, seed: int
) -> Matrix:
    """Return the usage and the topic embeddings, concatenated."""
    usage = compute_usage_embeddings(sequences, vocabulary_size, config, seed)
    presence = build_presence_matrix(sequences, vocabulary_size)
    return np.hstack([usage, compute_topic_embeddings(presence, config, seed)])


def compute_usage_embeddings(
    sequences: Sequence[Ids], vocabulary_size: int, config: CooccurrenceConfig, seed: int
) -> Matrix:
    """Factorize the positive PMI of each token with its left and its right contexts.

    Separate columns for the two sides make neighbors share a part of speech, antonyms included.
    """
    following = count_cooccurrences(sequences, vocabulary_size, config.distance_weights)
    contexts = slice(len(RESERVED_TOKENS), config.usage_context_count)
    counts = sparse.hstack([following[:, contexts], following.T.tocsr()[:, contexts]]).tocoo()
    row_totals, column_totals = counts.sum(axis=1), counts.sum(axis=0) ** 0.75
    ratios = (
        counts.data * column_totals.sum() / (row_totals[counts.row] * column_totals[counts.col])
    )
    counts.data = np.maximum(np.log(ratios), 0).astype(np.float32)
    counts.eliminate_zeros()
    singular_vectors, singular_values = _factorize_matrix(counts.tocsr(), config.usage_dim, seed)
    embeddings = singular_vectors * singular_values**0.3
    return normalize_rows(embeddings - embeddings[row_totals > 0].mean(axis=0))


def compute_syntax_embeddings(
    bigram_counts: sparse.csr_array, embedding_dim: int, context_count: int, seed: int
) -> Matrix:
    """Factorize the square root of the distributions of each token's two adjacent tokens.

    Only frequent tokens count as contexts, so the result encodes part of speech and inflection,
    and is reliable for rare words.
    """
    contexts = np.argsort(-bigram_counts.sum(axis=1), kind="stable")[:context_count]
    sides = bigram_counts[:, contexts], bigram_counts.T.tocsr()[:, contexts]
    roots = sparse.hstack([normalize(side.sqrt()) for side in sides]).tocsr()
    singular_vectors, singular_values = _factorize_matrix(roots, embedding_dim, seed)
    embeddings = normalize_rows(singular_vectors * singular_values**0.7)
    return normalize_rows(embeddings - embeddings.mean(axis=0))


def build_presence_matrix(sequences: Sequence[Ids], vocabulary_size: int) -> sparse.csr_array:
    """Return a binary matrix of shape (text_count, vocabulary_size)."""
    distinct_ids = [np.unique(sequence) for sequence in sequences]
    row_starts = np.cumsum([0, *map(len, distinct_ids)], dtype=np.int32)
    return sparse.csr_array(
        (np.ones(row_starts[-1], np.float32), np.concatenate(distinct_ids), row_starts),
        (len(sequences), vocabulary_size),
    )


def compute_topic_embeddings(
    presence: sparse.csr_array, config: CooccurrenceConfig, seed: int
) -> Matrix:
    """Average the latent TF-IDF coordinates of the texts that contain each token."""
    tf_idf = normalize(presence * compute_idf(presence))
    singular_vectors, singular_values = _factorize_matrix(tf_idf, config.topic_dim + 1, seed)
    topics = (singular_vectors * singular_values)[:, 1:]  # component 0 is the mean text
    text_counts = presence.sum(axis=0)
    embeddings = presence.T @ (topics - topics.mean(axis=0)) / (text_counts[:, None] + 20)
    frequent = np.argsort(-text_counts, kind="stable")[: min(5000, np.count_nonzero(text_counts))]
    root_mean_square = np.sqrt(np.square(embeddings[frequent]).sum(axis=1).mean())
    return 0.7 * embeddings / max(root_mean_square, 1e-12)


def compute_idf(presence: sparse.csr_array) -> Vector:
    """Return each token's smoothed inverse document frequency."""
    return np.log((presence.shape[0] + 2) / (presence.sum(axis=0) + 1)).astype(np.float32)


def _factorize_matrix(matrix: sparse.csr_array, rank: int, seed: int) -> tuple[Matrix, Vector]:
    """Return a truncated SVD's left vectors and values, padded with zeros up to `rank`."""
    vectors, values, _ = randomized_svd(matrix, rank, n_iter=3, random_state=seed)
    missing_count = rank - len(values)
    return np.pad(vectors, ((0, 0), (0, missing_count))), np.pad(values, (0, missing_count))
