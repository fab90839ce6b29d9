"""Train TF-IDF with and without counterfactuals, and test it on the crowd's revisions."""

import argparse
import random
from collections.abc import Sequence

import numpy as np

import steerlib
from benchmarks.measures import format_proportion, format_table, time_call
from steerlib.models.base import Classifier
from steerlib.training.corpus import Corpus, Review, compute_review_key, read_corpus
from steerlib.training.evaluation import fit_tf_idf

HEADER = ["training set", "rows", "dev revisions", "dev originals", "IMDB test"]


def evaluate_training_set(title: str, reviews: Sequence[Review], corpus: Corpus) -> list[str]:
    predict = fit_tf_idf(reviews)
    test_sets = (
        [Review(pair.revision, 1 - pair.label) for pair in corpus.dev_pairs],
        [Review(pair.original, pair.label) for pair in corpus.dev_pairs],
        corpus.test,
    )
    accuracies = [
        format_proportion((predict(list(texts)) > 0.5) == np.array(labels))
        for texts, labels in (zip(*test_set, strict=True) for test_set in test_sets)
    ]
    return [title, f"{len(reviews):,}", *accuracies]


def augment_reviews(model: Classifier, reviews: Sequence[Review]) -> list[Review]:
    result, seconds = time_call(steerlib.augment_dataset, model, *zip(*reviews, strict=True))
    print(f"{len(result[0]):,} counterfactuals of {len(reviews):,} reviews in {seconds:.0f} s")
    return [*reviews, *map(Review, *result)]


def select_other_reviews(corpus: Corpus, originals: Sequence[Review]) -> list[Review]:
    """Return as many reviews that the crowd never revised, none longer than `originals` allows.

    They come from the validation split first, whose labels the shipped model did not train on.
    """
    revised = {compute_review_key(pair.original) for pair in corpus.pairs + corpus.tuning_pairs}
    max_length = np.percentile([len(review.text) for review in originals], 99)
    generator = random.Random(0)
    return [
        review
        for split in (corpus.validation, corpus.train)
        for review in generator.sample(split, len(split))
        if len(review.text) <= max_length and compute_review_key(review.text) not in revised
    ][: len(originals)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the corpus; downloaded if not given")
    parser.add_argument("--model", help="a saved model; by default the shipped one")
    parser.add_argument("--limit", type=int, help="how many reviews; by default all 1,707")
    parser.add_argument(
        "--sets", nargs="+", choices=["revised", "other"], default=["revised", "other"]
    )
    options = parser.parse_args()
    model, corpus = steerlib.load(options.model), read_corpus(options.data)
    pairs = corpus.pairs + corpus.tuning_pairs
    pairs = random.Random(0).sample(pairs, len(pairs))[: options.limit]
    originals = [Review(pair.original, pair.label) for pair in pairs]

    training_sets = {}
    if "revised" in options.sets:
        revisions = [Review(pair.revision, 1 - pair.label) for pair in pairs]
        training_sets["the originals that the crowd revised"] = originals
        training_sets["+ the crowd's revisions"] = originals + revisions
        training_sets["+ `augment_dataset`"] = augment_reviews(model, originals)
    if "other" in options.sets:
        others = select_other_reviews(corpus, originals)
        training_sets["other reviews"] = others
        training_sets["+ `augment_dataset` of those"] = augment_reviews(model, others)
    rows = [evaluate_training_set(*item, corpus) for item in training_sets.items()]
    print(f"\n{format_table(HEADER, rows)}")


if __name__ == "__main__":
    main()
