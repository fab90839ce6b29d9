"""Label the unlabeled reviews with a network and an n-gram model, whose errors differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from steerlib.arrays import Ids, Matrix, Vector
from steerlib.models.builtin.classifier import BuiltinClassifier
from steerlib.models.builtin.tokenizer import WordTokenizer
from steerlib.training.batches import ExampleStream, StreamConfig, build_binary_targets
from steerlib.training.corpus import LABELS
from steerlib.training.embeddings.class_association import assign_folds, compute_fold_associations
from steerlib.training.embeddings.cooccurrence import build_presence_matrix
from steerlib.training.embeddings.subspace import FoldEmbeddings
from steerlib.training.trainer import Trainer, TrainerConfig, Weights

HASH_BITS = 24


@dataclass(frozen=True)
class PseudoLabelingConfig:
    epochs: float = 2
    reviews: StreamConfig = StreamConfig(batch_size=8, token_dropout=0.2)
    association_scale: float = 0.7
    log_odds_scale: float = 0.55  # on the sum of the two models' log-odds


def train_teacher(
    sequences: Sequence[Ids],
    class_ids: Ids,
    tokenizer: WordTokenizer,
    unsupervised_embeddings: Matrix,
    config: PseudoLabelingConfig,
    seed: int,
    description: str | None,
) -> tuple[FoldEmbeddings, Weights]:
    """Train a convolutional network on ordinary embeddings, with no constraint on its gradient."""
    targets = build_binary_targets(class_ids.tolist())
    associations = compute_fold_associations(sequences, targets, len(tokenizer.vocabulary))
    coordinates = config.association_scale * associations[..., 0].swapaxes(1, 2)
    embeddings = FoldEmbeddings(unsupervised_embeddings, coordinates)
    trainer_config = TrainerConfig(class_path_weight=0)
    trainer = Trainer(LABELS, tokenizer, embeddings, "convolutional", seed, trainer_config)
    stream = ExampleStream(sequences, targets, assign_folds(len(sequences)), config.reviews)
    step_count = stream.count_steps(config.epochs / 2)
    return embeddings, trainer.fit([stream, stream], step_count, description)


def predict_pseudo_labels(
    teacher: BuiltinClassifier,
    sequences: Sequence[Ids],
    class_ids: Ids,
    unlabeled_sequences: Sequence[Ids],
    config: PseudoLabelingConfig,
) -> Vector:
    """Return P(positive) for `unlabeled_sequences`, from `teacher` and an n-gram model."""
    if not unlabeled_sequences:
        return np.empty(0)
    logits = teacher.compute_logits_from_ids(unlabeled_sequences)
    ngram_log_odds = predict_ngram_log_odds(sequences, class_ids, unlabeled_sequences)
    return expit(config.log_odds_scale * (logits[:, 1] - logits[:, 0] + ngram_log_odds))


def predict_ngram_log_odds(
    sequences: Sequence[Ids], class_ids: Ids, unlabeled_sequences: Sequence[Ids]
) -> Vector:
    """Fit a logistic regression on n-grams weighted as in NBSVM (Wang and Manning, 2012)."""
    labeled, unlabeled = (
        build_presence_matrix(list(map(_hash_ngrams, part)), 1 << HASH_BITS)
        for part in (sequences, unlabeled_sequences)
    )
    columns = np.flatnonzero(labeled.sum(axis=0) >= 2)
    labeled, unlabeled = labeled[:, columns], unlabeled[:, columns]
    negative, positive = (labeled[class_ids == class_id].sum(axis=0) + 1 for class_id in (0, 1))
    weights = 0.3 * np.log(positive / positive.sum() / (negative / negative.sum()))
    regression = LogisticRegression(max_iter=300).fit((labeled * weights).tocsr(), class_ids)
    return np.asarray(regression.decision_function((unlabeled * weights).tocsr()))


def _hash_ngrams(sequence: Ids) -> Ids:
    """Return a multiplicative hash of each unigram, bigram and trigram."""
    unigrams = sequence.astype(np.uint64) + 1
    bigrams = unigrams[:-1] << 16 | unigrams[1:]
    trigrams = bigrams[:-1] << 16 | unigrams[2:]
    products = np.concatenate([unigrams, bigrams, trigrams]) * np.uint64(0x9E3779B97F4A7C15)
    return (products >> 64 - HASH_BITS).astype(np.int32)
