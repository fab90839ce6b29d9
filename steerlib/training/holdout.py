"""Hold out a share of a user's texts, for the report and for calibration."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from steerlib.arrays import Ids, Mask

HOLDOUT_SHARE = 0.2
MAX_HOLDOUT_SIZE = 2000


def select_holdout(sequences: Sequence[Ids], class_ids: Ids, seed: int) -> Mask:
    """Select a share of each class. Duplicates stay together, so that none leaks into training.

    Raises:
        ValueError: No class has two distinct texts.
    """
    first_indices: dict[bytes, int] = {}
    group_ids = [
        first_indices.setdefault(sequence.tobytes(), index)
        for index, sequence in enumerate(sequences)
    ]
    distinct = np.random.default_rng(seed).permutation(list(first_indices.values()))
    share = min(HOLDOUT_SHARE, MAX_HOLDOUT_SIZE / len(sequences))
    selected = []
    for class_id, count in Counter(class_ids[distinct].tolist()).items():
        size = min(max(round(share * count), 1), count - 1)  # one text is left for training
        selected += distinct[class_ids[distinct] == class_id][:size].tolist()
    if not selected:
        raise ValueError("`texts` must contain at least two different texts of each class.")
    return np.isin(group_ids, selected)
