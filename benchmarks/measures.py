"""Measurements and table formatting that several benchmarks share."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest


def time_call[Result](function: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """Return the call's result and its duration in seconds."""
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def time_gradient_passes(model: Any, texts: Sequence[str], repeats: int = 1) -> float:
    """Return the floor: the seconds of the batched forward and backward passes over `texts`.

    They start from the embeddings of a TensorFlow model. Each is the fastest of `repeats`.
    """
    seconds = 0.0
    for _, _, ids in model.iterate_batches([model.encode(text).token_ids for text in texts]):
        inputs = ids, model.embeddings[ids], 1
        runs = [time_call(model.compiled.compute_gradients, *inputs) for _ in range(repeats)]
        seconds += min(duration for _, duration in runs)
    return seconds


def clear_model_cache(model: object) -> None:
    """Discard what a built-in model has cached of recent texts, so that a text is timed as new."""
    if evaluator := getattr(model, "term_evaluator", None):
        evaluator.clear_cache()


def compute_word_edit_rate(original: str, edited: str) -> float:
    """Return the word-level edit distance, divided by the original's word count."""
    old, new = (np.array(text.replace("<br />", " ").split()) for text in (original, edited))
    columns = np.arange(len(new) + 1)
    distances = columns
    for row, word in enumerate(old, 1):
        best = np.append(row, np.minimum(distances[1:] + 1, distances[:-1] + (new != word)))
        distances = np.minimum.accumulate(best - columns) + columns  # insertions
    return float(distances[-1] / max(len(old), 1))


def format_proportion(flags: ArrayLike) -> str:
    """Format the share of true `flags` as a percentage with its 95% Wilson interval."""
    flags = np.asarray(flags)
    if not flags.size:
        return ""
    low, high = binomtest(int(flags.sum()), flags.size).proportion_ci(method="wilson")
    return f"{flags.mean():.1%} ({100 * low:.0f}–{100 * high:.0f})"


def format_estimate(values: ArrayLike, statistic: Callable[..., Any], spec: str) -> str:
    """Format a statistic, such as the mean, with its 95% bootstrap interval."""
    values = np.asarray(values)
    samples = np.random.default_rng(0).choice(values, (1000, len(values)))
    low, high = np.percentile(statistic(samples, axis=1), [2.5, 97.5])
    return f"{statistic(values):{spec}} ({low:{spec}}–{high:{spec}})"


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Format a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
