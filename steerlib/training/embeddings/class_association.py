"""How strongly each token is associated with each class, from text-level labels."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from steerlib.arrays import Ids, Matrix
from steerlib.training.embeddings.cooccurrence import build_presence_matrix, compute_idf

FOLD_COUNT = 4


def assign_folds(text_count: int) -> Ids:
    """Give runs of adjacent texts one fold, since they often share a subject."""
    return np.arange(text_count, dtype=np.int32) // max(text_count // 100, 1) % FOLD_COUNT


def compute_fold_associations(
    sequences: Sequence[Ids], targets: Matrix, vocabulary_size: int, rare_token_count: float = 0
) -> Matrix:
    """Stack `compute_class_associations` without each fold in turn, and then over all texts.

    In training, a text is embedded with the associations of the other folds. Otherwise its own
    label would show in its rare words, and the network would learn to rely on them.
    """
    presence = build_presence_matrix(sequences, vocabulary_size)
    fold_ids = assign_folds(len(sequences))
    subsets = [np.flatnonzero(fold_ids != fold_id) for fold_id in range(FOLD_COUNT + 1)]
    return np.stack(
        [
            compute_class_associations(presence[rows], targets[rows], rare_token_count)
            for rows in subsets
        ]
    )


def compute_class_associations(
    presence: sparse.csr_array, targets: Matrix, rare_token_count: float = 0
) -> Matrix:
    """Estimate each token's association with each class in two ways.

    Args:
        presence: Shape (text_count, vocabulary_size).
        targets: Class probabilities, of shape (text_count, class_count).
        rare_token_count: A token in this many texts keeps half of its association, and a rarer
            one almost none. 0 disables the shrinkage.

    Returns:
        Smoothed log count ratios and ridge coefficients, between -1 and 1, of shape
        (2, vocabulary_size, class_count). With two classes the last axis has class 1 alone.
    """
    counts = presence.T @ targets  # (vocabulary_size, class_count)
    prior_counts = np.clip(len(targets) / 2000, 4, 30) * (targets.mean(axis=0) + 1e-6)
    log_ratios = np.log1p(counts / prior_counts)
    idf = compute_idf(presence)
    ridge = Ridge(alpha=2.0, solver="lsqr", tol=1e-3).fit(normalize(presence * idf), targets)

    text_counts = presence.sum(axis=0)[:, None]
    shrinkage = 1 / (1 + (rare_token_count / np.maximum(text_counts, 1)) ** 2)
    estimates = np.stack([log_ratios, ridge.coef_.T * idf[:, None]])
    estimates = shrinkage * (estimates - estimates.mean(axis=2, keepdims=True))
    if targets.shape[1] == 2:
        estimates = estimates[..., 1:]
    variances = (text_counts * estimates**2).sum(axis=(1, 2), keepdims=True) / presence.sum()
    return np.tanh(0.08 * estimates / np.maximum(np.sqrt(variances), 1e-12)).astype(np.float32)
