"""The backend for any function from texts to probabilities."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from steerlib.arrays import Matrix
from steerlib.models.base import Classifier, Encoding, chunk_texts
from steerlib.models.labels import validate_labels

type PredictFunction = Callable[[list[str]], Any]

MIN_PROBABILITY = 1e-12  # keeps the log-odds finite
SUM_TOLERANCE = 0.02  # allows for probabilities that were rounded
VERIFICATION_TEXTS = ["A short text.", "Another one.", "A third."]


class FunctionClassifier(Classifier):
    """It has no tokens, so every word counts as known and as read."""

    def __init__(self, function: PredictFunction, labels: Sequence[str], batch_size: int):
        super().__init__(labels)
        self.function, self.batch_size = function, batch_size

    def _encode(self, text: str) -> Encoding:
        return Encoding.from_text(text)

    def compute_logits(self, encodings: Sequence[Encoding]) -> Matrix:
        return self.compute_text_logits(encoding.text for encoding in encodings)

    def compute_text_logits(self, texts: Iterable[str]) -> Matrix:
        probabilities: list[Matrix] = [np.empty((0, len(self.labels)))]
        for chunk in chunk_texts(texts, self.batch_size):
            probabilities.append(_predict_probabilities(self.function, chunk))
        return np.log(np.maximum(np.concatenate(probabilities), MIN_PROBABILITY))


def from_function(
    function: PredictFunction, labels: Iterable[Any] | None = None, *, batch_size: int = 256
) -> Classifier:
    """Wrap a function from texts to probabilities, such as a pipeline's `predict_proba`.

    The result has no gradients. `explain` scores it by leave-one-out, and the features that need
    gradients raise a `ValueError` that says so.

    Args:
        function: Takes a list of strings. Returns shape (text_count, class_count), or shape
            (text_count,) for the probability of the second of two classes.
        labels: The class names, in the order of the columns. By default the `classes_` of a
            scikit-learn estimator, and otherwise "0", "1" and so on.
        batch_size: The maximum number of texts in one call.

    Returns:
        The classifier.

    Raises:
        TypeError: `function` is not callable.
        ValueError: `function` does not return probabilities, or `labels` does not match them.

    Example:
        >>> spam = steerlib.from_function(
        ...     lambda texts: [0.9 if "free" in text else 0.2 for text in texts], ["ham", "spam"]
        ... )
        >>> steerlib.steer(spam, "Get free lunch", "ham", smallest=True).text
        'Get lunch'
    """
    if not callable(function):
        raise TypeError(
            "`function` must be callable, such as `pipeline.predict_proba`. "
            f"Received: {type(function).__name__}"
        )
    if not isinstance(batch_size, Integral) or batch_size < 1:
        raise ValueError(f"`batch_size` must be at least 1. Received: batch_size={batch_size}")
    owner = getattr(function, "__self__", None)
    if hasattr(owner, "classes_") and getattr(function, "__name__", "") == "predict":
        raise ValueError(
            "`function` must return probabilities: pass `predict_proba`, not `predict`"
        )
    class_count = _predict_probabilities(function, VERIFICATION_TEXTS[:batch_size]).shape[1]
    classes = tuple(map(str, getattr(owner, "classes_", range(class_count))))
    names = validate_labels(classes if labels is None else labels, class_count)
    if hasattr(owner, "classes_") and names != classes and set(names) == set(classes):
        raise ValueError(
            f"`labels` must be in the order of the estimator's classes_, {list(classes)}. "
            f"Received: labels={list(names)}"
        )
    return FunctionClassifier(function, names, batch_size)


def _predict_probabilities(function: PredictFunction, texts: list[str]) -> Matrix:
    """Call `function`, and return its validated output with one column per class."""
    output = function(list(texts))
    try:
        values = np.asarray(output, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"`function` must return an array of probabilities. Received: {output!r:.80}"
        ) from error
    if values.ndim not in (1, 2) or len(values) != len(texts) or not values.size:
        raise ValueError(
            f"`function` must return one row for each text. Received: shape {values.shape} for "
            f"{len(texts)} texts"
        )
    values = values.reshape(len(texts), -1)
    rows = np.hstack([1 - values, values]) if values.shape[1] == 1 else values
    is_valid = (rows >= -1e-6).all(axis=1) & (abs(rows.sum(axis=1) - 1) <= SUM_TOLERANCE)
    if not is_valid.all():
        index = int(is_valid.argmin())
        raise ValueError(
            "`function` must return probabilities, from 0 to 1 and summing to 1 over the classes. "
            f"Received: {values[index].tolist()} for the text {texts[index]!r:.40}"
        )
    return rows
