"""The hyperparameters of the substitution search."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchConfig:
    """How many candidates the classifier verifies, and how the search selects among them."""

    min_words: int = 6  # per round
    words_per_edit: float = 1.5  # per round, for each edit that the gradient predicts is needed
    max_words: int = 512
    # One candidate per word is verified for each weight of progress against naturalness.
    progress_weights: tuple[float, ...] = (5, 12, 30, 100)
    neutral_repeats: int = 3  # a neutral goal is a narrow interval, so it needs more candidates
    max_retries: int = 3  # consecutive rounds without progress; each considers twice the words
    min_distance: int = 2  # in words, between the edits of one round
    partial_share: float = 0.5  # of its edits, kept by a round that cannot reach the goal
    min_progress: float = 0.01  # in log-odds
    overshoot: float = 1.5  # a first-order estimate counts up to this multiple of the margin
    potential_weight: float = 4.0  # the naturalness that editing the first-ranked word adds
    gradient_norm_weight: float = 0.3  # in the ranking of words, relative to gradient × input


@dataclass(frozen=True)
class NaturalnessConfig:
    """The terms of a candidate's naturalness. Their unit is about one nat."""

    vocabulary_size: int = 12_000  # only the most frequent words are written
    shortlist_size: int = 32  # per word, before the language model scores them
    shortlist_gain_weight: float = 0.6  # relative to the cosine similarity
    similarity_weight: float = 8.0
    context_weight: float = 0.7
    unigram_discount: float = 0.6  # the share of a word's frequency that its context score omits
    rarity_weight: float = 0.4  # per unit of log rank
    inflection_penalty: float = 2.0
    name_penalty: float = 4.0
    repetition_penalty: float = 2.5  # for a word that is adjacent, or that an earlier edit wrote
    function_word_penalty: float = 2.5  # for exchanging a very frequent word and a rarer one
    function_word_count: int = 80
    deletion_penalty: float = 8.0
    symbol_deletion_penalty: float = 3.0  # for numbers and symbols, which carry little syntax
    deletes_replaceable_words: bool = True  # if false, a word is deleted only in a retry


# A flip takes two edits of a typical review, and more candidates than these do not make it fewer.
SMALLEST_SEARCH_CONFIG = SearchConfig(min_words=5, progress_weights=(8, 30, 100))
SMALLEST_NATURALNESS_CONFIG = NaturalnessConfig(
    vocabulary_size=8000, shortlist_size=20, deletes_replaceable_words=False
)


EXPENSIVE_MODEL_CONFIG = SearchConfig(
    min_words=4,
    max_words=5,
    partial_share=0.75,
    progress_weights=(10, 30),
    gradient_norm_weight=0.05,
)
