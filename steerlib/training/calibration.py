"""Temperature scaling, and the expected calibration error."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from steerlib.arrays import Ids, Mask, Matrix, Vector

CALIBRATION_BIN_COUNT = 15


def fit_logit_scale(logits: Matrix, class_ids: Ids) -> float:
    """Return the factor on `logits` that maximizes the likelihood of held-out `class_ids`."""

    def compute_loss(log_scale: float) -> float:
        log_probabilities = log_softmax(np.exp(log_scale) * logits, axis=-1)
        log_likelihood = log_probabilities[np.arange(len(class_ids)), class_ids].sum()
        return float(log_scale**2 - log_likelihood)  # the prior keeps a few rows' scale near 1

    return float(np.exp(minimize_scalar(compute_loss, bounds=(-2, 2), method="bounded").x))


def compute_calibration_error(confidences: Vector, is_correct: Mask) -> float:
    """Return the mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum(confidences * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    return float(abs(np.bincount(bins, confidences - is_correct)).sum() / len(is_correct))
