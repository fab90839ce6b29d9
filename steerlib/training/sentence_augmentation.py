"""Derive weakly labeled sentences from whole reviews, since users mostly type short texts.

A sentence with one opinion that agrees with its review is a template: with another lexicon entry
in its slot the label is still known, under negation too. That supplies constructions that reviews
seldom contain, such as a negated fault. So does inserting a negator.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from steerlib.text.lexicon import NEGATORS
from steerlib.text.opinions import DEGREES, SENTENCE_ENDS, Opinion, find_opinions
from steerlib.text.tokenization import get_normalized_words

CERTAIN_PROBABILITY = 0.99
_NEGATED_VERBS = {
    **{verb: f"{verb}n't" for verb in "is was are were do does did has have would could".split()},
    **{"will": "won't", "can": "can't", "it's": "it's not", "i'm": "i'm not", "am": "am not"},
}
_FREE_NEGATORS = "not no never don't doesn't didn't won't wouldn't can't couldn't nothing hardly"
_SUBJECTIVE_WORDS = frozenset("i i'm i've i'd me my you your it it's this we film movie".split())
_HEDGES = frozenset("but if could would should might though although ? wish".split())


@dataclass(frozen=True)
class AugmentationConfig:
    max_sentence_length: int = 26  # in tokens; a longer sentence is split into clauses
    max_template_length: int = 16
    # Copies of a negated sentence from a negative and from a positive review. Most negations are
    # in negative reviews, and without this balance "not" becomes a negative word.
    negation_copies: tuple[int, int] = (3, 4)
    negated_template_uses: int = 8
    plot_sentence_share: float = 0.6
    contrast_share: float = 1 / 15


class LabeledSentence(NamedTuple):
    tokens: list[str]
    probability: float  # of the positive class


def split_sentences(text: str) -> Iterator[list[str]]:
    """Yield the normalized tokens of each sentence."""
    for line in text.split("<br />"):
        sentence: list[str] = []
        for token in get_normalized_words(line):
            sentence.append(token)
            if token in SENTENCE_ENDS:
                yield sentence
                sentence = []
        if sentence:
            yield sentence


def augment_review(
    text: str,
    probability: float,
    word_signs: Mapping[str, int],
    config: AugmentationConfig,
    rng: np.random.Generator,
) -> Iterator[LabeledSentence]:
    """Yield a review's short sentences and clauses with its label, and their variations.

    Args:
        text: The review.
        probability: Its probability of the positive class.
        word_signs: 1 or -1 for each word that is clearly associated with one class.
        config: The hyperparameters.
        rng: The source of every random choice.
    """
    review_sign = 0 if 0.15 < probability < 0.85 else 1 if probability > 0.5 else -1
    for sentence in _split_clauses(text, config.max_sentence_length):
        opinions = [opinion for opinion in find_opinions(sentence) if opinion.polarity]
        polarities = {opinion.polarity for opinion in opinions}
        is_negated, is_hedged = not NEGATORS.isdisjoint(sentence), not _HEDGES.isdisjoint(sentence)
        is_plain = bool(opinions) and not is_hedged and not opinions[0].entry.is_ambiguous
        if is_plain and polarities == {-review_sign}:
            continue  # a concession, to which the review's label does not apply

        is_short = len(sentence) <= config.max_template_length
        if opinions or not _SUBJECTIVE_WORDS.isdisjoint(sentence):
            copy_count = config.negation_copies[probability > 0.5] if is_negated and is_short else 1
            yield from [LabeledSentence(sentence, probability)] * copy_count
        elif is_negated or rng.random() < config.plot_sentence_share:  # probably plot summary
            label_weight = 0.9 if is_negated else 0.3
            yield LabeledSentence(sentence, 0.5 + label_weight * (probability - 0.5))

        if is_hedged or not is_short:
            continue
        if len(opinions) == 1 and polarities == {review_sign}:
            for _ in range(config.negated_template_uses if is_negated else int(is_plain)):
                yield _replace_opinion(sentence, opinions[0], rng)
        indices = [index for index, token in enumerate(sentence) if token in word_signs]
        if is_negated or {word_signs[sentence[index]] for index in indices} != {review_sign}:
            continue
        if indices[-1] - indices[0] <= 2 and DEGREES.isdisjoint(sentence):
            for _ in range(2):
                negated = _insert_negator(sentence, indices[0], rng)
                yield LabeledSentence(negated, 0.5 - 0.45 * review_sign)


def join_contrasts(
    sentences: Sequence[LabeledSentence], count: int, rng: np.random.Generator
) -> Iterator[LabeledSentence]:
    """Join `count` pairs of opinions with "but". The second weighs about twice the first."""
    clauses = [
        sentence
        for sentence in sentences
        if sentence.probability in (CERTAIN_PROBABILITY, 1 - CERTAIN_PROBABILITY)
        and len(sentence.tokens) <= 11
        and _HEDGES.isdisjoint(sentence.tokens)
    ]
    for _ in range(count if clauses else 0):
        first, second = (clauses[index] for index in rng.integers(len(clauses), size=2))
        opening = [token for token in first.tokens if token not in SENTENCE_ENDS]
        conjunction = [",", "but"] if rng.random() < 0.7 else ["but"]
        log_odds = 1.7 * np.sign(first.probability - 0.5) + 3.6 * np.sign(second.probability - 0.5)
        yield LabeledSentence([*opening, *conjunction, *second.tokens], float(expit(log_odds)))


def label_revised_sentences(
    original: str, revision: str, label: int, probability: float
) -> Iterator[LabeledSentence]:
    """Yield changed sentences with their text's label, and unchanged plain statements as neutral.

    Args:
        original: A review or a sentence.
        revision: The same with the opposite opinion.
        label: The class of `original`; 1 is positive.
        probability: The target probability of a changed sentence's class.
    """
    before, after = list(split_sentences(original)), list(split_sentences(revision))
    for sentences, others, class_id in ((before, after, label), (after, before, 1 - label)):
        for sentence in sentences:
            if sentence not in others:
                yield LabeledSentence(sentence, probability if class_id else 1 - probability)
            elif sentences is before and not any(
                found.polarity for found in find_opinions(sentence)
            ):
                yield LabeledSentence(sentence, 0.5)


def _split_clauses(text: str, max_length: int) -> Iterator[list[str]]:
    """Yield the short sentences of `text`, and the clauses of the long ones."""
    for sentence in split_sentences(text):
        if len(sentence) <= max_length:
            yield sentence
            continue
        for _, group in groupby(sentence, lambda token: token in (",", ";", "(", ")", ":")):
            if 4 <= len(clause := list(group)) <= max_length:
                yield clause


def _insert_negator(sentence: list[str], word_index: int, rng: np.random.Generator) -> list[str]:
    """Negate the word at `word_index`. The result need not be grammatical."""

    def choose_phrase(*phrases: str) -> list[str]:
        return phrases[rng.integers(len(phrases))].split()

    for index in range(word_index - 1, max(word_index - 5, -1), -1):
        if contraction := _NEGATED_VERBS.get(verb := sentence[index]):
            negation = choose_phrase(f"{verb} not", contraction, contraction, f"{verb} never")
            return [*sentence[:index], *negation, *sentence[index + 1 :]]
    if word_index and sentence[word_index - 1] in ("a", "an", "some"):
        negation = choose_phrase("no", "not a", "without any", "never any")
        return [*sentence[: word_index - 1], *negation, *sentence[word_index:]]
    index = max(word_index - int(rng.integers(3)), 0)
    return [*sentence[:index], *choose_phrase(*_FREE_NEGATORS.split()), *sentence[index:]]


def _replace_opinion(
    sentence: list[str], opinion: Opinion, rng: np.random.Generator
) -> LabeledSentence:
    """Put a random lexicon entry, of either polarity, in the slot of `opinion`."""
    alternatives = opinion.entry.related
    phrase, polarity = alternatives[int(len(alternatives) * rng.random() ** 1.5)]
    is_positive = (polarity > 0) == (opinion.negator is None)
    return LabeledSentence(
        [*sentence[: opinion.start], *phrase, *sentence[opinion.stop :]],
        CERTAIN_PROBABILITY if is_positive else 1 - CERTAIN_PROBABILITY,
    )
