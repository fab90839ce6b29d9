"""Decide whether a text is mostly outside a model's vocabulary, as one in another language is."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from string import ascii_lowercase

from steerlib.text.protected_spans import find_protected_spans
from steerlib.text.tokenization import Span, is_alphabetic, normalize_word

MAX_UNKNOWN_SHARE = 0.5  # of letters, because languages share many short words
MIN_UNKNOWN_WORDS = 2  # in the script of the known words
TYPO_LENGTHS = range(6, 25)  # nearly every shorter string is one edit from some word
MAX_WORDS = 2000  # a longer text is sampled
_REPEATED_LETTER = re.compile(r"(.)\1{2,}")


def is_mostly_unknown(
    text: str, words: Iterable[tuple[Span, bool]], vocabulary: Container[str]
) -> bool:
    """Return whether unknown words hold most of the letters of `text`.

    Names, typos, numbers and protected spans occur in any language, so they are not counted.

    Args:
        text: The text.
        words: Each word's span, and whether the model knows it.
        vocabulary: The model's normalized words.
    """
    protected = {index for span in find_protected_spans(text) for index in range(*span)}
    counted = [
        (text[start:end], known)
        for (start, end), known in words
        if start not in protected and is_alphabetic(normalize_word(text[start:end]))
    ]
    counted = counted[:: len(counted) // MAX_WORDS + 1]
    known_scripts = {_get_script(word) for word, known in counted if known}
    known_letters = unknown_letters = unknown_count = 0
    for index, (word, known) in enumerate(counted):
        is_name = word[0].isupper() and not word.isupper()
        if known:
            known_letters += len(word) * (index == 0 or not is_name)
        elif _get_script(word) not in known_scripts:
            unknown_letters += len(word)
            unknown_count += MIN_UNKNOWN_WORDS
        elif not is_name and not any(v in vocabulary for v in _iterate_corrections(word.lower())):
            unknown_letters += len(word)
            unknown_count += 1
    is_majority = unknown_letters > MAX_UNKNOWN_SHARE * (known_letters + unknown_letters)
    return is_majority and unknown_count >= MIN_UNKNOWN_WORDS


def _get_script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _iterate_corrections(word: str) -> Iterator[str]:
    """Yield `word` without letter repetition ("sooo"), then the strings one edit from it."""
    yield from (_REPEATED_LETTER.sub(replacement, word) for replacement in (r"\1", r"\1\1"))
    if len(word) not in TYPO_LENGTHS or not word.isascii():
        return
    # The ending is left alone: cognates differ there, as "problema" and "problem" do.
    for index in range(len(word) - 1):
        head, tail = word[:index], word[index:]
        yield head + tail[1:]
        yield head + tail[1] + tail[0] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]
