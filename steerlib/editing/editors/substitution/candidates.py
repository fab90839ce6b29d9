"""Candidate edits of one word, and the interface of the components that propose them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import regex

from steerlib.arrays import Matrix, Vector
from steerlib.editing.editors.substitution.context import select_language_resources
from steerlib.editing.state import EditState
from steerlib.text.grammar import correct_article, match_case
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span

_SENTENCE_START = regex.compile(r"""(?:\A|[.!?…:。！？\n>])[\s"'“‘(¿¡]*\Z""", regex.REVERSE)
_NUMBER = regex.compile(r"[\p{Sc}#+]?\d\w*+(?:[.,:/-]\d\w*+)*+[%\p{Sc}]?")
_CONTEXT_CHARACTERS = 40


class Candidate(NamedTuple):
    word_index: int
    edit: SpanEdit
    naturalness: float  # higher is better; 0 is about as natural as the original word


@dataclass(frozen=True)
class ProposalRequest:
    """What one round of the search asks of a `Proposer`.

    Attributes:
        state: The current text.
        gradients: Those of `compute_search_gradients`.
        word_indices: The words to edit.
        margin: The log-odds still needed. Negative if the text is past a neutral goal.
        progress_weights: Propose one candidate per word for each of these weights.
        max_gain: The estimated change in log-odds beyond which a candidate is no better.
        is_neutral: Whether a change beyond `max_gain` is worse.
        retry_count: How many rounds in a row have failed. Each admits less natural words.
    """

    state: EditState
    gradients: Matrix | None
    word_indices: Sequence[int]
    margin: float
    progress_weights: Sequence[float]
    max_gain: float = np.inf
    is_neutral: bool = False
    retry_count: int = 0

    @property
    def is_retry(self) -> bool:
        return self.retry_count > 0

    def estimate_progress(self, gains: Matrix) -> Matrix:
        """Scale estimated changes in log-odds toward the goal, so that the best is 1."""
        excess = np.maximum(gains - self.max_gain, 0)
        progress = gains - (1.5 if self.is_neutral else 0.9) * excess
        return progress / max(float(progress.max(initial=0)), 1e-9)


class Proposer(Protocol):
    def propose_candidates(self, request: ProposalRequest) -> list[Candidate]:
        """Return unverified edits. The search drops those that violate a constraint."""


def select_substitutions(
    request: ProposalRequest,
    word_index: int,
    words: Sequence[str],
    progress: Vector,
    naturalness: Vector,
) -> list[Candidate]:
    """Return the best remaining one of `words` for each progress weight."""
    state, candidates = request.state, []
    rankings = np.argsort(-np.outer(request.progress_weights, progress) - naturalness, axis=1)
    visited = set(np.flatnonzero(np.isneginf(naturalness)).tolist())
    for ranking in rankings.tolist():
        for index in ranking:
            if index in visited:
                continue
            visited.add(index)
            if edit := build_substitution(state, word_index, words[index]):
                candidates.append(Candidate(word_index, edit, float(naturalness[index])))
                break
    return candidates


def build_substitution(state: EditState, word_index: int, word: str) -> SpanEdit | None:
    """Return the edit that writes `word` with matching case and article, if it is allowed."""
    is_number = word[0].isdecimal()
    start, end = (
        state.encoding.spans[word_index] if is_number else expand_to_amount(state, word_index)
    )
    old = state.text[start:end]
    new = match_case(word, old if old != "I" or is_sentence_start(state.text, start) else "")
    edit = SpanEdit(start, end, old, new.replace("'", "’") if "’" in old else new)
    if word.casefold() == old.casefold() or not state.allows(edit):
        return None
    # "a" is also a preposition in other languages, where "an" is unknown to the model.
    corrected = correct_article(state.text, edit)
    if corrected is edit or not state.model.is_in_vocabulary("an"):
        return edit
    return corrected if state.allows(corrected) else edit


def build_deletion(state: EditState, word_index: int) -> SpanEdit:
    """Return the edit that deletes a word, or the whole amount it is part of, and one space."""
    text, (start, end) = state.text, expand_to_amount(state, word_index)
    before, after, new = text[start - 1 : start], text[end : end + 1], ""
    if after == " " and (before in " \n([“¿¡>" or (before == '"' and text[start].isalnum())):
        end += 1
        if (
            text[start].isupper()
            and text[end : end + 1].islower()
            and is_sentence_start(text, start)
        ):
            end, new = end + 1, text[end].upper()
    elif before == " " and not after.isalnum():
        start -= 1
    elif (before + after).isascii() and before.isalnum() and after.isalnum():
        new = " "
    edit = SpanEdit(start, end, text[start:end], new)
    return correct_article(text, edit) if state.model.is_in_vocabulary("an") else edit


def expand_to_amount(state: EditState, word_index: int) -> Span:
    """Return a word's span, or that of the amount that contains it, such as "£1,000.50"."""
    start, end = state.encoding.spans[word_index]
    if state.text[start:end].isalpha():
        return start, end
    window = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    spans = (match.span() for match in _NUMBER.finditer(state.text, *window))
    return next((span for span in spans if span[0] <= start and end <= span[1]), (start, end))


def is_sentence_start(text: str, offset: int) -> bool:
    return bool(_SENTENCE_START.search(text[max(offset - _CONTEXT_CHARACTERS, 0) : offset]))


def is_name(state: EditState, word_index: int) -> bool:
    """Return whether a word is capitalized for a reason other than starting its sentence."""
    words = state.encoding.words
    word = words[word_index]
    if len(word) < 2 or not word[0].isupper() or word[1] in "'’":
        return False
    previous, following = words[word_index - 1 : word_index], words[word_index + 1 : word_index + 2]
    if word.isupper():  # emphasis, unless it is part of an uppercase phrase in a lowercase text
        is_phrase = any(other.isupper() and len(other) > 1 for other in previous + following)
        return is_phrase and any(map(str.islower, words[max(word_index - 6, 0) : word_index + 7]))
    if is_sentence_start(state.text, state.encoding.spans[word_index][0]):
        return word.lower() in select_language_resources(state).names or any(
            other.istitle() and len(other) > 1 and other[1] not in "'’" for other in following
        )
    return True
