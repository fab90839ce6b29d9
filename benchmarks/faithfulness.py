"""Evaluate each attribution method against deletion, crowd revisions and random weights."""

import argparse
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score

import steerlib
from benchmarks.measures import format_estimate, format_table, time_call
from steerlib.arrays import Ids, Mask, Vector
from steerlib.attribution.explain import compute_attributions
from steerlib.attribution.registry import METHODS
from steerlib.models.base import Classifier, Encoding, softmax
from steerlib.models.builtin.classifier import BuiltinClassifier
from steerlib.text.tokenization import get_normalized_words
from steerlib.training.corpus import Pair, read_corpus

TOKEN_FRACTIONS = (0.01, 0.05, 0.1, 0.2, 0.5)  # as in ERASER (DeYoung et al., 2020)
RANDOM_METHOD = "random"
RANDOMIZATION_COUNT, REVIEWS_PER_RANDOMIZATION = 5, 20
HEADER = [
    "method",
    "comprehensiveness ↑",
    "of leave-one-out's",
    "sufficiency ↓",
    "agreement with the crowd ↑",
    "likeness under random weights ↓",
    "ms",
]


def attribute_texts(
    model: Classifier, method: str, encodings: Sequence[Encoding], targets: Sequence[int]
) -> list[Vector]:
    """Return each text's attributions toward its own target."""
    if method == RANDOM_METHOD:
        generator = np.random.default_rng(0)
        return [generator.random(len(encoding.words)) for encoding in encodings]
    return [values for _, values in compute_attributions(model, encodings, targets, method)]


def compute_eraser_metrics(
    model: BuiltinClassifier, ids: Ids, attributions: Vector, target: int
) -> tuple[float, float]:
    """Return the drop in the target's probability without the top tokens, and with only those."""
    ranks = np.argsort(np.argsort(-attributions, kind="stable"))
    masks = [ranks < max(round(fraction * len(ids)), 1) for fraction in TOKEN_FRACTIONS]
    variants = [ids, *(ids[~mask] for mask in masks), *(ids[mask] for mask in masks)]
    probabilities = softmax(model.compute_logits_from_ids(variants))[:, target]
    drops = probabilities[0] - probabilities[1:].reshape(2, -1).mean(axis=1)
    return drops[0], drops[1]


def get_revised_mask(pair: Pair) -> Mask:
    """Return which words of the original its revision replaced or deleted."""
    original = get_normalized_words(pair.original)
    mask = np.ones(len(original), bool)
    matcher = SequenceMatcher(None, original, get_normalized_words(pair.revision), autojunk=False)
    for start, _, size in matcher.get_matching_blocks():
        mask[start : start + size] = False
    return mask


def randomize_weights(model: BuiltinClassifier, seed: int) -> BuiltinClassifier:
    """Return a copy with the same embeddings, and Gaussian weights of the same scale."""
    generator = np.random.default_rng(seed)
    network = type(model.network)(model.network.config)
    for variable, trained in zip(network.variables, model.network.variables, strict=True):
        variable.assign(generator.normal(0, np.sqrt(np.mean(trained.numpy() ** 2)), trained.shape))
    return BuiltinClassifier(model.labels, model.tokenizer, model.embeddings, network)


def compare_methods(model: BuiltinClassifier, texts: Sequence[str], pairs: Sequence[Pair]) -> str:
    encodings = model.encode_batch(texts)
    predictions = model.compute_logits(encodings).argmax(axis=1).tolist()
    revised = [(pair, mask) for pair in pairs if (mask := get_revised_mask(pair)).any()]
    originals = model.encode_batch(pair.original for pair, _ in revised)
    labels = [pair.label for pair, _ in revised]
    randomized_models = [randomize_weights(model, seed) for seed in range(RANDOMIZATION_COUNT)]

    def format_randomized_correlation(method: str, attributions: Sequence[Vector]) -> str:
        """Uses absolute values, since a sign flip does not make attributions independent."""
        correlations = []
        for seed, other in enumerate(randomized_models):
            rows = slice(seed, RANDOMIZATION_COUNT * REVIEWS_PER_RANDOMIZATION, RANDOMIZATION_COUNT)
            randomized = attribute_texts(other, method, encodings[rows], predictions[rows])
            correlations += [
                abs(spearmanr(*pair)[0])
                for pair in zip(attributions[rows], randomized, strict=True)
            ]
        return format_estimate(correlations, np.mean, ".2f")

    comprehensiveness, cells = {}, {}
    for method in [*METHODS, RANDOM_METHOD]:
        precisions = [
            average_precision_score(mask, values)
            for (_, mask), values in zip(
                revised, attribute_texts(model, method, originals, labels), strict=True
            )
        ]
        attributions, seconds = time_call(attribute_texts, model, method, encodings, predictions)
        metrics = [
            compute_eraser_metrics(model, encoding.token_ids, values, target)
            for encoding, values, target in zip(encodings, attributions, predictions, strict=True)
        ]
        comprehensiveness[method], sufficiency = np.array(metrics).T
        is_random = method == RANDOM_METHOD
        cells[method] = [
            format_estimate(sufficiency, np.mean, "z.3f").replace(
                "–", " to "
            ),  # it can be negative
            format_estimate(precisions, np.mean, ".2f"),
            "" if is_random else format_randomized_correlation(method, attributions),
            "" if is_random else f"{1000 * seconds / len(texts):.1f}",
        ]
    reference = comprehensiveness["leave_one_out"].mean()
    rows = [
        [
            method if method == RANDOM_METHOD else f"`{method}`",
            format_estimate(values, np.mean, "z.3f"),
            f"{values.mean() / reference:.0%}",
            *cells[method],
        ]
        for method, values in comprehensiveness.items()
    ]
    caption = f"{len(texts)} test reviews; {len(revised)} revised reviews."
    return f"{format_table(HEADER, rows)}\n\n{caption}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the corpus; downloaded if not given")
    parser.add_argument("--model", help="a saved model; by default the shipped one")
    parser.add_argument("--limit", type=int, default=500, help="the maximum number of reviews")
    options = parser.parse_args()

    model = steerlib.load(options.model)
    if not isinstance(model, BuiltinClassifier):
        parser.error("--model must be a model that steerlib trained")
    corpus = read_corpus(options.data)
    order = np.random.default_rng(0).permutation(len(corpus.test))[: options.limit]
    texts = [corpus.test[index].text for index in order]
    print(compare_methods(model, texts, corpus.dev_pairs[: options.limit]))


if __name__ == "__main__":
    main()
