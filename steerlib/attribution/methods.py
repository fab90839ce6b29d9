"""Attribution methods, the post's score first. A positive attribution favors the target class.

Each takes `(model, encodings, target)` and yields, for each input in any order, its index, its
logits and one attribution per word. A word of several tokens gets the sum over its tokens.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from steerlib.arrays import Matrix, Vector
from steerlib.attribution.integrated_gradients import integrate_gradients
from steerlib.models.base import (
    Classifier,
    DifferentiableClassifier,
    Encoding,
    IndexedResults,
    compute_log_odds,
)

type AttributionFunction = Callable[[Any, Sequence[Encoding], int], IndexedResults]


def compute_norm_growth(
    model: DifferentiableClassifier, encodings: Sequence[Encoding], target: int
) -> IndexedResults:
    """The post's score: step embedding `w` against the loss gradient, and measure its norm.

        ‖w − step·grad‖ − ‖w‖  →  step · (−grad·w / ‖w‖)   as step → 0.

    The limit is used because every norm grows under a large step. The model returns `g`, the
    gradient of the target's log-odds, which is a positive multiple of `−grad`. So the attribution
    is g·w / ‖w‖.
    """
    for index, logits, products in model.compute_gradient_x_input(encodings, target):
        yield index, logits, to_norm_growth(model, encodings[index], products)


def to_norm_growth(model: DifferentiableClassifier, encoding: Encoding, products: Vector) -> Vector:
    """Convert each token's g·w to each word's g·w / ‖w‖."""
    norms = model.embedding_norms[encoding.token_ids]
    return encoding.sum_by_word(compute_post_score(products, norms))


def compute_post_score(products: Vector, norms: Vector) -> Vector:
    """Return g·w / ‖w‖ from g·w and ‖w‖. It is zero for a zero embedding."""
    return products / np.maximum(norms, 1e-12)


def compute_gradient_norm(
    model: DifferentiableClassifier, encodings: Sequence[Encoding], target: int
) -> IndexedResults:
    """The post's first attempt, ‖g‖: a magnitude without a direction."""
    for index, logits, gradients in model.compute_gradients(encodings, target):
        yield index, logits, encodings[index].sum_by_word(np.sqrt(np.vecdot(gradients, gradients)))


def compute_gradient_x_input(
    model: DifferentiableClassifier, encodings: Sequence[Encoding], target: int
) -> IndexedResults:
    """g·w: the first-order drop in log-odds if the embedding were zero."""
    for index, logits, products in model.compute_gradient_x_input(encodings, target):
        yield index, logits, encodings[index].sum_by_word(products)


def compute_integrated_gradients(
    model: DifferentiableClassifier, encodings: Sequence[Encoding], target: int
) -> IndexedResults:
    """g·w with `g` averaged from zero embeddings to the text (Sundararajan et al., 2017)."""
    for index, encoding in enumerate(encodings):
        logits, attributions = integrate_gradients(model, encoding, target)
        yield index, logits, encoding.sum_by_word(attributions)


def compute_leave_one_out(
    model: Classifier, encodings: Sequence[Encoding], target: int
) -> IndexedResults:
    """The drop in the target's log-odds when the word is deleted."""
    for index, logits in enumerate(model.compute_logits(encodings)):
        encoding = encodings[index]
        deleted: Matrix = compute_log_odds(model.compute_deletion_logits(encoding), target)
        attributions = np.zeros(len(encoding.words), np.float32)
        attributions[encoding.read.start : encoding.read.stop] = (
            compute_log_odds(logits, target) - deleted
        )
        yield index, logits, attributions


def standardize_scores(attributions: Vector) -> Vector:
    """Scale to mean 0 and sample standard deviation 1. With zero variance, return the signs."""
    if len(attributions) < 2:
        return np.sign(attributions)
    centered = attributions - attributions.sum() / len(attributions)
    deviation = np.sqrt(centered @ centered / (len(attributions) - 1))
    has_variance = deviation > 1e-5 * abs(attributions[0])
    return centered / deviation if has_variance else np.sign(attributions)


def scale_by_maximum(attributions: Vector) -> Vector:
    """Divide non-negative `attributions` by the largest."""
    return attributions / (attributions.max(initial=0) or 1)
