"""Train a model on a user's own texts and labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from steerlib.arrays import Ids, Matrix, normalize_rows
from steerlib.atomic import PathLike
from steerlib.models.base import require_gradients
from steerlib.models.builtin.classifier import BuiltinClassifier
from steerlib.models.builtin.tokenizer import WordTokenizer
from steerlib.models.loading import load
from steerlib.text.validation import to_text_list
from steerlib.text.vocabulary import Vocabulary
from steerlib.training.batches import ExampleStream, StreamConfig
from steerlib.training.calibration import fit_logit_scale
from steerlib.training.embeddings import cooccurrence
from steerlib.training.embeddings.class_association import assign_folds
from steerlib.training.embeddings.files import read_embeddings
from steerlib.training.embeddings.label_only import LabelOnlyConfig, build_label_only_embeddings
from steerlib.training.holdout import select_holdout
from steerlib.training.labels import encode_labels
from steerlib.training.language import learn_language
from steerlib.training.options import validate_training_options
from steerlib.training.trainer import Trainer, TrainerConfig, Weights

MIN_TEXTS_PER_CLASS = 3


@dataclass(frozen=True)
class UserDataConfig:
    embeddings: LabelOnlyConfig = field(default_factory=LabelOnlyConfig)
    # A small dataset gives few steps, so training starts closer to the linear model.
    trainer: TrainerConfig = field(default_factory=lambda: TrainerConfig(class_path_weight=4))
    stream: StreamConfig = StreamConfig(batch_size=8, token_dropout=0.2)
    direction_weight: float = 0.5  # of the convolutional network only; for a GRU it is too slow
    example_count: int = 3000  # the number of examples to train on, within `epoch_range`
    epoch_range: tuple[int, int] = (3, 30)
    max_refit_size: int = 10_000  # with more texts, training again with the holdout adds little
    # A large dataset often has several texts from one source, whose rare words reveal each
    # other's labels. Past `max_refit_size`, this many texts raise `rare_token_count` by one.
    texts_per_rare_token_count: int = 1500


CONFIG = UserDataConfig()


def train(
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    vectors: PathLike | None = "shipped",
    network: str = "convolutional",
    seed: int = 0,
    progress: bool = True,
) -> BuiltinClassifier:
    """Train a classifier of two or more classes.

    Args:
        texts: The training texts.
        labels: One name or number for each text.
        vectors: The initial word embeddings: "shipped", the path of a GloVe or word2vec file, or
            None to compute them from `texts` alone.
        network: "convolutional" or "recurrent".
        seed: Seeds the holdout, the initial weights and the order of training.
        progress: Whether to show progress bars.

    Returns:
        The calibrated classifier. Its `report` gives its metrics on held-out texts.

    Raises:
        TypeError: `texts` or `labels` is not a column of strings or of labels.
        ValueError: An option is invalid, a label is missing, or a class has fewer than 3 texts.

    Example:
        >>> texts, labels = steerlib.read_labelled("data/sample_reviews.csv")  # doctest: +SKIP
        >>> steerlib.train(texts, labels).save("reviews.steer")  # doctest: +SKIP
    """
    validate_training_options(network, seed)
    texts = to_text_list(texts)
    class_names, class_ids = encode_labels(labels, len(texts))
    for name, count in zip(class_names, np.bincount(class_ids), strict=True):
        if count < MIN_TEXTS_PER_CLASS:
            raise ValueError(
                f"Each class needs at least {MIN_TEXTS_PER_CLASS} texts. "
                f"Received: {count} of the class {name!r}"
            )
    initial_words, initial_embeddings = _read_initial_embeddings(vectors, texts)
    vocabulary = cooccurrence.build_vocabulary(texts, initial_words)
    tokenizer = WordTokenizer(vocabulary)
    sequences = [tokenizer.get_token_ids(text) for text in texts]
    if not any(vocabulary.word_mask[sequence].any() for sequence in sequences):
        raise ValueError("`texts` contains no words.")
    base = _build_base_embeddings(sequences, vocabulary, initial_words, initial_embeddings, seed)
    rare_token_count = (
        max(len(texts) - CONFIG.max_refit_size, 0) / CONFIG.texts_per_rare_token_count
    )

    def fit_subset(indices: Ids) -> tuple[Trainer, Weights]:
        subset = [sequences[index] for index in indices]
        targets = np.eye(len(class_names), dtype=np.float32)[class_ids[indices]]
        embeddings = build_label_only_embeddings(
            base, subset, targets, rare_token_count, CONFIG.embeddings
        )
        trainer = Trainer(class_names, tokenizer, embeddings, network, seed, CONFIG.trainer)
        stream = ExampleStream(subset, targets, assign_folds(len(subset)), CONFIG.stream)
        epochs = float(np.clip(CONFIG.example_count / len(subset), *CONFIG.epoch_range))
        description = "training" if progress else None
        direction_weight = CONFIG.direction_weight if network == "convolutional" else 0
        step_count = stream.count_steps(epochs / 2)
        return trainer, trainer.fit([stream, stream], step_count, description, direction_weight)

    is_held_out = select_holdout(sequences, class_ids, seed)
    indices = np.arange(len(texts), dtype=np.int32)
    trainer, weights = fit_subset(indices[~is_held_out])
    logits = trainer.build_classifier(weights).compute_logits_from_ids(
        [sequences[i] for i in indices[is_held_out]]
    )
    if len(texts) <= CONFIG.max_refit_size:
        trainer, weights = fit_subset(indices)
    confusion = confusion_matrix(
        class_ids[is_held_out], logits.argmax(axis=1), labels=range(len(class_names))
    )
    language = learn_language(texts)
    return trainer.build_classifier(
        weights,
        fit_logit_scale(logits, class_ids[is_held_out]),
        attachments=language.to_attachments(),
        metadata={"seed": int(seed), "confusion": confusion.tolist()},
    )


def _read_initial_embeddings(
    source: PathLike | None, texts: Sequence[str]
) -> tuple[list[str], Matrix | None]:
    if source is None:
        return [], None
    if source == "shipped":
        shipped, start = require_gradients(load(), "`vectors`"), len(cooccurrence.RESERVED_TOKENS)
        return list(shipped.vocabulary.words[start:]), shipped.embeddings[start:]
    required_words = cooccurrence.build_vocabulary(texts).index
    return read_embeddings(source, cooccurrence.MAX_VOCABULARY_SIZE, required_words)


def _build_base_embeddings(
    sequences: list[Ids],
    vocabulary: Vocabulary,
    initial_words: list[str],
    initial_embeddings: Matrix | None,
    seed: int,
) -> Matrix:
    """Return usage and topic embeddings, with the initial embeddings as usage where they exist."""
    if initial_embeddings is None:
        config = cooccurrence.CooccurrenceConfig()
        return cooccurrence.compute_unsupervised_embeddings(
            sequences, len(vocabulary), config, seed
        )
    config = cooccurrence.CooccurrenceConfig(usage_dim=initial_embeddings.shape[1])
    base = cooccurrence.compute_unsupervised_embeddings(sequences, len(vocabulary), config, seed)
    rows = [row for row, word in enumerate(initial_words) if word in vocabulary.index]
    token_ids = [vocabulary.index[initial_words[row]] for row in rows]
    base[token_ids, : config.usage_dim] = normalize_rows(initial_embeddings[rows])
    return base
