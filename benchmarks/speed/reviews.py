"""Time whole reviews: one at a time against the floor, and in batches."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.measures import format_estimate, format_table, time_gradient_passes
from benchmarks.speed.features import time_feature
from steerlib.models.base import Classifier

SINGLE_FEATURES = (
    "explain",
    "integrated_gradients",
    "leave_one_out",
    "post",
    "smallest",
    "default",
)
BATCH_FEATURES = ("probability", "explain", "post", "smallest", "survey")
EDITING_FEATURES = ("post", "smallest")
WARMUP_COUNT = 10
MAX_FLOOR_TEXTS = 1000


def benchmark_single_reviews(
    model: Classifier, features: Sequence[str], reviews: Sequence[str]
) -> str:
    """Return each feature's median time, and its median ratio to the floor of the same review."""
    rows = []
    for feature in (name for name in features if name in SINGLE_FEATURES):
        pairs = [
            (time_feature(feature, model, text), time_gradient_passes(model, [text], repeats=3))
            for text in reviews
        ]
        seconds, floors = np.array(pairs[WARMUP_COUNT:]).T
        ratio = format_estimate(seconds / floors, np.median, ".2f")
        milliseconds = (f"{1000 * np.median(values):,.1f}" for values in (seconds, floors))
        rows.append([f"`{feature}`", *milliseconds, ratio])
    header = [f"{len(reviews) - WARMUP_COUNT} reviews", "ms", "floor, ms", "× the floor"]
    return format_table(header, rows)


def benchmark_batch_sizes(
    model: Classifier, features: Sequence[str], reviews: Sequence[str], max_edited: int
) -> str:
    """Return the time per review for one call on 1, 100 and all of `reviews`."""

    def format_row(
        name: str, time_batch: Callable[[Sequence[str]], float], last_count: int
    ) -> list[str]:
        time_batch(reviews[-WARMUP_COUNT:])
        seconds = (
            np.mean([time_batch([text]) for text in reviews[:100]]),
            time_batch(reviews[:100]) / len(reviews[:100]),
            time_batch(reviews[:last_count]) / len(reviews[:last_count]),
        )
        return [name, *(f"{1000 * s:.2f}" for s in seconds), f"{len(reviews[:last_count]):,}"]

    rows = [format_row("the floor", lambda t: time_gradient_passes(model, t), MAX_FLOOR_TEXTS)]
    for name in (name for name in features if name in BATCH_FEATURES):
        count = max_edited if name in EDITING_FEATURES else len(reviews)
        rows.append(format_row(f"`{name}`", lambda t, n=name: time_feature(n, model, t), count))
    return format_table(["ms a review", "1 a call", "100 a call", "n a call", "n"], rows)


def benchmark_editor_batch(model: Classifier, reviews: Sequence[str], batch_size: int) -> str:
    """Compare the default editor on a batch with the same editor on one review at a time.

    All texts are distinct, since an editor may cache sentences, so the times are per word. Half of
    the single reviews run before the batch and half after it, to cancel the machine's drift.
    """
    time_feature("default", model, reviews[-3:])
    batch, singles = reviews[:batch_size], reviews[batch_size:][: max(batch_size // 10, 40)]
    single_seconds = sum(time_feature("default", model, text) for text in singles[::2])
    batch_seconds = time_feature("default", model, batch)
    single_seconds += sum(time_feature("default", model, text) for text in singles[1::2])
    runs = {"one at a time": (singles, single_seconds), "one call": (batch, batch_seconds)}
    rates = [seconds / len(" ".join(texts).split()) for texts, seconds in runs.values()]
    rows = [
        [
            name,
            f"{len(texts):,}",
            f"{seconds:.1f}",
            f"{230_000 * rate:.0f}",
            f"{rate / rates[0]:.2f}",
        ]
        for (name, (texts, seconds)), rate in zip(runs.items(), rates, strict=True)
    ]
    return format_table(["the default editor", "reviews", "s", "ms per 230 words", "ratio"], rows)
