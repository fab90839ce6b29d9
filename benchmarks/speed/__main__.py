"""Time every feature, from one short text to long texts and large batches."""

import argparse
import os

import numpy as np

import steerlib
from benchmarks.speed.cold_start import benchmark_cold_start
from benchmarks.speed.features import BACKENDS, FEATURES
from benchmarks.speed.lengths import benchmark_lengths
from benchmarks.speed.reviews import (
    WARMUP_COUNT,
    benchmark_batch_sizes,
    benchmark_editor_batch,
    benchmark_single_reviews,
)
from steerlib.training.corpus import read_corpus

PARTS = ("review", "length", "count", "batch", "cold")
TRAINING_REVIEW_COUNT = 2000  # for the Keras and function backends


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--data", help="the corpus; downloaded if not given")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument(
        "--backends", nargs="+", choices=BACKENDS, default=["shipped"], help="for `length`"
    )
    parser.add_argument("--limit", type=int, default=60, help="the reviews that `review` times")
    parser.add_argument("--scored", type=int, default=5000, help="the largest batch to score")
    parser.add_argument("--edited", type=int, default=256, help="the largest batch to edit")
    parser.add_argument(
        "--timeout",
        type=float,
        default=40,
        help="`length` skips a text that would take more seconds",
    )
    options = parser.parse_args()
    if min(options.limit, options.scored, options.edited) < 1:
        parser.error("--limit, --scored and --edited must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    features, generator = options.features, np.random.default_rng(0)
    print(f"{os.process_cpu_count()} cores")
    if "cold" in options.parts:
        print(f"\n{benchmark_cold_start()}", flush=True)
    if set(options.parts) == {"cold"}:
        return
    model, corpus = steerlib.load(), read_corpus(options.data)
    test = [corpus.test[index] for index in generator.permutation(len(corpus.test))]
    # The parts that run the default editor take disjoint reviews, because of its cache.
    reviews, third = [review.text for review in test], len(test) // 3
    if "review" in options.parts:
        sample = reviews[:third][: WARMUP_COUNT + options.limit]
        print(f"\n{benchmark_single_reviews(model, features, sample)}", flush=True)
    if "length" in options.parts:
        # Reviews of one class, so that the edits needed to flip a text grow with its length.
        words = " ".join(text for text, label in test[third : 2 * third] if not label).split()
        indices = generator.permutation(len(corpus.train))[:TRAINING_REVIEW_COUNT]
        for backend in options.backends:
            create_model, supported = BACKENDS[backend]
            table = benchmark_lengths(
                create_model([corpus.train[index] for index in indices]),
                [feature for feature in features if feature in supported],
                words,
                options.timeout,
            )
            print(f"\n### {backend}\n\n{table}", flush=True)
    if "count" in options.parts:
        table = benchmark_batch_sizes(model, features, reviews[: options.scored], options.edited)
        print(f"\n{table}", flush=True)
    if "batch" in options.parts and "default" in features:
        print(f"\n{benchmark_editor_batch(model, reviews[2 * third :], options.edited)}")


if __name__ == "__main__":
    main()
