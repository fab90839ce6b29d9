"""Let the classifier's gradient mark the words that oppose the target."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steerlib.arrays import Vector
from steerlib.attribution.explain import compute_attributions, get_log_odds_method
from steerlib.editing.constraints import Constraints
from steerlib.editing.editors.substitution.gradients import compute_search_gradients
from steerlib.editing.state import EditState
from steerlib.models.base import Classifier, DifferentiableClassifier, Encoding, compute_log_odds
from steerlib.text.tokenization import is_word

MIN_ATTRIBUTION = 0.3  # in log-odds
MIN_RELATIVE_ATTRIBUTION = 0.25  # of the largest magnitude in the sentence


class MarkedSentence(NamedTuple):
    log_odds: float  # of the target
    opposed: tuple[int, ...]  # the start offsets of the words, the most opposed first


def mark_sentences(
    model: Classifier, sentences: Sequence[str], targets: Sequence[int]
) -> list[MarkedSentence]:
    """Classify each sentence alone, so that its markers do not depend on the rest of the text."""
    encodings = model.encode_batch(sentences)
    results = _compute_attributions(model, encodings, targets)
    marked = []
    for encoding, target, (logits, values) in zip(encodings, targets, results, strict=True):
        largest = float(abs(values).max(initial=0))
        threshold = max(MIN_ATTRIBUTION, MIN_RELATIVE_ATTRIBUTION * largest)
        indices = np.argsort(values, kind="stable")[: np.count_nonzero(values < -threshold)]
        opposed = tuple(encoding.spans[i][0] for i in indices if is_word(encoding.words[i]))
        marked.append(MarkedSentence(float(compute_log_odds(logits, target)), opposed))
    return marked


def _compute_attributions(
    model: Classifier, encodings: Sequence[Encoding], targets: Sequence[int]
) -> list[tuple[Vector, Vector]]:
    """Return each sentence's logits and word attributions, from one gradient where there is one."""
    if not (isinstance(model, DifferentiableClassifier) and model.is_expensive):
        return compute_attributions(model, encodings, targets, get_log_odds_method(model))
    results = []
    for encoding, target, logits in zip(
        encodings, targets, model.compute_logits(encodings), strict=True
    ):
        gradients = compute_search_gradients(
            EditState(model, target, encoding, logits, Constraints(0))
        )
        assert gradients is not None
        results.append((logits, np.vecdot(gradients, model.get_word_embeddings(encoding))))
    return results
