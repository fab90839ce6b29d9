"""Integrate gradient × input along the line from zero embeddings to a text's embeddings."""

from dataclasses import dataclass

import numpy as np

from steerlib.arrays import Matrix, Vector
from steerlib.models.base import DifferentiableClassifier, Encoding, compute_log_odds


@dataclass(frozen=True)
class IntegrationConfig:
    max_tokens: int = 250_000  # four copies of the text's embeddings are in memory
    initial_intervals: int = 32
    grid_exponent: float = 1.0  # above 1, the initial points are denser near the baseline
    max_refinements: int = 12
    splits_per_refinement: int = 8  # the intervals with the largest error are bisected
    relative_tolerance: float = 0.01  # of the completeness error to the sum of |attributions|
    spline_degree: int = 1  # the trapezoid rule, which does not oscillate near a discontinuity
    variation_weight: float = 0.0  # of an interval's change in slopes, added to its error
    distributes_residuals: bool = False  # see `_distribute_residuals`
    verifies_completeness: bool = True
    max_incompleteness: float = 0.1  # of the sum of |attributions|; above it, the result is refused
    singular_slope: float = 1000.0  # at the baseline, relative to the change in log-odds


DEFAULT_CONFIG = IntegrationConfig()
# A transformer's path is smooth, so a cubic spline through at most 18 points is accurate.
# Each refinement is another call, which on a short text costs as much as two more points.
EXPENSIVE_MODEL_CONFIG = IntegrationConfig(
    initial_intervals=9,
    grid_exponent=1.5,
    max_refinements=2,
    splits_per_refinement=4,
    spline_degree=3,
    variation_weight=0.1,
    distributes_residuals=True,
    verifies_completeness=False,  # the editors rank words by these attributions
)


def integrate_gradients(
    model: DifferentiableClassifier,
    encoding: Encoding,
    target: int,
    config: IntegrationConfig | None = None,
) -> tuple[Vector, Vector]:
    """Return the logits, and each token's share of the change in log-odds.

    A recurrent network can make the whole change within one interval, so an interval is bisected
    while its attributions do not sum to the measured change across it.

    Raises:
        ValueError: The attributions do not sum to the change in log-odds.
    """
    config = config or (EXPENSIVE_MODEL_CONFIG if model.is_expensive else DEFAULT_CONFIG)
    if len(encoding.token_ids) > config.max_tokens:
        raise ValueError(
            f"the text has {len(encoding.token_ids):,} tokens, and method='integrated_gradients' "
            f"takes at most {config.max_tokens:,}; split it, or choose another `method`"
        )
    # At exactly zero, a ReLU or a norm has no gradient.
    grid = np.linspace(0, 1, config.initial_intervals + 1) ** config.grid_exponent
    scales = np.maximum(grid, 1e-6)
    logits, slopes = _evaluate_scales(model, encoding, target, scales)
    for remaining in reversed(range(config.max_refinements + 1)):
        weights = _compute_quadrature_weights(scales, config.spline_degree)
        attributions: Vector = weights.sum(axis=0) @ slopes
        changes = np.diff(compute_log_odds(logits, target))
        errors = abs(weights @ slopes.sum(axis=1, dtype=float) - changes)
        tolerance = config.relative_tolerance * abs(attributions).sum() + 1e-4
        if not remaining or errors.sum() <= tolerance:
            break
        if config.variation_weight:  # the errors of different tokens can cancel in their sum
            variations = abs(np.diff(slopes, axis=0)).sum(axis=1)
            errors += config.variation_weight * np.diff(scales) * variations
        worst = np.argsort(-errors, kind="stable")[: config.splits_per_refinement]
        midpoints = (scales[worst] + scales[worst + 1]) / 2
        samples = midpoints, *_evaluate_scales(model, encoding, target, midpoints)
        scales, logits, slopes = (
            np.insert(old, worst + 1, new, axis=0)
            for old, new in zip((scales, logits, slopes), samples, strict=True)
        )
    if config.distributes_residuals:
        attributions = _distribute_residuals(weights @ slopes, changes)
    if config.verifies_completeness:
        baseline_logits, _ = _evaluate_scales(model, encoding, target, np.zeros(1))
        [baseline_log_odds] = compute_log_odds(baseline_logits, target)
        log_odds = compute_log_odds(logits, target)
        _verify_completeness(attributions, baseline_log_odds, log_odds, slopes[0], config)
    return logits[-1], attributions.astype(np.float32)


def _compute_quadrature_weights(scales: Vector, degree: int) -> Matrix:
    """Return shape (intervals, points): the weights that integrate a spline over each interval."""
    from scipy.interpolate import make_interp_spline  # slow to import, and only needed here

    boundary = "natural" if degree == 3 else None
    basis = make_interp_spline(scales, np.eye(len(scales)), degree, bc_type=boundary)
    return np.diff(basis.antiderivative()(scales), axis=0)


def _distribute_residuals(integrals: Matrix, changes: Vector) -> Vector:
    """Sum `integrals`, of shape (intervals, tokens), corrected by the measured `changes`.

    The quadrature's error in an interval is known in total. Each token takes a share of it in
    proportion to its magnitude there, which makes the attributions complete.
    """
    magnitudes = abs(integrals)
    shares = magnitudes / np.maximum(magnitudes.sum(axis=1, keepdims=True), 1e-30)
    return integrals.sum(axis=0) + (changes - integrals.sum(axis=1)) @ shares


def _verify_completeness(
    attributions: Vector,
    baseline_log_odds: float,
    log_odds: Vector,
    first_slopes: Vector,
    config: IntegrationConfig,
) -> None:
    """Raise unless `attributions` sum to the change from `baseline_log_odds` to `log_odds[-1]`.

    A model that normalizes its embeddings is singular at the baseline: its output jumps, or its
    gradient grows as 1 / scale. Attributions then diverge, and cannot set their own tolerance.
    """
    change = log_odds[-1] - baseline_log_odds
    magnitude = max(1.0, abs(change))
    tolerance = 2 * config.relative_tolerance * magnitude
    is_regular = (
        abs(log_odds[0] - baseline_log_odds) <= tolerance
        and abs(first_slopes).sum() <= config.singular_slope * magnitude
    )
    if is_regular:
        tolerance += config.max_incompleteness * float(abs(attributions).sum())
    if not abs(attributions.sum() - change) <= tolerance:  # NaN fails too
        raise ValueError(
            "`method`='integrated_gradients' does not converge for this model and text: the "
            f"attributions sum to {attributions.sum():.3g}, but the log-odds change by "
            f"{change:.3g}. A model that normalizes its embeddings is discontinuous at the zero "
            "baseline. Use 'leave_one_out' or 'gradient_x_input'"
        )


def _evaluate_scales(
    model: DifferentiableClassifier, encoding: Encoding, target: int, scales: Vector
) -> tuple[Matrix, Matrix]:
    """Return the logits and each token's g·w, with the embeddings multiplied by each scale."""
    batch_size = max(model.tokens_per_batch // max(len(encoding.token_ids), 1), 1)
    batches = [
        model.compute_scaled_gradient_x_input(encoding, scales[first : first + batch_size], target)
        for first in range(0, len(scales), batch_size)
    ]
    logits, slopes = map(np.concatenate, zip(*batches, strict=True))
    return logits, slopes
