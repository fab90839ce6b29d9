"""Counterfactual data augmentation (Kaushik, Hovy and Lipton, 2020), with automatic edits."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np

from steerlib.editing.config import EditConfig, EditOptions
from steerlib.editing.goal import NEUTRAL_CONFIDENCE
from steerlib.editing.steer import MAX_TEXTS_PER_BATCH, steer
from steerlib.models.base import Classifier, validate_classifier
from steerlib.text.validation import to_text_list

DEFAULT_FLUENCY = 0.85  # tuned for the accuracy on held-out revisions; see docs/augmentation.md


def augment_dataset(
    model: Classifier,
    texts: Iterable[str],
    labels: Iterable[Any],
    **options: Unpack[EditOptions],
) -> tuple[list[str], list[Any]]:
    """Edit each labeled text into another class, and return the edits that `model` verifies.

    A row yields a counterfactual if the model predicts its label, and predicts the target for
    the edited text with the required `confidence`. The target is the second likeliest class.

    Args:
        model: The classifier that guides and verifies the edits. It need not be the one that
            you will train.
        texts: A list, array or Series of texts.
        labels: The class of each text: a name in `model.labels`, or an index into it.
        **options: As in `steer`, but `fluency` is 0.85 by default.

    Returns:
        The new texts, without the originals or duplicates, and their labels in the form that
        `labels` has. Both are in the order of `texts`.

    Raises:
        TypeError: As in `steer`, or `texts` or `labels` is a single string.
        ValueError: As in `steer`, a label is not a class, the lengths differ, or `confidence` is
            not above 0.5.

    Example:
        >>> steerlib.augment_dataset(model, ["The acting was terrible."], ["negative"])[1]
        ['positive']
    """
    validate_classifier(model)
    options.setdefault("fluency", DEFAULT_FLUENCY)
    confidence = EditConfig(**options).confidence
    if confidence is not None and confidence <= NEUTRAL_CONFIDENCE:
        raise ValueError(f"`confidence` must be above 0.5. Received: confidence={confidence}")
    if isinstance(texts, str) or isinstance(labels, str | Mapping):
        raise TypeError("`texts` and `labels` must each be a list, array or Series")
    texts, labels = to_text_list(texts), list(labels)
    if len(texts) != len(labels):
        raise ValueError(
            f"`labels` must have one item for each text. Received: {len(labels)} labels for "
            f"{len(texts)} texts"
        )
    classes = [_get_class_index(model, label, row) for row, label in enumerate(labels)]
    uses_indices = bool(labels) and not isinstance(labels[0], str)
    label_values: dict[int, Any] = {
        index: index if uses_indices else name for index, name in enumerate(model.labels)
    } | dict(zip(classes, labels, strict=True))

    predictions = model.compute_text_logits(texts).argmax(axis=1)
    rows = np.flatnonzero(predictions == classes).tolist()
    seen, new_texts, new_labels = set(texts), [], []
    for first in range(0, len(rows), MAX_TEXTS_PER_BATCH):
        batch = [texts[row] for row in rows[first : first + MAX_TEXTS_PER_BATCH]]
        for result in steer(model, batch, **options):
            if result.reached and result.flipped and result.text not in seen:
                seen.add(result.text)
                new_texts.append(result.text)
                new_labels.append(label_values[model.get_label_index(result.target)])
    return new_texts, new_labels


def _get_class_index(model: Classifier, label: Any, row: int) -> int:
    """A number is a class name if every class is named by a number, and otherwise an index."""
    is_number = isinstance(label, Real | Integral | np.bool_) and float(label).is_integer()
    if is_number and not all(name.lstrip("-").isdecimal() for name in model.labels):
        if str(label) not in model.labels and 0 <= label < len(model.labels):
            return int(label)
    elif is_number:
        label = int(label)
    try:
        return model.get_label_index(label)
    except ValueError as error:
        raise ValueError(f"`labels` item {row} is invalid: {error}") from None
