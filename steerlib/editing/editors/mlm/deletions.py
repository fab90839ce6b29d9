"""Propose deletions of words, and of phrases whose removal leaves whole sentences."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence

import regex

from steerlib.arrays import Vector
from steerlib.editing.editors.mlm.candidates import Candidate, Check
from steerlib.editing.editors.mlm.config import MaskedSearchConfig
from steerlib.editing.editors.substitution.candidates import build_deletion
from steerlib.editing.state import EditState
from steerlib.text.sentences import find_sentence_spans
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span, is_word, split_words

_SYNTACTIC_WORD = regex.compile(r"(?![!*#])[\p{L}\p{P}]")
_PARENTHESIS = regex.compile(r" ?\([^()]*\)")
_LABEL = regex.compile(r"(?:\S+ ){0,3}?\S+?(?::| -+) +(?=\p{Lu})")  # such as "BEIJING (AP) - "
_SENTENCE_END = regex.compile(r"[.!?…。！？]*\Z", regex.REVERSE)
_TRUNCATION_POINT = regex.compile(r"(?<=[\w%)])(?:[,;:]| -+)? +(?=\S)")
_PAIRED_PUNCTUATION = tuple(zip("([“«¿¡", ")]”»?!", strict=True))


def count_words(text: str) -> int:
    """Return the number of words in `text`, without punctuation."""
    return sum(map(is_word, split_words(text)))


def propose_deletions(
    state: EditState,
    word_indices: Sequence[int],
    deletion_gains: Vector,
    max_deleted_words: int,
    config: MaskedSearchConfig,
) -> list[Candidate]:
    """Return the deletions of the words at `word_indices`, and of the phrases around them.

    Args:
        state: The current text.
        word_indices: The words to delete.
        deletion_gains: Shape (word_count,): the estimated gain of deleting each word.
        max_deleted_words: The limit for a phrase.
        config: The risks.
    """
    risks, text, candidates = config.risk, state.text, []
    for index in word_indices:
        is_syntactic = _SYNTACTIC_WORD.match(state.encoding.words[index])
        risk = risks.word_deletion if is_syntactic else risks.symbol_deletion
        edit = build_deletion(state, index)
        candidates.append(Candidate(edit, float(deletion_gains[index]), risk, Check.NEIGHBORS))

    starts = [start for start, _ in state.encoding.spans]
    for sentence in find_sentence_spans(text):
        if not any(sentence[0] <= starts[index] < sentence[1] for index in word_indices):
            continue
        for (start, end), check in _iterate_phrases(text, sentence, config.min_kept_words):
            phrase = text[start:end]
            if 0 < (count := count_words(phrase)) <= max_deleted_words and _is_balanced(phrase):
                risk = risks.truncation if check is Check.SENTENCE_END else risks.phrase_deletion
                risk += risks.deleted_words_weight * math.log(count)
                gain = deletion_gains[bisect_left(starts, start) : bisect_left(starts, end)].sum()
                edit = SpanEdit(start, end, phrase, "")
                candidates.append(Candidate(edit, float(gain), risk, check))
    return candidates


def _iterate_phrases(
    text: str, sentence: Span, min_kept_words: int
) -> Iterator[tuple[Span, Check]]:
    """Yield the spans of a sentence, its label, its parentheses and each of its endings."""
    start, end = sentence
    if text[end : end + 1] == " ":
        yield (start, end + 1), Check.NONE
    else:
        yield (start - (text[start - 1 : start] == " "), end), Check.NONE
    if label := _LABEL.match(text, start, end):
        yield label.span(), Check.NONE
    for match in _PARENTHESIS.finditer(text, start, end):
        yield match.span(), Check.NONE
    ending = _SENTENCE_END.search(text, start, end)
    stop = ending.start() if ending else end
    for match in _TRUNCATION_POINT.finditer(text, start, stop):
        if count_words(text[start : match.start()]) >= min_kept_words:
            yield (match.start(), stop), Check.SENTENCE_END


def _is_balanced(phrase: str) -> bool:
    """Return whether deleting `phrase` leaves no bracket or quotation mark without its pair."""
    return phrase.count('"') % 2 == 0 and all(
        phrase.count(opening) == phrase.count(closing)
        or (closing in "?!" and opening not in phrase)
        for opening, closing in _PAIRED_PUNCTUATION
    )
