"""Read JSON Lines, a JSON array, or an object that wraps an array, with `json`."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TextIO

from steerlib.io.columns import TEXT_NAMES, format_names, matches_name, normalize_name
from steerlib.io.rows import (
    MAX_ROW_CHARACTERS,
    SAMPLE_SIZE,
    InputError,
    Row,
    Table,
    iterate_lines,
    to_json_value,
)

MAX_OBJECT_CHARACTERS = 100_000_000  # a wrapping object is parsed whole; the other layouts stream
_DECODER = json.JSONDecoder(parse_float=Decimal)
_WHITESPACE = re.compile(r"\s*")
_ITEM_END = re.compile(r"\s*(?:,|(?=\]))")
_ARRAY_END = re.compile(r"\s*\]")


def read_json(stream: TextIO, column: str | None, is_jsonl: bool) -> Table:
    """Read any of the layouts under either suffix, since exporters confuse the two."""
    table = Table([])
    number, first = 0, ""
    while not first.strip():
        if not (first := stream.readline(4096)):
            raise InputError("the input is empty")
        number, first = number + 1, first.removeprefix("\ufeff")
    if first.lstrip().startswith("["):
        rows = _number_items(_iterate_array(first.lstrip()[1:], stream))
    else:
        if not first.endswith("\n"):
            first += stream.readline(MAX_OBJECT_CHARACTERS)
        lines = iterate_lines(stream, number + 1)
        head = [(number, first), *islice(lines, SAMPLE_SIZE)]
        if any(text.strip() for _, text in head[1:]) and (
            (is_jsonl and first.strip() != "{") or not _parse_line(number, first).error
        ):
            rows = _iterate_json_lines(chain(head, lines), table)
        else:
            document = "".join(text for _, text in head) + stream.read(MAX_OBJECT_CHARACTERS)
            rows = _number_items(_unwrap_document(document, is_jsonl))

    sample = list(islice(rows, SAMPLE_SIZE))
    keys = list(dict.fromkeys(key for row in sample for key in row.fields))
    # `Review` and `review` are one column, unless an object has both.
    if all(len(set(map(normalize_name, row.fields))) == len(row.fields) for row in sample):
        spellings = {normalize_name(key): key for key in reversed(keys)}
        keys = [key for key in keys if spellings[normalize_name(key)] == key]
    table.columns, table.rows = keys or [column or "text"], chain(sample, rows)
    return table


def _iterate_json_lines(lines: Iterable[tuple[int, str]], table: Table) -> Iterator[Row]:
    for number, text in lines:
        if text.strip():
            yield _parse_line(number, text)
        else:
            table.skipped_count += 1


def _parse_line(number: int, text: str) -> Row:
    try:
        return _make_row(f"line {number}", _DECODER.decode(text))
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        return Row(f"line {number}", {}, error=f"invalid JSON ({cause}): {text.rstrip()!r}")


def _number_items(values: Iterable[Any]) -> Iterator[Row]:
    return (_make_row(f"item {number}", value) for number, value in enumerate(values, 1))


def _make_row(location: str, value: Any) -> Row:
    value = to_json_value(value)
    if isinstance(value, dict):
        return Row(location, value)
    if isinstance(value, str):
        return Row(location, {}, value)
    return Row(location, {}, error=f"expected an object or a string, not {json.dumps(value)}")


def _iterate_array(buffer: str, stream: TextIO) -> Iterator[Any]:
    """Decode one item at a time. `buffer` starts after the opening bracket."""
    position, number = 0, 1
    while not (end := _ARRAY_END.match(buffer, position)):
        try:
            start = _WHITESPACE.match(buffer, position).end()  # type: ignore[union-attr]
            value, stop = _DECODER.raw_decode(buffer, start)
            if not (separator := _ITEM_END.match(buffer, stop)):
                raise json.JSONDecodeError("Expecting ',' or ']'", buffer, stop)
        except json.JSONDecodeError as error:
            buffer, position = buffer[position:], 0
            if len(buffer) > MAX_ROW_CHARACTERS or not (more := stream.read(len(buffer) + 4096)):
                raise InputError(
                    f"item {number} is too long or invalid JSON ({error.msg}): {buffer[:80]!r}"
                ) from error
            buffer += more
        else:
            position, number = separator.end(), number + 1
            yield value
    if buffer[end.end() :].strip() or any(line.strip() for _, line in iterate_lines(stream)):
        raise InputError("invalid JSON: there is more content after the array")


def _unwrap_document(document: str, is_jsonl: bool) -> list[Any]:
    """Return the rows of a single JSON value: its columns, its only array, or itself."""
    if len(document) >= MAX_OBJECT_CHARACTERS:
        raise InputError(
            f"a JSON object has a limit of {MAX_OBJECT_CHARACTERS:,} characters: "
            "save its rows as an array or as JSON Lines"
        )
    try:
        root = _DECODER.decode(document)
    except json.JSONDecodeError as error:
        raise InputError(f"invalid JSON: {error}") from error
    if not isinstance(root, dict):
        return [root]
    texts = [value for key, value in root.items() if matches_name(key, TEXT_NAMES)]
    has_text = any(isinstance(value, str) for value in texts)
    if has_text and is_jsonl:
        return [root]
    arrays = dict(_find_arrays(root))
    tables = {key: items for key, items in arrays.items() if dict in map(type, items)}
    if texts and not tables and all(isinstance(value, list | dict) for value in root.values()):
        # One list or mapping for each column, as pandas writes by default.
        columns = {k: dict(enumerate(v)) if isinstance(v, list) else v for k, v in root.items()}
        indices = dict.fromkeys(index for values in columns.values() for index in values)
        return [{key: values.get(index) for key, values in columns.items()} for index in indices]
    candidates = tables or ({} if has_text else arrays)
    if len(candidates) > 1:
        raise InputError(
            f"the rows could be in any of the arrays {format_names(list(candidates))}: "
            "save one of them as a file"
        )
    return next(iter(candidates.values()), [root])


def _find_arrays(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, item in value.items():
        if isinstance(item, list):
            yield prefix + key, item
        elif isinstance(item, dict):
            yield from _find_arrays(item, f"{prefix}{key}.")
