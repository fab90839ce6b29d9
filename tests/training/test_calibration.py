import numpy as np
import pytest
from scipy.special import expit

from steerlib.training.calibration import compute_calibration_error, fit_logit_scale


def test_compute_calibration_error_averages_the_gap_between_confidence_and_accuracy():
    confidences = np.array([0.9, 0.9, 0.6, 0.6])
    is_correct = np.array([True, True, False, False])
    assert compute_calibration_error(confidences, is_correct) == pytest.approx((0.1 + 0.6) / 2)


def test_fit_logit_scale_recovers_the_generating_scale():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 3, 20_000)
    class_ids = (rng.random(len(log_odds)) < expit(0.5 * log_odds)).astype(int)
    logits = np.stack([0 * log_odds, log_odds], axis=1)
    assert fit_logit_scale(logits, class_ids) == pytest.approx(0.5, abs=0.03)
