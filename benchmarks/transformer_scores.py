"""Compare the attribution methods on a transformer by comprehensiveness, deleting whole words."""

import argparse
import random

import numpy as np

import steerlib
from benchmarks.faithfulness import RANDOM_METHOD, TOKEN_FRACTIONS, attribute_texts
from benchmarks.judges import SentimentJudge
from benchmarks.measures import format_estimate, format_table, time_call
from steerlib.arrays import Vector
from steerlib.attribution.registry import METHODS
from steerlib.models.base import Classifier, Encoding
from steerlib.text.span_edits import SpanEdit, apply_edits
from steerlib.training.corpus import read_corpus


def compute_comprehensiveness(
    model: Classifier, encoding: Encoding, attributions: Vector, target: int
) -> float:
    """Return the mean drop in the target's probability without the top-ranked words."""
    deletions = [
        SpanEdit(*encoding.spans[index], encoding.words[index], " ")
        for index in np.argsort(-attributions, kind="stable")
    ]
    counts = [max(round(fraction * len(deletions)), 1) for fraction in TOKEN_FRACTIONS]
    distinct, positions = np.unique([0, *counts], return_inverse=True)
    texts = [apply_edits(encoding.text, deletions[:count]) for count in distinct]
    probabilities = model.probabilities(texts)[positions, target]
    return float(probabilities[0] - probabilities[1:].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the corpus; downloaded if not given")
    parser.add_argument("--model", default=SentimentJudge.name, help="a Hugging Face classifier")
    parser.add_argument("--limit", type=int, default=50, help="how many texts")
    parser.add_argument("--reviews", action="store_true", help="use IMDB reviews, not sentences")
    parser.add_argument("--max-words", type=int, default=1000, help="skip longer texts")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    model, corpus = steerlib.from_huggingface(options.model), read_corpus(options.data)
    pool = corpus.validation if options.reviews else corpus.treebank_dev
    pool = [example for example in pool if len(example[0].split()) <= options.max_words]
    encodings = model.encode_batch(text for text, _ in random.Random(0).sample(pool, options.limit))
    targets = model.compute_logits(encodings).argmax(axis=1).tolist()

    rows = []
    for method in [*options.methods, RANDOM_METHOD]:
        attributions, seconds = time_call(attribute_texts, model, method, encodings, targets)
        values = [
            compute_comprehensiveness(model, *arguments)
            for arguments in zip(encodings, attributions, targets, strict=True)
        ]
        ms = f"{1000 * seconds / len(encodings):,.0f}"
        rows.append([f"`{method}`", format_estimate(values, np.mean, "z.3f"), ms])
    word_counts = [len(encoding.read) for encoding in encodings]
    print(f"{min(word_counts)} to {max(word_counts)} words, counting punctuation\n")
    print(format_table(["method", "comprehensiveness ↑", "ms"], rows))


if __name__ == "__main__":
    main()
