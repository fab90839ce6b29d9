"""Convert results to JSON-serializable dictionaries. The keys are the attribute names."""

from dataclasses import asdict
from functools import singledispatch
from typing import Any

from steerlib.attribution.explanation import Explanation
from steerlib.editing.result import Steering


@singledispatch
def to_record(result: object) -> dict[str, Any]:
    """Return the attributes of `result` as lists, strings and numbers."""
    raise TypeError(f"{type(result).__name__} has no record")


@to_record.register
def _convert_explanation(explanation: Explanation) -> dict[str, Any]:
    return {
        "text": explanation.text,
        "target": explanation.target,
        "probability": explanation.probability,
        "label": explanation.label,
        "method": explanation.method,
        "words": list(explanation.words),
        "scores": explanation.scores.tolist(),
        "pull": explanation.pull.tolist(),
        "spans": list(map(list, explanation.spans)),
        "known": explanation.known.tolist(),
        "read": list(explanation.read),
        "note": explanation.note,
    }


@to_record.register
def _convert_steering(result: Steering) -> dict[str, Any]:
    return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(result).items()}
