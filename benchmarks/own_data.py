"""`steerlib.train` beside TF-IDF with logistic regression, on the same few IMDB reviews.

python benchmarks/own_data.py [--data PATH] [--rows 500 5000] [--seeds 1] [--split test]
"""

import argparse
import os
import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import steerlib
from steerlib.arrays import Matrix
from steerlib.training import evaluation
from steerlib.training.corpus import Review, read_corpus

type Predictor = Callable[[list[str]], Matrix]  # P(positive) for each text


def train_steerlib(reviews: Sequence[Review], seed: int, vectors: str | None) -> Predictor:
    model = steerlib.train(*zip(*reviews, strict=True), vectors=vectors, seed=seed)
    return lambda texts: model.probability(texts, "1")


def train_default_tf_idf(reviews: Sequence[Review], seed: int) -> Predictor:
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    pipeline.fit(*zip(*reviews, strict=True))
    return lambda texts: pipeline.predict_proba(texts)[:, 1]


TRAINERS: dict[str, Callable[[Sequence[Review], int], Predictor]] = {
    "steerlib, shipped vectors (they have seen IMDB's labels)": partial(
        train_steerlib, vectors="shipped"
    ),
    "steerlib, `vectors=None`": partial(train_steerlib, vectors=None),
    "TF-IDF, scikit-learn's defaults": train_default_tf_idf,
    "TF-IDF, word pairs, log counts, C=10": lambda reviews, _: evaluation.fit_tf_idf(reviews),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", default=os.environ.get("STEERLIB_DATA"))
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--seeds", type=int, default=1, help="how many samples to average over")
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    options = parser.parse_args()
    corpus = read_corpus(options.data)
    texts, labels = map(list, zip(*getattr(corpus, options.split), strict=True))

    print(f"| rows | model | accuracy on {len(texts):,} {options.split} reviews | training |")
    print("| ---: | --- | ---: | ---: |")
    for row_count in options.rows:
        for name, train in TRAINERS.items():
            accuracies, seconds = [], []
            for seed in range(options.seeds):
                reviews = random.Random(seed).sample(corpus.train, row_count)
                start = time.perf_counter()
                predict = train(reviews, seed)
                seconds.append(time.perf_counter() - start)
                accuracies.append(np.mean((predict(texts) > 0.5) == labels))
            row = f"| {row_count:,} | {name} | {fmean(accuracies):.1%} | {fmean(seconds):.0f} s |"
            print(row, flush=True)


if __name__ == "__main__":
    main()
