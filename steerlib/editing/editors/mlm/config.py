"""The hyperparameters of `method="mlm"`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RiskConfig:
    """The terms of an edit's risk of breaking a phrase, on a logarithmic scale.

    An edit with one more unit of risk must move the classifier e times as far to be selected.
    """

    free_nats: float = 2.0  # of a new word's negative log-probability
    content_word_weight: float = 0.3  # per further nat
    function_word_weight: float = 0.7  # the same; function words determine the syntax
    function_word_count: int = 60
    function_word: float = 0.5  # for editing one
    class_change: float = 1.0  # for exchanging a function word and a content word
    dissimilarity_weight: float = 3.0  # per unit of cosine below `free_similarity`
    free_similarity: float = 0.45
    inflection_change: float = 0.7
    case_change: float = 1.0
    joined_word: float = 2.0  # for a contraction or a part of a compound
    repetition: float = 2.5  # for a word that is already nearby
    repetition_radius: int = 8  # in words
    insertion: float = 1.1
    insertion_weight: float = 0.5  # per nat, as `content_word_weight`
    word_deletion: float = 3.0
    symbol_deletion: float = 1.0  # for numbers and symbols, which carry little syntax
    phrase_deletion: float = 0.0  # for a sentence, a parenthesis or a label
    truncation: float = 0.2  # for the end of a sentence
    deleted_words_weight: float = 0.45  # per unit of the logarithm of their number
    neighbor_weight: float = 0.3  # per nat that the adjacent tokens lose
    sentence_end_weight: float = 0.8  # per nat of a period after a truncation


@dataclass(frozen=True)
class MaskedSearchConfig:
    risk: RiskConfig = RiskConfig()
    words_per_round: int = 8
    insertions_per_round: int = 5
    predictions_per_word: int = 150
    context_characters: int = 120  # on each side of a mask
    cache_characters: int = 10  # an edit within this distance invalidates a prediction
    verified_count: int = 200  # candidates that the classifier measures in a round
    expensive_verified_count: int = 6
    checks_per_pass: int = 2  # candidates whose neighbors the language model scores at once
    min_checks: int = 4  # per round; more only while the best edit exceeds `max_risk`
    max_checks: int = 8
    max_risk: float = 1.7  # if the best edit exceeds it, the round also tries insertions
    completion_bonus: float = 0.7  # in units of risk, for an edit that meets the goal
    min_progress: float = 0.02  # in log-odds
    max_retries: int = 2  # consecutive rounds without progress; each considers twice the words
    min_kept_share: float = 0.25  # of the original words, after a deletion of several
    min_kept_words: int = 3  # of a truncated sentence, and of the text
