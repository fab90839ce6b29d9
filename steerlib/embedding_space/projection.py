"""2D projections of embeddings. Each plane has shape (2, embedding_dim) and orthonormal rows."""

from collections.abc import Callable

import numpy as np
from sklearn.decomposition import PCA

from steerlib.arrays import Matrix, Vector, normalize_rows


def compute_pca_plane(points: Matrix) -> Matrix:
    """Return the first two principal components. One-dimensional points get a zero second row."""
    with np.errstate(invalid="ignore"):  # identical points have zero total variance
        components = PCA(min(2, *points.shape), svd_solver="full").fit(points).components_
    return np.pad(components, ((0, 2 - len(components)), (0, 0)))


def compute_aligned_pca_plane(points: Matrix, direction: Vector) -> Matrix:
    """Return the PCA plane, rotated within itself so that `direction` projects onto +x."""
    plane = compute_pca_plane(points)
    x, y = plane @ direction
    angle = np.arctan2(y, x)
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ plane


def compute_gradient_plane(points: Matrix, direction: Vector) -> Matrix:
    """Return `direction` and the first principal component orthogonal to it."""
    second = compute_pca_plane(points - np.outer(points @ direction, direction))[0]
    return np.stack([direction, normalize_rows(second - (second @ direction) * direction)])


PLANES: dict[str, Callable[[Matrix, Vector], Matrix]] = {
    "pca": compute_aligned_pca_plane,
    "gradient": compute_gradient_plane,
}
