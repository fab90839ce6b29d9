"""Split a text into words and punctuation, with character spans."""

import unicodedata
from functools import lru_cache

import regex

type Span = tuple[int, int]

# Chinese and Japanese are written without spaces, so each of their characters is one word.
_LETTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_LETTERS = rf"{_LETTER}[{_LETTER}\p{{M}}]*+"
_WORD = regex.compile(
    rf"""\s*+(?:<[bB][rR]\s*/?>\s*+)*+      # skipped: whitespace and line-break tags
    ( [A-Za-z]++(?=[ ,.])                   # fast path for the most common case
    | \d+(?:[.,]\d+)?/\d+(?![\p{{L}}\p{{M}}])   # a rating: 7.5/10
    | {_LETTERS}(?:['’‘`´]{_LETTERS})*+     # a word, with its apostrophes
    | [.…]++ | !++ | \?++ | -++ | \*++      # repeated punctuation
    | \p{{RI}}{{2}}[\p{{GCB=Extend}}\p{{GCB=ZWJ}}\p{{GCB=SpacingMark}}]*+  # flags; \X is quadratic
    | \X                                    # any other grapheme cluster
    | \Z )""",
    regex.VERBOSE | regex.VERSION1,
)
_ASCII_PUNCTUATION = str.maketrans("’‘`´“”–—", "''''\"\"--")
_REPEATED_PUNCTUATION = regex.compile(r"^([!?-])\1+$|^(\.\.\.)\.+$")
_MARKED_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*+")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")


def split_words(text: str) -> list[str]:
    """Return the words and punctuation of `text`, as typed."""
    return list(filter(None, _WORD.findall(text)))


def get_word_spans(text: str) -> list[Span]:
    """Return the character span of each item of `split_words(text)`."""
    return [match.span(1) for match in _WORD.finditer(text) if match[1]]


@lru_cache(maxsize=1 << 16)
def normalize_word(word: str) -> str:
    """Return the form in which a vocabulary lists `word`: NFKC, lowercase, ASCII punctuation."""
    normalized = unicodedata.normalize("NFKC", word.translate(_ASCII_PUNCTUATION)).lower()
    return _REPEATED_PUNCTUATION.sub(r"\1\2", normalized)


def get_normalized_words(text: str) -> list[str]:
    """Return `normalize_word` of each item of `split_words(text)`."""
    return list(map(normalize_word, split_words(text)))


def is_word(token: str) -> bool:
    """Return whether `token` contains a letter or a digit."""
    return token.isalnum() or _ALPHANUMERIC.search(token) is not None


def is_alphabetic(word: str) -> bool:
    """Return whether `word` consists of letters, their combining marks, and apostrophes."""
    letters = word.replace("'", "")
    return letters.isalpha() or (not letters.isascii() and bool(_MARKED_LETTERS.fullmatch(letters)))
