"""Compare a tokenizer's ids with ids that the user made."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from steerlib.arrays import Ids

MAX_SAMPLE_ROWS = 2000
EXTREME_ROW_COUNT = 20  # the shortest and the longest rows show padding and truncation


def validate_ids(ids: Any, texts: Sequence[str] | None) -> Ids:
    """Return the user's `ids` as an array of shape (text_count, length)."""
    try:
        array = np.asarray(ids, np.int32)
    except (TypeError, ValueError):
        array = np.empty(0, np.int32)
    if array.ndim != 2 or not array.size:
        raise ValueError(
            "`ids` must be the padded ids that the model was trained on, with shape "
            f"(text_count, length). Received: {ids!r:.60}"
        )
    if texts is not None and len(texts) != len(array):
        raise ValueError(
            f"`ids` must have one row for each of `texts`. Received: {len(array):,} rows and "
            f"{len(texts):,} texts"
        )
    return array


def select_sample_indices(lengths: Sequence[int]) -> list[int]:
    """Return evenly spaced row indices, and those of the shortest and the longest rows."""
    order = np.argsort(lengths, kind="stable").tolist()
    spaced = range(0, len(lengths), len(lengths) // MAX_SAMPLE_ROWS + 1)
    return sorted({*spaced, *order[:EXTREME_ROW_COUNT], *order[-EXTREME_ROW_COUNT:]})


def find_mismatch(rows: Sequence[Ids], ids: Ids, indices: Sequence[int]) -> str:
    """Describe the first difference between `rows` and `ids[indices]`, or return ""."""
    for row, index in zip(rows, indices, strict=True):
        # A sequence without a fixed length is compared up to its padding.
        actual, expected = (
            (row, ids[index])
            if len(row) == ids.shape[1]
            else (np.trim_zeros(row), np.trim_zeros(ids[index]))
        )
        if not np.array_equal(actual, expected):
            count = min(len(actual), len(expected))
            first = int(np.append(actual[:count] != expected[:count], True).argmax())
            return (
                f"from column {first}, row {index} is {expected[first : first + 8].tolist()} but "
                f"`vectorizer` gives {actual[first : first + 8].tolist()}"
            )
    return ""
