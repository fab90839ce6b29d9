"""The edits that `method="mlm"` compares."""

from enum import Enum, auto
from typing import NamedTuple

from steerlib.text.span_edits import SpanEdit


class Check(Enum):
    """What the language model must still score before an edit's risk is final."""

    NONE = auto()
    NEIGHBORS = auto()  # the adjacent tokens, before and after the edit
    SENTENCE_END = auto()  # a period at the edit's start


class Candidate(NamedTuple):
    edit: SpanEdit
    gain: float  # the estimated change in the target's log-odds
    risk: float  # see `RiskConfig`
    check: Check
