"""The post's walk: move an embedding along the gradient until its nearest neighbor changes."""

import numpy as np

from steerlib.arrays import Mask, Matrix, Vector

MIN_SQUARED_DISTANCE = 1e-5  # relative to ‖w‖²; a closer embedding is `w` itself, with rounding


def find_first_token_along_gradient(
    embeddings: Matrix,
    start: Vector,
    direction: Vector,
    candidate_mask: Mask,
    norms: Vector | None = None,
) -> tuple[int, float] | None:
    """Return the first token that becomes the nearest neighbor of `start + step * direction`.

    Args:
        embeddings: Shape (vocabulary_size, embedding_dim).
        start: Shape (embedding_dim,).
        direction: Shape (embedding_dim,).
        candidate_mask: Shape (vocabulary_size,). True for tokens that may be returned.
        norms: The norms of `embeddings`, if precomputed.

    Returns:
        The token id and its step, or None if no candidate lies in that direction.
    """
    inverse_steps = compute_inverse_steps(embeddings, start, direction, norms) * candidate_mask
    token_id = int(inverse_steps.argmax())
    return (token_id, 1 / float(inverse_steps[token_id])) if inverse_steps[token_id] > 0 else None


def compute_inverse_steps(
    embeddings: Matrix, start: Matrix, direction: Matrix, norms: Vector | None = None
) -> Matrix:
    """Return 1/t for every token. The largest positive value marks the post's replacement.

    The point `w + t·d` is equidistant from `w` and a token's embedding `v` when

        t = ‖v − w‖² / (2 (v − w)·d),

    so the post's loop of small steps reduces to finding the smallest positive `t`.

    Args:
        embeddings: Each `v`, shape (vocabulary_size, embedding_dim).
        start: `w`, shape (..., embedding_dim).
        direction: `d`, shape (..., embedding_dim).
        norms: The norms of `embeddings`, if precomputed.

    Returns:
        Shape (..., vocabulary_size). A token that is never reached has a value of 0 or less.
    """
    squared_distances, advances = compute_path_terms(embeddings, start, 2 * direction, norms)
    is_start = squared_distances <= MIN_SQUARED_DISTANCE * np.vecdot(start, start)[..., None]
    squared_distances[is_start] = np.inf
    return advances / squared_distances


def compute_path_terms(
    embeddings: Matrix, start: Matrix, direction: Matrix, norms: Vector | None = None
) -> tuple[Matrix, Matrix]:
    """Return ‖v − w‖² and (v − w)·d for every embedding `v`, from one matrix product."""
    queries = np.stack([-2 * start, direction])
    products = queries.reshape(-1, embeddings.shape[1]) @ embeddings.T
    squared_distances, advances = products.reshape(*queries.shape[:-1], -1)
    squared_distances += np.vecdot(embeddings, embeddings) if norms is None else norms**2
    squared_distances += np.vecdot(start, start)[..., None]
    advances -= np.vecdot(start, direction)[..., None]
    return squared_distances, advances
