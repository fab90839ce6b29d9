import pytest

import steerlib
from steerlib.views import formatting
from tests.backends import KeywordClassifier


@pytest.mark.parametrize(
    ("probability", "expected"),
    [(0, "<0.1%"), (0.0006, "0.1%"), (0.5, "50.0%"), (0.9994, "99.9%"), (0.9996, ">99.9%")],
)
def test_format_probability_never_rounds_to_certainty(probability, expected):
    assert formatting.format_probability(probability) == expected


@pytest.mark.parametrize("target", ["negative", "positive"])
def test_format_prediction_gives_the_predicted_class_for_either_target(target):
    explanation = steerlib.explain(KeywordClassifier(), "good film", target)
    assert formatting.format_prediction(explanation) == "Predicted: positive (95.3%)"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (-3, 0, "4.7% → 50.0% spam"),
        (-9, 9, "<0.1% → >99.9% spam"),
        (-14, -9.5, "log-odds of spam −14.0 → −9.5"),
        (7, 8, "log-odds of spam +7.0 → +8.0"),
    ],
)
def test_format_log_odds_change_uses_log_odds_only_within_one_tail(before, after, expected):
    assert formatting.format_log_odds_change("spam", before, after) == expected
