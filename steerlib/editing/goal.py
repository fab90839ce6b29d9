"""The stopping criterion of an edit."""

import math
from dataclasses import dataclass

import numpy as np

from steerlib.arrays import Matrix, Vector
from steerlib.models.base import compute_log_odds

DEFAULT_CONFIDENCE = 0.9
NEUTRAL_CONFIDENCE = 0.5
NEUTRAL_TOLERANCE = 0.05


def _compute_logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


@dataclass(frozen=True)
class Goal:
    """A minimum probability for class `target`. With `confidence=None`, only that it be argmax."""

    target: int
    confidence: float | None

    @property
    def is_neutral(self) -> bool:
        """Whether the probability must be near 0.5, rather than above a threshold."""
        return self.confidence == NEUTRAL_CONFIDENCE

    def compute_remaining_margin(self, logits: Matrix) -> Vector:
        """Return the log-odds still needed: zero at the goal, negative past a neutral goal."""
        if self.confidence is None:
            others = [index for index in range(logits.shape[-1]) if index != self.target]
            best_other = np.maximum.reduce(logits.take(others, axis=-1), axis=-1)
            return np.maximum(best_other - logits[..., self.target] + 1e-4, 0)
        log_odds = compute_log_odds(logits.astype(np.float64), self.target)
        if self.is_neutral:
            bound = _compute_logit(NEUTRAL_CONFIDENCE + NEUTRAL_TOLERANCE)
            return np.clip(log_odds, -bound, bound) - log_odds
        return np.maximum(_compute_logit(self.confidence) - log_odds, 0)

    def __str__(self) -> str:
        if self.confidence is None:
            return "the target is the likeliest class"
        if self.is_neutral:
            return f"the probability is within {NEUTRAL_TOLERANCE} of {NEUTRAL_CONFIDENCE}"
        return f"the probability is at least {self.confidence}"
