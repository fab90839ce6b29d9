"""Time and memory against the length of one text."""

import ctypes
import re
import sys
from collections.abc import Sequence
from itertools import batched, pairwise
from pathlib import Path

import numpy as np

from benchmarks.measures import format_table
from benchmarks.speed.features import time_feature
from steerlib.models.base import Classifier

TEXTS_PER_ROUND = {10: 5, 230: 5, 2000: 3, 20_000: 1}  # by word count
MAX_ROUNDS = 3
ROUND_BUDGET_SECONDS = 3  # no further round starts once a feature has taken this long


def benchmark_lengths(
    model: Classifier, features: Sequence[str], words: Sequence[str], timeout_seconds: float
) -> str:
    """Return a table. A length is skipped if its time is predicted to exceed the timeout."""
    header = ["ms", *(f"{length:,} words" for length in TEXTS_PER_ROUND), "growth", "MB"]
    rows = [[f"`{f}`", *_measure_feature(model, f, words, timeout_seconds)] for f in features]
    return format_table(header, rows)


def _measure_feature(
    model: Classifier, feature: str, words: Sequence[str], timeout_seconds: float
) -> list[str]:
    # No two texts overlap, since an editor may cache its rewrite of a sentence.
    texts, start = {}, 0
    for length, count in TEXTS_PER_ROUND.items():
        stop = start + length * (count * MAX_ROUNDS + 2)
        texts[length], start = map(" ".join, batched(words[start:stop], length, strict=True)), stop
    time_feature(feature, model, next(texts[230]))  # loads and traces

    first_seconds, megabytes = {}, {}
    for length in TEXTS_PER_ROUND:
        previous = list(first_seconds.values())[-2:]
        if (
            len(previous) == 2
            and previous[1] * min(previous[1] / previous[0], 100) > timeout_seconds
        ):
            break
        baseline = _reset_peak_memory()
        first_seconds[length] = time_feature(feature, model, next(texts[length]))
        megabytes[length] = _read_memory("VmHWM") - baseline

    # Each round times every length, so that the machine's drift affects all alike.
    seconds: dict[int, list[float]] = {length: [] for length in first_seconds}
    for _ in range(MAX_ROUNDS):
        for length, values in seconds.items():
            if first_seconds[length] < ROUND_BUDGET_SECONDS:
                count = TEXTS_PER_ROUND[length] if first_seconds[length] < 0.5 else 1
                values += [time_feature(feature, model, next(texts[length])) for _ in range(count)]
        if sum(map(sum, seconds.values())) > ROUND_BUDGET_SECONDS:
            break
    medians = {n: np.median(values or first_seconds[n]) for n, values in seconds.items()}
    growth = max((medians[b] / b) / (medians[a] / a) for a, b in pairwise(medians))
    cells = [f"{1000 * medians[n]:,.1f}" if n in medians else "" for n in TEXTS_PER_ROUND]
    memory = " → ".join(f"{value:,.0f}" for value in list(megabytes.values())[-2:])
    return [*cells, f"×{10 * growth:.1f}", memory]


def _reset_peak_memory() -> float:
    """Return the resident megabytes, from which the peak then counts."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse pages that earlier ones freed
        Path("/proc/self/clear_refs").write_text("5")
    return _read_memory("VmRSS")


def _read_memory(field: str) -> float:
    if sys.platform != "linux":
        return np.nan
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
