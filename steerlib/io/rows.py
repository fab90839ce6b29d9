"""The rows that every parser produces."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TextIO

MAX_ROW_CHARACTERS = 8_000_000  # the longest text, escaped, and the other columns
SAMPLE_SIZE = 200  # rows that determine the delimiter, the header and the text column


class InputError(ValueError):
    """The input is malformed or ambiguous."""


@dataclass(frozen=True)
class Row:
    """One record of a file. If it has no usable `text`, `error` gives the cause."""

    location: str  # such as "line 3"
    fields: dict[str, Any]  # every column, including the text column
    text: str = ""
    error: str | None = None


@dataclass
class Table:
    """A parsed file. Its parser increments `skipped_count` as `rows` is consumed."""

    columns: list[str]
    rows: Iterator[Row] = field(default_factory=lambda: iter(()))
    title: list[str] = field(default_factory=list)  # the rows above the header
    skipped_count: int = 0  # empty rows, title rows and repeated headers
    sheet: str | None = None
    may_be_split: bool = False  # whether the delimiters could be punctuation within one text


def iterate_lines(stream: TextIO, start: int = 1) -> Iterator[tuple[int, str]]:
    """Yield each line, with its line break, and its number."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_ROW_CHARACTERS + 1), ""), start):
        if len(line) > MAX_ROW_CHARACTERS:
            raise InputError(
                f"line {number:,} is over the limit of {MAX_ROW_CHARACTERS:,} characters"
            )
        if number == 1 and line.count("\0") > len(line) / 3:
            raise UnicodeError("the first line holds NUL bytes")  # UTF-16 can be valid UTF-8
        # Concatenated files have a byte-order mark on later lines too.
        yield number, line.removeprefix("\ufeff")


def to_json_value(value: Any) -> Any:
    """Convert a value to strict JSON: NaN to null, and other types, if inexact, to strings."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None if math.isnan(value) else str(value)
        case Decimal() if Decimal(repr(float(value))) == value:
            return float(value)
        case dict():
            return {str(key): to_json_value(item) for key, item in value.items()}
        case list() | tuple():
            return [to_json_value(item) for item in value]
        case _:
            return str(value)


def to_cell(value: Any) -> str:
    """Return a JSON value as the content of a table cell."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(to_json_value(value), ensure_ascii=False)
