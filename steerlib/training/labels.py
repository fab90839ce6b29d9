"""Encode labels, as users write them, as class indices."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from numbers import Real

import numpy as np

from steerlib.arrays import Ids

MAX_CLASS_COUNT = 200
_INTEGER = re.compile(r"(-?\d+)(?:\.0+)?")


def encode_labels(labels: Iterable[object], text_count: int) -> tuple[tuple[str, ...], Ids]:
    """Return the sorted class names, and the class index of each label.

    Labels that differ only in case, spacing or a final full stop are one class, as 1 and 1.0 are.

    Raises:
        TypeError: `labels` is not one column.
        ValueError: A label is missing, or the number of labels or of classes is wrong.
    """
    if isinstance(labels, str | bytes | Mapping | Set) or getattr(labels, "ndim", 1) != 1:
        raise TypeError(
            f"`labels` must be one column, with a label per text. Received: {type(labels).__name__}"
        )
    names = [_normalize_label(label, index) for index, label in enumerate(labels)]
    if len(names) != text_count:
        raise ValueError(
            f"`texts` and `labels` must have one length. Received: {text_count:,} texts and "
            f"{len(names):,} labels"
        )
    # A class is named by its most frequent spelling; ties go to the shortest, in lower case.
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    counts = Counter(sorted(names, key=lambda name: (len(name), not name.islower())))
    for name, _ in counts.most_common():
        spellings[name.casefold().removesuffix(".")].append(name)
    if len(spellings) < 2:
        received = f"only the label {names[0]!r}" if names else "no texts"
        raise ValueError(f"`labels` must have two or more classes. Received: {received}")
    if len(spellings) > MAX_CLASS_COUNT:
        raise ValueError(
            f"`labels` has {len(spellings):,} different values, and the limit is "
            f"{MAX_CLASS_COUNT}. Check that it is the label column."
        )
    keys = sorted(spellings, key=int if all(map(_INTEGER.fullmatch, spellings)) else str)
    class_ids = {name: class_id for class_id, key in enumerate(keys) for name in spellings[key]}
    class_names = tuple(spellings[key][0] for key in keys)
    return class_names, np.array([class_ids[name] for name in names], np.int32)


def _normalize_label(label: object, index: int) -> str:
    # Only NaN differs from itself.
    if not isinstance(label, str | Real | np.bool_) or label != label or not str(label).strip():
        raise ValueError(f"`labels[{index}]` must be a name or a number. Received: {label!r:.40}")
    name = " ".join(unicodedata.normalize("NFKC", str(label)).split())
    return integer[1] if (integer := _INTEGER.fullmatch(name)) else name
