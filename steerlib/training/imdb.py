"""The recipe of the shipped model."""

from dataclasses import dataclass, field, replace

import numpy as np

from steerlib.arrays import Ids, Matrix
from steerlib.atomic import PathLike
from steerlib.models.builtin.classifier import BuiltinClassifier
from steerlib.models.builtin.tokenizer import WordTokenizer
from steerlib.text.vocabulary import Vocabulary
from steerlib.training import imdb_streams
from steerlib.training.attribution_regularization import (
    RegularizationConfig,
    regularize_attributions,
)
from steerlib.training.batches import ExampleStream, StreamConfig, build_binary_targets
from steerlib.training.calibration import fit_logit_scale
from steerlib.training.checkpoints import Checkpoints
from steerlib.training.corpus import LABELS, Corpus
from steerlib.training.embeddings.class_association import assign_folds
from steerlib.training.embeddings.cooccurrence import (
    CooccurrenceConfig,
    build_vocabulary,
    compute_unsupervised_embeddings,
)
from steerlib.training.embeddings.sentiment import (
    SentimentEmbeddingConfig,
    build_sentiment_embeddings,
)
from steerlib.training.embeddings.subspace import FoldEmbeddings
from steerlib.training.embeddings.swaps import collect_swaps
from steerlib.training.evaluation_sets import read_held_out_words
from steerlib.training.language import learn_language
from steerlib.training.options import validate_training_options
from steerlib.training.pseudo_labeling import (
    PseudoLabelingConfig,
    predict_pseudo_labels,
    train_teacher,
)
from steerlib.training.trainer import Trainer, TrainerConfig, Weights, get_weights


@dataclass(frozen=True)
class ImdbConfig:
    """Every hyperparameter of the recipe, in the order of its stages."""

    cooccurrence: CooccurrenceConfig = field(default_factory=CooccurrenceConfig)
    pseudo_labeling: PseudoLabelingConfig = field(default_factory=PseudoLabelingConfig)
    embeddings: SentimentEmbeddingConfig = field(default_factory=SentimentEmbeddingConfig)
    streams: imdb_streams.StreamsConfig = field(default_factory=imdb_streams.StreamsConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    convolutional_epochs: float = 4
    recurrent_epochs: float = 1
    min_step_count: int = 60  # so that a corpus of a few hundred reviews is learned too
    regularization: RegularizationConfig = field(default_factory=RegularizationConfig)
    neutral_stream: StreamConfig = StreamConfig(batch_size=16, loss_weight=0.8)  # in that stage
    # The final weights interpolate those before and after regularization. That recovers much of
    # the accuracy that it costs, and keeps most of its effect on the gradient.
    regularized_share: float = 0.72
    baseline_vocabulary_size: int = 8000


def train_imdb(
    corpus: Corpus,
    network: str = "convolutional",
    seed: int = 0,
    progress: bool = True,
    *,
    config: ImdbConfig | None = None,
    checkpoint_directory: PathLike | None = None,
) -> BuiltinClassifier:
    """Train a sentiment model as the shipped one was trained.

    Args:
        corpus: The result of `read_corpus`.
        network: "convolutional" or "recurrent".
        seed: Seeds every random choice.
        progress: Whether to show progress bars.
        config: The hyperparameters; by default those of the shipped model.
        checkpoint_directory: Where to store each stage's result. A later call with the same
            directory skips the stages whose data and hyperparameters are unchanged.

    Returns:
        The calibrated classifier.

    Raises:
        ValueError: `network` or `seed` is invalid.

    Example:
        >>> train_imdb(read_corpus()).save("imdb.steer")  # doctest: +SKIP
    """
    validate_training_options(network, seed)
    config = config or ImdbConfig()
    checkpoints = Checkpoints(checkpoint_directory)
    run_stage = checkpoints.run_stage
    texts, class_ids = _get_training_reviews(corpus)
    sequences, teacher, teacher_weights = _run_teacher_stages(
        corpus, config, seed, progress, checkpoints
    )
    tokenizer, vocabulary = teacher.tokenizer, teacher.tokenizer.vocabulary
    pseudo_labels = run_stage(
        "pseudo-labels",
        lambda: predict_pseudo_labels(
            teacher.build_classifier(teacher_weights),
            sequences[: len(class_ids)],
            class_ids,
            sequences[len(class_ids) :],
            config.pseudo_labeling,
        ),
    )
    targets = build_binary_targets(np.concatenate([class_ids, pseudo_labels]))

    pairs = [*corpus.pairs, *imdb_streams.read_rewritten_sentences(texts)]
    held_out_words = read_held_out_words()
    embeddings = run_stage(
        (pairs, corpus.treebank, sorted(held_out_words), config.embeddings),
        lambda: build_sentiment_embeddings(
            teacher.embeddings.usage[:, : config.cooccurrence.usage_dim],
            teacher.embeddings.usage[:, config.cooccurrence.usage_dim :],
            sequences,
            targets,
            collect_swaps(pairs, vocabulary, held_out_words),
            {text.lower(): value for text, value, _ in corpus.treebank if " " not in text},
            held_out_words,
            vocabulary,
            config.embeddings,
            seed,
            progress,
        ),
    )

    reviews = ExampleStream(sequences, targets, assign_folds(len(texts)), config.streams.reviews)
    neutral_sentences = corpus.plot_sentences + imdb_streams.read_neutral_statements()
    streams = [
        imdb_streams.build_revision_stream(corpus.pairs, tokenizer, config.streams),
        imdb_streams.build_augmented_stream(
            texts, sequences, targets, vocabulary, config.streams, seed
        ),
        imdb_streams.build_labeled_stream(
            pairs, corpus.treebank, neutral_sentences, vocabulary, config.streams, seed
        ),
    ]
    streams = [stream for stream in streams if stream.sequences]
    is_convolutional = network == "convolutional"
    epochs = config.convolutional_epochs if is_convolutional else config.recurrent_epochs
    # Two batches of reviews a step, of different lengths, give a steadier gradient than one.
    step_count = max(reviews.count_steps(epochs / 2), config.min_step_count)
    trainer = Trainer(LABELS, tokenizer, embeddings, network, seed, config.trainer)
    weights = run_stage(
        (neutral_sentences, network, step_count, config.streams, config.trainer),
        lambda: trainer.fit(
            [reviews, reviews, *streams], step_count, "training" if progress else None
        ),
    )

    validation_sequences = [tokenizer.get_token_ids(review.text) for review in corpus.validation]
    validation_ids = np.array([review.label for review in corpus.validation], np.int32)
    logits = trainer.build_classifier(weights).compute_logits_from_ids(validation_sequences)
    if is_convolutional:
        logit_scale = fit_logit_scale(logits, validation_ids)
        neutral_stream = imdb_streams.build_neutral_stream(
            neutral_sentences, tokenizer, config.neutral_stream
        )
        regularized_weights = run_stage(
            (logit_scale, config.regularization, config.neutral_stream),
            lambda: regularize_attributions(
                trainer,
                weights,
                logit_scale,
                sequences,
                [neutral_stream, *streams],
                config.regularization,
                "regularization" if progress else None,
            ),
        )
        scaled_weights = get_weights(trainer.build_network(weights, logit_scale))
        weights = [
            before + config.regularized_share * (after - before)
            for before, after in zip(scaled_weights, regularized_weights, strict=True)
        ]
        logits = trainer.build_classifier(weights).compute_logits_from_ids(validation_sequences)

    language = learn_language(texts, [(pair.original, pair.revision) for pair in corpus.pairs])
    accuracy = float((logits.argmax(axis=1) == validation_ids).mean())
    return trainer.build_classifier(
        weights,
        fit_logit_scale(logits, validation_ids),
        attachments=language.to_attachments(),
        metadata={"seed": seed, "data": "IMDB", "validation_accuracy": accuracy},
    )


def train_imdb_baseline(
    corpus: Corpus,
    seed: int = 0,
    progress: bool = True,
    *,
    config: ImdbConfig | None = None,
    checkpoint_directory: PathLike | None = None,
) -> BuiltinClassifier:
    """Train the same network on ordinary embeddings, for comparison with the shipped model.

    This is the teacher of `train_imdb`, with the same arguments and checkpoints. Its vocabulary
    is cut to the most frequent tokens, so that its file is small.

    Example:
        >>> train_imdb_baseline(read_corpus()).save("imdb-baseline.steer")  # doctest: +SKIP
    """
    validate_training_options("convolutional", seed)
    config = config or ImdbConfig()
    checkpoints = Checkpoints(checkpoint_directory)
    _, teacher, weights = _run_teacher_stages(corpus, config, seed, progress, checkpoints)
    kept = slice(config.baseline_vocabulary_size)
    usage, coordinates = teacher.embeddings.usage, teacher.embeddings.coordinates
    return replace(
        teacher,
        tokenizer=WordTokenizer(Vocabulary(teacher.tokenizer.vocabulary.words[kept])),
        embeddings=FoldEmbeddings(usage[kept], coordinates[:, kept]),
    ).build_classifier(weights, metadata={"seed": seed, "data": "IMDB"})


def _get_training_reviews(corpus: Corpus) -> tuple[list[str], Ids]:
    """Return the labeled and then the unlabeled reviews, and the classes of the former."""
    texts = [review.text for review in corpus.train] + corpus.unlabelled
    return texts, np.array([review.label for review in corpus.train], np.int32)


def _run_teacher_stages(
    corpus: Corpus, config: ImdbConfig, seed: int, progress: bool, checkpoints: Checkpoints
) -> tuple[list[Ids], Trainer, Weights]:
    """Return each training review's token ids, and the teacher's trainer and weights."""
    texts, class_ids = _get_training_reviews(corpus)
    words, sequences, unsupervised = checkpoints.run_stage(
        (texts, seed, config.cooccurrence), lambda: _embed_texts(texts, config.cooccurrence, seed)
    )
    tokenizer = WordTokenizer(Vocabulary(words))
    embeddings, weights = checkpoints.run_stage(
        (class_ids, config.pseudo_labeling),
        lambda: train_teacher(
            sequences[: len(class_ids)],
            class_ids,
            tokenizer,
            unsupervised,
            config.pseudo_labeling,
            seed,
            "teacher" if progress else None,
        ),
    )
    return sequences, Trainer(LABELS, tokenizer, embeddings, "convolutional", seed), weights


def _embed_texts(
    texts: list[str], config: CooccurrenceConfig, seed: int
) -> tuple[tuple[str, ...], list[Ids], Matrix]:
    """Return the vocabulary's words, each text's token ids, and the unsupervised embeddings."""
    tokenizer = WordTokenizer(build_vocabulary(texts))
    sequences = [tokenizer.get_token_ids(text) for text in texts]
    words = tokenizer.vocabulary.words
    return words, sequences, compute_unsupervised_embeddings(sequences, len(words), config, seed)
