"""The model card's metrics, for any sentiment model, beside TF-IDF with logistic regression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from steerlib.arrays import Mask, Vector
from steerlib.attribution.explain import explain
from steerlib.models.base import Classifier
from steerlib.training.calibration import compute_calibration_error
from steerlib.training.corpus import LABELS, Corpus, Review
from steerlib.training.evaluation_sets import ShortText, read_short_texts

EXPLAINED_REVIEW_COUNT = 200
NEUTRAL_MARGIN = 0.15

type Predictor = Callable[[list[str]], Vector]  # P(positive) for each text


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Each metric by name, for the model and for the baseline."""

    model: dict[str, float]
    baseline: dict[str, float]

    def to_dict(self) -> dict[str, dict[str, float]]:
        return {"model": self.model, "baseline": self.baseline}

    def __repr__(self) -> str:
        rows = [("measure", "model", "TF-IDF"), ("---", "---", "---")]
        rows += [
            (name, _format_metric(self.model, name), _format_metric(self.baseline, name))
            for name in self.model
        ]
        return "\n".join(f"| {name:<44} | {own:>6} | {other:>6} |" for name, own, other in rows)


def evaluate(model: Classifier, corpus: Corpus) -> Evaluation:
    """Measure a sentiment model on held-out data. This takes a few minutes.

    Args:
        model: A classifier with the classes "negative" and "positive".
        corpus: The result of `read_corpus`.

    Returns:
        The metrics of `model` and of the baseline, which print as a Markdown table.

    Raises:
        ValueError: `model` has other classes, or `corpus` has no test split.

    Example:
        >>> evaluate(steerlib.load(), read_corpus()).model["review accuracy"]  # doctest: +SKIP
    """
    if {label.casefold() for label in model.labels} != set(LABELS):
        raise ValueError(f"`model` must have the classes {LABELS}. Received: {model.labels}")
    if not corpus.test:
        raise ValueError("The corpus has no test split.")
    short_texts = read_short_texts()
    metrics = compute_metrics(
        lambda texts: model.probability(texts, "positive"), corpus, short_texts
    )
    metrics["rank correlation with leave-one-out, median"] = compute_leave_one_out_correlation(
        model, corpus.test
    )
    baseline = fit_tf_idf(corpus.train + corpus.validation)
    return Evaluation(metrics, compute_metrics(baseline, corpus, short_texts))


def compute_metrics(
    predict: Predictor, corpus: Corpus, short_texts: Sequence[ShortText]
) -> dict[str, float]:
    """Return the accuracy of `predict` on each evaluation set, and its calibration error."""

    def classify_reviews(reviews: Sequence[Review]) -> tuple[Vector, Mask]:
        probabilities = predict([review.text for review in reviews])
        return probabilities, (probabilities > 0.5) == [review.label for review in reviews]

    probabilities, is_correct = classify_reviews(corpus.test)
    revisions = [Review(pair.revision, 1 - pair.label) for pair in corpus.dev_pairs]
    metrics = {
        "review accuracy": is_correct.mean(),
        "crowd revisions": classify_reviews(revisions)[1].mean(),
        "calibration error": compute_calibration_error(
            np.maximum(probabilities, 1 - probabilities), is_correct
        ),
    }
    if corpus.treebank_dev:
        metrics["SST dev sentences that are not neutral"] = classify_reviews(corpus.treebank_dev)[
            1
        ].mean()

    kinds = np.array([short.kind for short in short_texts])
    probabilities, is_correct = classify_reviews(
        [Review(short.text, short.label == "positive") for short in short_texts]
    )
    is_correct &= probabilities != 0.5
    metrics["short opinions"] = is_correct[kinds != "neutral"].mean()
    for kind in ("plain", "negation", "contrast"):
        metrics[f"short opinions: {kind}"] = is_correct[kinds == kind].mean()
    is_neutral = abs(probabilities - 0.5) <= NEUTRAL_MARGIN
    metrics["neutral statements between 0.35 and 0.65"] = is_neutral[kinds == "neutral"].mean()
    return {name: float(value) for name, value in metrics.items()}


def compute_leave_one_out_correlation(
    model: Classifier, reviews: Sequence[Review], count: int = EXPLAINED_REVIEW_COUNT
) -> float:
    """Return the median Spearman correlation of the default scores with leave-one-out scores."""
    indices = np.random.default_rng(0).permutation(len(reviews))[:count]
    texts = [reviews[index].text for index in indices]
    pairs = zip(explain(model, texts), explain(model, texts, method="leave_one_out"), strict=True)
    return float(np.nanmedian([spearmanr(own.scores, other.scores)[0] for own, other in pairs]))


def fit_tf_idf(reviews: Sequence[Review]) -> Predictor:
    """Fit logistic regression on the TF-IDF of unigrams and bigrams."""
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), LogisticRegression()
    )
    # A sample weight of 10 equals C=10, in a form that every scikit-learn version accepts.
    weights = {"logisticregression__sample_weight": np.full(len(reviews), 10.0)}
    pipeline.fit(*zip(*reviews, strict=True), **weights)
    return lambda texts: pipeline.predict_proba(texts)[:, 1]


def _format_metric(metrics: dict[str, float], name: str) -> str:
    if name not in metrics:
        return ""
    return format(metrics[name], ".3f" if "error" in name or "correlation" in name else ".1%")
