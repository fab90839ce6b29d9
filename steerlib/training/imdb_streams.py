"""The example streams that the shipped model trains on, besides whole reviews."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from steerlib.arrays import Ids, Matrix
from steerlib.models.builtin.tokenizer import WordTokenizer
from steerlib.text.lexicon import FUNCTION_WORDS
from steerlib.text.tokenization import get_normalized_words
from steerlib.text.vocabulary import Vocabulary
from steerlib.training.batches import ExampleStream, StreamConfig, build_binary_targets
from steerlib.training.embeddings.class_association import assign_folds
from steerlib.training.embeddings.cooccurrence import build_presence_matrix
from steerlib.training.rewrites import (
    read_review_rewrites,
    read_short_variants,
    split_into_sentences,
)
from steerlib.training.sentence_augmentation import (
    AugmentationConfig,
    LabeledSentence,
    augment_review,
    join_contrasts,
    label_revised_sentences,
)
from steerlib.training.sentence_corpora import Phrase

type RevisedText = tuple[str, str, int]  # the original, its revision, and the original's label

# The classifier trains on the first rows of each file of rewrites; the editor trains on all.
REWRITTEN_REVIEW_COUNT, SHORT_VARIANT_COUNT = 5635, 7038


@dataclass(frozen=True)
class StreamsConfig:
    reviews: StreamConfig = StreamConfig(batch_size=12, token_dropout=0.2)
    revisions: StreamConfig = StreamConfig(batch_size=2, loss_weight=0.5, token_dropout=0.2)
    augmented_sentences: StreamConfig = StreamConfig(batch_size=96, loss_weight=1.4)
    labeled_sentences: StreamConfig = StreamConfig(batch_size=64, loss_weight=1.6)
    augmentation: AugmentationConfig = field(default_factory=AugmentationConfig)
    revised_sentence_probability: float = 0.97
    max_sentence_length: int = 52  # in tokens
    treebank_sentence_copies: int = 3
    treebank_phrase_share: float = 0.6  # of the polar phrases; a third as many neutral ones
    full_stop_dropout: float = 0.3  # users often omit a sentence's full stop


def read_rewritten_sentences(reviews: Iterable[str]) -> list[RevisedText]:
    """Return the model-written rewrites of the sentences of `reviews`, and the short pairs."""
    pairs = [
        (sentence.text, sentence.rewritten_text, int(not sentence.to_positive))
        for rewrite in read_review_rewrites(reviews)[:REWRITTEN_REVIEW_COUNT]
        for sentence in split_into_sentences(rewrite)
    ]
    for _, negative, _, positive in read_short_variants()[:SHORT_VARIANT_COUNT]:
        if negative and positive:  # neither is the original, so they count in both directions
            pairs += [(negative, positive, 0), (positive, negative, 1)]
    return pairs


def read_neutral_statements() -> list[str]:
    """Return the model-written short texts that state no opinion."""
    return [
        variants.neutral
        for variants in read_short_variants()[:SHORT_VARIANT_COUNT]
        if not variants.negative and not variants.positive
    ]


def build_revision_stream(
    pairs: Sequence[RevisedText], tokenizer: WordTokenizer, config: StreamsConfig
) -> ExampleStream:
    """Return whole revised reviews, which show that opinions outweigh subject matter.

    The originals are in the review stream already; repeating them here halves the effect.
    """
    sequences = [tokenizer.get_token_ids(revision) for _, revision, _ in pairs]
    targets = build_binary_targets([1 - label for *_, label in pairs])
    return ExampleStream(sequences, targets, assign_folds(len(pairs)), config.revisions)


def build_neutral_stream(
    texts: Sequence[str], tokenizer: WordTokenizer, config: StreamConfig
) -> ExampleStream:
    """Return statements that have no opinion, with equal probabilities as their targets."""
    sequences = [tokenizer.get_token_ids(text) for text in texts]
    targets = build_binary_targets([0.5] * len(texts))
    return ExampleStream(sequences, targets, assign_folds(len(texts)), config)


def build_augmented_stream(
    texts: Sequence[str],
    sequences: Sequence[Ids],
    targets: Matrix,
    vocabulary: Vocabulary,
    config: StreamsConfig,
    seed: int,
) -> ExampleStream:
    """Return the reviews' own sentences, weakly labeled, and their variations."""
    rng = np.random.default_rng(seed)
    word_signs = _find_word_signs(sequences, targets, vocabulary)
    sentences: list[LabeledSentence] = []
    fold_ids: list[int] = []
    for text, probability, fold_id in zip(
        texts, targets[:, 1].tolist(), assign_folds(len(texts)).tolist(), strict=True
    ):
        sentences += augment_review(text, probability, word_signs, config.augmentation, rng)
        fold_ids += [fold_id] * (len(sentences) - len(fold_ids))
    contrast_count = int(len(sentences) * config.augmentation.contrast_share)
    sentences += list(join_contrasts(sentences, contrast_count, rng))
    fold_ids += assign_folds(len(sentences) - len(fold_ids)).tolist()
    return ExampleStream(
        *_encode_sentences(sentences, vocabulary, config, rng),
        np.array(fold_ids, np.int32),
        config.augmented_sentences,
    )


def build_labeled_stream(
    pairs: Iterable[RevisedText],
    treebank: Iterable[Phrase],
    neutral_sentences: Iterable[str],
    vocabulary: Vocabulary,
    config: StreamsConfig,
    seed: int,
) -> ExampleStream:
    """Return the sentences and phrases that have a label of their own."""
    rng = np.random.default_rng(seed)
    sentences = [LabeledSentence(get_normalized_words(text), 0.5) for text in neutral_sentences]
    for pair in pairs:
        sentences += label_revised_sentences(*pair, config.revised_sentence_probability)
    for text, probability, is_sentence in treebank:
        share = config.treebank_phrase_share / (3 if probability == 0.5 else 1)
        copy_count = config.treebank_sentence_copies if is_sentence else int(rng.random() < share)
        sentences += [LabeledSentence(get_normalized_words(text), probability)] * copy_count
    # Single words are left to the embeddings, where the evaluation's held-out words are excluded.
    sentences = [one for one in sentences if 2 <= len(one.tokens) <= config.max_sentence_length]
    return ExampleStream(
        *_encode_sentences(sentences, vocabulary, config, rng),
        assign_folds(len(sentences)),
        config.labeled_sentences,
    )


def _find_word_signs(
    sequences: Sequence[Ids], targets: Matrix, vocabulary: Vocabulary
) -> dict[str, int]:
    """Return the sign of each frequent word that is at least 1.8 times as likely in one class."""
    counts = build_presence_matrix(sequences, len(vocabulary)).T @ targets + 10
    rates = counts / targets.sum(axis=0)
    log_ratios = np.log(rates[:, 1] / rates[:, 0])
    token_ids = np.flatnonzero((abs(log_ratios) > np.log(1.8)) & (counts.sum(axis=1) > 60))
    signs = {vocabulary.words[index]: int(np.sign(log_ratios[index])) for index in token_ids}
    return {
        word: sign for word, sign in signs.items() if word.isalpha() and word not in FUNCTION_WORDS
    }


def _encode_sentences(
    sentences: Sequence[LabeledSentence],
    vocabulary: Vocabulary,
    config: StreamsConfig,
    rng: np.random.Generator,
) -> tuple[list[Ids], Matrix]:
    drop_full_stops = (rng.random(len(sentences)) < config.full_stop_dropout).tolist()
    sequences = []
    for (tokens, _), drop_full_stop in zip(sentences, drop_full_stops, strict=True):
        kept = tokens[:-1] if drop_full_stop and tokens[-1] == "." else tokens
        token_ids = [vocabulary.index.get(token, vocabulary.unknown_id) for token in kept]
        sequences.append(np.array(token_ids, np.int32))
    return sequences, build_binary_targets([sentence.probability for sentence in sentences])
