"""Detect whether a classifier's class means positive or negative sentiment in English."""

import math
from weakref import WeakKeyDictionary

from steerlib.models.base import Classifier, compute_log_odds

MIN_KNOWN_PAIRS = 4
MIN_AGREEMENT = 0.95  # |sum of the differences| / sum of their magnitudes
MIN_MEAN_DIFFERENCE = 0.3  # in log-odds
_PROBE_PAIRS = [
    ("excellent", "terrible"),
    ("great", "awful"),
    ("best", "worst"),
    ("good", "bad"),
    ("wonderful", "horrible"),
    ("love", "hate"),
    ("perfect", "poor"),
    ("amazing", "disappointing"),
]
_POLARITY_CACHE: WeakKeyDictionary[Classifier, list[int]] = WeakKeyDictionary()


def get_label_polarity(model: Classifier, target: int) -> int:
    """Return +1 or -1 if positive or negative English words consistently favor class `target`.

    Otherwise return 0: the class is neutral, or the model is not an English sentiment model.
    """
    if model not in _POLARITY_CACHE:
        _POLARITY_CACHE[model] = _compute_polarities(model)
    return _POLARITY_CACHE[model][target]


def is_english_sentiment_model(model: Classifier) -> bool:
    """Return whether `model` has both a positive and a negative class."""
    return {get_label_polarity(model, target) for target in range(len(model.labels))} >= {1, -1}


def _compute_polarities(model: Classifier) -> list[int]:
    logits = model.compute_text_logits(word for pair in _PROBE_PAIRS for word in pair)
    polarities = []
    for target in range(len(model.labels)):
        log_odds = compute_log_odds(logits, target).reshape(-1, 2)
        differences = log_odds[:, 0] - log_odds[:, 1]
        differences = differences[differences != 0]  # zero if the model knows neither word
        is_consistent = (
            len(differences) >= MIN_KNOWN_PAIRS
            and abs(differences.sum()) > MIN_AGREEMENT * abs(differences).sum()
            and abs(differences).mean() > MIN_MEAN_DIFFERENCE
        )
        polarities.append(int(math.copysign(1, differences.sum())) if is_consistent else 0)
    return polarities
