"""Validate text arguments: one string, or an iterable of strings."""

from collections.abc import Iterable, Iterator, Mapping

MAX_CHARACTERS = 1_000_000


def validate_text(text: object, name: str = "the text") -> str:
    """Return `text` as a plain `str`. `name` identifies it in error messages.

    Raises:
        TypeError: `text` is not a string.
        ValueError: `text` has more than `MAX_CHARACTERS` characters.
    """
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a string, not {type(text).__name__} ({text!r:.40})")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"{name} has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}; "
            "split it into parts"
        )
    return str(text)


def to_text_list(texts: str | Iterable[str]) -> list[str]:
    """Return one text, or a list, array or Series of texts, as a validated list."""
    return list(iterate_texts(texts))


def iterate_texts(texts: str | Iterable[str]) -> Iterator[str]:
    """Like `to_text_list`, but lazily, so that a stream is never held in memory."""
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return iter([validate_text(texts)])
    # Iterating over a DataFrame or a mapping would yield its column names.
    if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1:
        raise TypeError(f"pass one column of texts, not a whole {type(texts).__name__}")
    return (validate_text(text, f"text {index}") for index, text in enumerate(texts))
