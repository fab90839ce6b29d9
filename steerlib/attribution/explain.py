"""Score the words of one text or of many."""

from collections.abc import Iterable, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import overload

import numpy as np

from steerlib.arrays import Vector, make_read_only
from steerlib.attribution.explanation import Explanation
from steerlib.attribution.methods import AttributionFunction, scale_by_maximum, standardize_scores
from steerlib.attribution.registry import METHODS
from steerlib.models.base import (
    Classifier,
    DifferentiableClassifier,
    Encoding,
    require_gradients,
    softmax,
    validate_classifier,
)
from steerlib.text.validation import to_text_list

MAX_LEAVE_ONE_OUT_WORDS = 64  # by default on a transformer; integrated gradients cost about as much


@overload
def explain(  # type: ignore[overload-overlap]
    model: Classifier, text: str, target: str | None = None, *, method: str | None = None
) -> Explanation: ...
@overload
def explain(
    model: Classifier, text: Iterable[str], target: str | None = None, *, method: str | None = None
) -> list[Explanation]: ...
def explain(
    model: Classifier,
    text: str | Iterable[str],
    target: str | None = None,
    *,
    method: str | None = None,
) -> Explanation | list[Explanation]:
    """Score how strongly each word moves the model toward or away from a class.

    Args:
        model: The classifier.
        text: One text, or a list, array or Series of texts.
        target: The class. By default the second class of a binary model, and otherwise the
            predicted class.
        method: "post", "norm", "gradient_x_input", "integrated_gradients" or "leave_one_out".
            The default depends on the model and, for a transformer, on each text's length.
            `Explanation.method` names it, and docs/scores.md compares them.

    Returns:
        An `Explanation` for one text, and a list of them for many.

    Raises:
        TypeError: `model` is not a `Classifier`, or a text is not a string.
        ValueError: `target` or `method` is unknown, or `method` needs gradients that the model
            does not provide.

    Example:
        >>> explanation = steerlib.explain(model, "This is a ridiculous movie", "positive")
        >>> explanation.words[explanation.scores.argmin()]
        'ridiculous'
    """
    validate_classifier(model)
    if method is not None and method not in METHODS:
        raise ValueError(f"`method` must be one of {tuple(METHODS)}. Received: method={method!r}")
    encodings = model.encode_batch(to_text_list(text))
    if target is not None or len(model.labels) == 2:
        targets = [1 if target is None else model.get_label_index(target)] * len(encodings)
    else:
        targets = model.compute_logits(encodings).argmax(axis=-1).tolist()

    methods = [method or select_default_method(model, encoding) for encoding in encodings]
    explanations: dict[int, Explanation] = {}
    for name in dict.fromkeys(methods):
        indices = [index for index, value in enumerate(methods) if value == name]
        group = _explain_encodings(
            model, [encodings[i] for i in indices], [targets[i] for i in indices], name
        )
        explanations.update(zip(indices, group, strict=True))
    return (
        explanations[0] if isinstance(text, str) else [*map(explanations.pop, range(len(methods)))]
    )


def select_default_method(model: Classifier, encoding: Encoding) -> str:
    """Return the method that `explain` uses for one text if none is given.

    One gradient is a poor guide to a transformer. Leave-one-out is the best, but its cost is
    quadratic in the text's length; docs/other-backends.md has the measurements.
    """
    if not (model.is_expensive and isinstance(model, DifferentiableClassifier)):
        return model.default_attribution_method
    is_short = len(encoding.read) <= MAX_LEAVE_ONE_OUT_WORDS
    return "leave_one_out" if is_short else "integrated_gradients"


def _explain_encodings(
    model: Classifier, encodings: Sequence[Encoding], targets: Sequence[int], method: str
) -> list[Explanation]:
    signed = METHODS[method].signed
    scale_scores = standardize_scores if signed else scale_by_maximum
    results = compute_attributions(model, encodings, targets, method)
    return [
        Explanation(
            encoding=encoding,
            target=model.labels[target_index],
            method=method,
            signed=signed,
            scores=make_read_only(scale_scores(attributions.astype(np.float64))),
            pull=make_read_only(attributions),
            labels=model.labels,
            probabilities=make_read_only(softmax(logits)),
        )
        for encoding, target_index, (logits, attributions) in zip(
            encodings, targets, results, strict=True
        )
    ]


def compute_attributions(
    model: Classifier, encodings: Sequence[Encoding], targets: Sequence[int], method: str
) -> list[tuple[Vector, Vector]]:
    """Return the logits and per-word attributions of each encoding toward its own target."""
    if METHODS[method].requires_gradients:
        require_gradients(model, f"method={method!r}")
    function, results = _load_method(method), {}
    for target in set(targets):
        indices = [index for index, value in enumerate(targets) if value == target]
        for index, logits, attributions in function(model, [encodings[i] for i in indices], target):
            results[indices[index]] = logits, attributions
    return [results[index] for index in range(len(encodings))]


def get_log_odds_method(model: Classifier) -> str:
    """Return the fastest method that `model` supports whose attributions are in log-odds.

    Layer normalization leaves a transformer's gradient × input with an arbitrary sign.
    """
    if not isinstance(model, DifferentiableClassifier):
        return "leave_one_out"
    return "integrated_gradients" if model.is_expensive else "gradient_x_input"


@cache
def _load_method(method: str) -> AttributionFunction:
    return resolve_name(METHODS[method].function)
