"""The shipped model's embeddings: usage without polarity, and polarity as the last dimension."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from steerlib.arrays import Ids, Matrix
from steerlib.text.vocabulary import Vocabulary
from steerlib.training.embeddings import antonym_alignment, word_features
from steerlib.training.embeddings.class_association import compute_fold_associations
from steerlib.training.embeddings.cooccurrence import (
    compute_syntax_embeddings,
    count_cooccurrences,
)
from steerlib.training.embeddings.polarity import (
    PolarityConfig,
    estimate_polarity,
    merge_word_labels,
)
from steerlib.training.embeddings.subspace import FoldEmbeddings, remove_linear_predictors
from steerlib.training.embeddings.swaps import Swaps


@dataclass(frozen=True)
class SentimentEmbeddingConfig:
    syntax_dim: int = 40
    syntax_context_count: int = 500
    polarity: PolarityConfig = field(default_factory=PolarityConfig)
    alignment: antonym_alignment.AlignmentConfig = field(
        default_factory=antonym_alignment.AlignmentConfig
    )
    # The scale of each part of the embedding, where usage has 1.
    topic_scale: float = 0.6
    syntax_scale: float = 0.55
    inflection_scale: float = 0.4
    association_scale: float = 0.16
    association_share: float = 0.3  # of the polarity dimension; the rest is word-level polarity


def build_sentiment_embeddings(
    usage: Matrix,
    topics: Matrix,
    sequences: Sequence[Ids],
    targets: Matrix,
    swaps: Swaps,
    treebank_words: Mapping[str, float],
    held_out_words: Set[str],
    vocabulary: Vocabulary,
    config: SentimentEmbeddingConfig,
    seed: int,
    progress: bool,
) -> FoldEmbeddings:
    """Estimate polarity, remove it from usage, and move antonyms together.

    Args:
        usage: Shape (vocabulary_size, usage_dim).
        topics: Shape (vocabulary_size, topic_dim).
        sequences: The reviews.
        targets: Their class probabilities, of shape (review_count, 2).
        swaps: The words that revisions exchanged.
        treebank_words: The probability of the positive class for each labeled word.
        held_out_words: Words that get no word-level label.
        vocabulary: The tokens of the embeddings.
        config: The hyperparameters.
        seed: Seeds every random choice.
        progress: Whether to show progress bars.
    """
    bigram_counts = count_cooccurrences(sequences, len(vocabulary))
    token_counts = bigram_counts.sum(axis=1)
    syntax = compute_syntax_embeddings(
        bigram_counts, config.syntax_dim, config.syntax_context_count, seed
    )
    affixes = word_features.compute_affix_features(vocabulary)
    articles, article_rates = word_features.compute_article_features(vocabulary, bigram_counts)
    article_rates *= 1 - affixes[:, 0]  # too few "-ly" adverbs take "an" to offer a choice
    associations = compute_fold_associations(sequences, targets, len(vocabulary))[..., 0]

    word_polarities = estimate_polarity(
        np.hstack([3 * usage, 2 * topics, 2 * syntax, affixes]),
        associations[-1].T,
        merge_word_labels(swaps, treebank_words, vocabulary, held_out_words),
        sequences,
        vocabulary,
        config.polarity,
        seed,
        "polarity" if progress else None,
    )
    # Associations rank the opinion words by strength, and give other words a small value.
    mean_associations = associations.mean(axis=1)
    strengths = 0.5 * np.tanh(6 * mean_associations) + 0.5 * np.tanh(1.5 * mean_associations)
    share = config.association_share
    polarities = (1 - share) * word_polarities + share * strengths  # (fold_count + 1, vocabulary)

    replacements = antonym_alignment.build_replacement_targets(
        swaps.weights,
        polarities[-1],
        syntax,
        token_counts,
        articles,
        article_rates,
        config.alignment,
    )
    log_counts = np.log1p(token_counts) / 5 - 1
    inflections = affixes[:, : word_features.INFLECTION_COUNT]
    parts = [
        usage,
        config.topic_scale * topics,
        config.syntax_scale * syntax,
        config.inflection_scale * inflections,
    ]
    # Without frequency, a rare word lies near its frequent antonyms, not only near rare ones.
    neutralized = remove_linear_predictors(
        np.hstack(parts),
        np.stack([polarities[-1], log_counts * abs(polarities[-1])], axis=1),
        abs(polarities[-1]) + 0.02,
    )
    article_features = articles * np.minimum(article_rates / config.alignment.min_article_rate, 1)
    aligned = antonym_alignment.align_antonyms(
        antonym_alignment.whiten_by_swaps(
            neutralized, replacements, config.alignment.embedding_dim
        ),
        antonym_alignment.draw_rare_word_offsets(
            token_counts, replacements, config.alignment, seed
        ),
        np.column_stack([2 * syntax, affixes, article_features / 2, log_counts]),
        polarities[-1],
        replacements,
        vocabulary.candidate_mask,
        config.alignment,
        seed,
        "antonyms" if progress else None,
    )
    residuals = compute_association_residuals(associations, polarities)
    coordinates = [
        config.association_scale * residuals,
        config.alignment.polarity_scale * polarities[..., None],
    ]
    return FoldEmbeddings(aligned, np.concatenate(coordinates, axis=-1))


def compute_association_residuals(associations: Matrix, polarities: Matrix) -> Matrix:
    """Return the part of each association that polarity does not explain.

    It tells the network that a word such as "Seagal" predicts a bad review without being an
    opinion, or that "funny" is an opinion that predicts little.

    Args:
        associations: Shape (fold_count + 1, 2, vocabulary_size).
        polarities: Shape (fold_count + 1, vocabulary_size).

    Returns:
        Shape (fold_count + 1, vocabulary_size, 2).
    """
    values = np.tanh(2 * associations.swapaxes(1, 2))
    slopes = polarities[-1] @ values[-1] / max(polarities[-1] @ polarities[-1], 1e-12)
    return values - polarities[..., None] * slopes
