"""Array type aliases and two small array utilities."""

import numpy as np
from numpy.typing import NDArray

type Ids = NDArray[np.int32]
type Vector = NDArray[np.floating]
type Matrix = NDArray[np.floating]
type Mask = NDArray[np.bool_]


def make_read_only[Array: np.ndarray](array: Array) -> Array:
    """Clear the `writeable` flag of `array` in place, and return it."""
    array.flags.writeable = False
    return array


def normalize_rows(vectors: Matrix) -> Matrix:
    """Scale each row to unit norm. A zero row stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
