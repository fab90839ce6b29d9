"""Score how well replacements fit their context, with a trigram language model."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from steerlib.arrays import Vector
from steerlib.editing.resources.language import LanguageResources, get_language_resources
from steerlib.editing.state import EditState
from steerlib.models.base import Encoding
from steerlib.models.loading import SHIPPED_MODEL
from steerlib.serialization.archive import read_archive
from steerlib.text.grammar import get_indefinite_article
from steerlib.text.tokenization import normalize_word

MIN_ENGLISH_SHARE = 0.7  # of a text's words, in the vocabulary of the shipped trigram model
SAMPLE_WORDS = 100
UNLISTED_PENALTY = 5.0  # in nats


def select_language_resources(state: EditState) -> LanguageResources:
    """Return the model's own resources; failing that, the shipped ones if the text is English."""
    resources = get_language_resources(state.model)
    if resources.trigrams:
        return resources
    words = [word.lower() for word in state.encoding.words[:SAMPLE_WORDS] if word.isalpha()]
    if any(map(str.isascii, words)) and (english := _load_shipped_resources()).trigrams:
        known_count = sum(word in english.trigrams.index for word in words)
        if known_count >= MIN_ENGLISH_SHARE * len(words):
            return english
    return resources


def score_contexts(
    resources: LanguageResources,
    encoding: Encoding,
    replacements: Sequence[tuple[int, Sequence[str]]],
    unigram_discount: float,
) -> list[Vector]:
    """Return the change in log-probability that each replacement causes; zeros without trigrams.

    Args:
        resources: Holds the trigram model.
        encoding: The text.
        replacements: Word indices, each with the words to write there. "" is a deletion.
        unigram_discount: The share of the unigram log-probability to subtract, so that a word is
            not preferred merely for being frequent.
    """
    if not resources.trigrams or not replacements:
        return [np.zeros(len(words)) for _, words in replacements]
    windows = []
    for index, words in replacements:
        preceding = [".", ".", *map(normalize_word, encoding.words[max(index - 2, 0) : index])]
        first, second = preceding[-2:]
        following = [*map(normalize_word, encoding.words[index + 1 : index + 3]), "."][:2]
        for word in (normalize_word(encoding.words[index]), *map(str.lower, words)):
            rest = [word, *following] if word else following
            previous = get_indefinite_article(rest[0]) if second in ("a", "an") else second
            windows.append([first, previous, *rest])
    trigram_scores, unigram_scores = resources.trigrams.score_windows(windows)
    scores = trigram_scores - unigram_discount * unigram_scores
    # All unlisted words share one entry, which overstates the probability of each.
    scores -= [UNLISTED_PENALTY * (window[2] not in resources.trigrams.index) for window in windows]
    ends = np.cumsum([len(words) + 1 for _, words in replacements])
    return [group[1:] - group[0] for group in np.split(scores, ends[:-1])]


@cache
def _load_shipped_resources() -> LanguageResources:
    archive = read_archive(SHIPPED_MODEL.read_bytes(), "the shipped model")
    return LanguageResources.from_attachments(archive.attachments)
