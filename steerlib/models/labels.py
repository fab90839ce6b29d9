"""Validate the class names that a user gives for a wrapped model."""

from collections.abc import Iterable, Mapping, Set
from typing import Any


def validate_labels(labels: Iterable[Any], class_count: int) -> tuple[str, ...]:
    """Return `labels` as strings, or raise a `ValueError` unless they name each class once."""
    if isinstance(labels, str | Set | Mapping):
        raise TypeError("`labels` must be a list of names, in the order of the model's outputs")
    names = tuple(map(str, labels))
    if len(names) != class_count or len(set(names)) != class_count:
        raise ValueError(
            f"`labels` must be {class_count} distinct names, in the order of the model's outputs. "
            f"Received: labels={list(names)}"
        )
    return names
