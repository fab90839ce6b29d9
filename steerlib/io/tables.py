"""The rules that find a table's header, shared by CSV, TSV and Excel."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

from steerlib.io.columns import (
    METADATA_NAMES,
    MIN_SENTENCE_WORDS,
    TEXT_NAMES,
    count_words,
    format_names,
    make_unique_name,
    matches_name,
    normalize_name,
)
from steerlib.io.rows import SAMPLE_SIZE, InputError, Row, Table

MAX_TITLE_ROWS = 20
_NUMERIC = re.compile(r"[\W_]*\d[\W\d]*")  # a number, a date or a time
_PLURAL_PHRASE = re.compile(r"\w+ \w+s", re.IGNORECASE)


class Record(NamedTuple):
    number: int  # of its first line, or of its spreadsheet row
    cells: list[str]
    source: str = ""  # its lines in a text file
    error: str | None = None

    @property
    def filled_count(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    def get_cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def build_table(records: Iterator[Record], column: str | None, header: bool, unit: str) -> Table:
    """Name the cells of `records`. `unit` is what their numbers count: "line" or "row"."""
    table = Table([])

    def skip_empty_records() -> Iterator[Record]:
        for record in records:
            if record.filled_count or record.error:
                yield record
            else:
                table.skipped_count += 1

    remaining = skip_empty_records()
    if not (body := list(islice(remaining, SAMPLE_SIZE))):
        raise InputError("the input is empty")
    names: list[str] = []
    if header:
        index = _find_header(body, column, unit)
        table.title = [" ".join(" ".join(record.cells).split()) for record in body[:index]]
        table.skipped_count += index
        names, body = [cell.strip() for cell in body[index].cells], body[index + 1 :]

    # A spreadsheet row has no source line, and omits its trailing empty cells.
    widths = [len(record.cells) for record in body] or [0]
    width = len(names) or mode(widths) if unit == "line" else max(len(names), *widths)
    indices: dict[str, int] = {}
    for index, name in enumerate([*names, *[""] * (width - len(names))]):
        if name or not header or any(record.get_cell(index).strip() for record in body):
            indices[make_unique_name(name or f"column_{index + 1}", indices)] = index
    table.columns = list(indices)
    used = set(indices.values())
    min_width, max_width = max(used, default=0) + 1, max(width, mode(widths))

    def iterate_rows() -> Iterator[Row]:
        for record in chain(body, remaining):
            if len(indices) > 1 and [cell.strip() for cell in record.cells] == names:
                table.skipped_count += 1  # concatenated files repeat their header
                continue
            fields = {name: record.get_cell(index) for name, index in indices.items()}
            error, count = record.error, len(record.cells)
            if any(cell.strip() for i, cell in enumerate(record.cells) if i not in used) or (
                record.source and count > max_width
            ):
                error = error or f"more cells than the table's {len(used)} columns"
            elif record.source and count < min_width:
                error = error or f"fewer cells than the table's {len(used)} columns"
            if error and record.source:
                error += f"; check the quotes in {record.source.rstrip()!r}"
            elif error:
                error += f": {record.cells}"
            yield Row(f"{unit} {record.number}", fields, error=error)

    table.rows = iterate_rows()
    return table


def find_named_header(records: Sequence[Record], column: str | None) -> int | None:
    """Return the index of the widest early record that names `column` or a text column."""

    def is_named(index: int) -> bool:
        cells = records[index].cells
        if column and not column.isdecimal():
            return normalize_name(column) in map(normalize_name, cells)
        if not _count_names(cells, TEXT_NAMES) or _is_data(records, index):
            return False
        if records[index].filled_count == 1 and _PLURAL_PHRASE.fullmatch("".join(cells).strip()):
            return False  # a title, such as "Film reviews"
        # A sentence above sentences is data, even beside a label such as "feedback".
        below = records[index + 1 : index + 6]
        return _count_names(cells, METADATA_NAMES) > 0 or all(
            0 < max((len(one.get_cell(i).split()) for one in below), default=0) < MIN_SENTENCE_WORDS
            for i, cell in enumerate(cells)
            if count_words(cell) >= MIN_SENTENCE_WORDS
        )

    matches = filter(is_named, range(min(len(records), MAX_TITLE_ROWS + 1)))
    return max(matches, key=lambda index: records[index].filled_count, default=None)


def count_unspaced_cells(record: Record) -> int:
    """Count the cells, taking a delimiter before a space for punctuation."""
    return 1 + sum(not cell.startswith(" ") for cell in record.cells[1:])


def _find_header(records: Sequence[Record], column: str | None, unit: str) -> int:
    """Return the header's index. Raise if it, or a record above it, could be data."""
    width = mode(record.filled_count for record in reversed(records))
    index = find_named_header(records, column)
    if index is not None and 2 * len(records[index].cells) > width:
        cells = records[index].cells
        is_requested = column is not None and not column.isdecimal()
        if is_requested or _count_names(cells, TEXT_NAMES | METADATA_NAMES) > 1:
            return index
    else:
        # The first record that is wider than a title.
        index = next(i for i, one in enumerate(records) if one.filled_count >= min(width, 2))
        if not _is_unnamed_header(records, index, column):
            if column is not None and not column.isdecimal():
                names = format_names(records[index].cells)
                raise InputError(f"no column {column!r}: the file has {names}")
            raise _make_header_error(records[index], unit)
    if not all(_is_title(records, above, index) for above in range(index)):
        raise _make_header_error(records[0], unit)
    return index


def _make_header_error(record: Record, unit: str) -> InputError:
    return InputError(
        f"{unit} {record.number} ({format_names(record.cells)}) could be a header or data: "
        "pass the name of the text column as `column`, or else `header=False`"
    )


def _is_title(records: Sequence[Record], index: int, header_index: int) -> bool:
    """Whether a record is narrower than the header, or is alone above an empty row."""
    record, header = records[index], records[header_index]
    if min(record.filled_count, count_unspaced_cells(record)) < header.filled_count:
        return index < MAX_TITLE_ROWS
    if _count_names(record.cells, TEXT_NAMES) and record.filled_count == 1:
        return index == 0
    next_number = record.number + max(record.source.count("\n"), 1)
    return header_index == 1 and header.number > next_number and not _is_data(records, index)


def _is_unnamed_header(records: Sequence[Record], index: int, column: str | None) -> bool:
    """Whether a record that names no text column still differs in type from those below it."""
    cells, body = [cell.strip() for cell in records[index].cells], records[index + 1 :]
    if _is_data(records, index):
        return False
    if _count_names(cells, METADATA_NAMES):
        return True
    if not body or any(len(cell.split()) >= MIN_SENTENCE_WORDS for cell in cells):
        return False
    columns = [[one.get_cell(i) for one in body] for i, cell in enumerate(cells) if cell]
    if any(all(map(_NUMERIC.fullmatch, values)) for values in columns):
        return True
    return (
        all(" " not in cell for cell in cells)
        and sum(min(map(count_words, values)) >= MIN_SENTENCE_WORDS for values in columns) > 1
    )


def _is_data(records: Sequence[Record], index: int) -> bool:
    """Whether a cell of the record is numeric, or recurs in its column."""
    cells = [cell.strip().casefold() for cell in records[index].cells]
    below = ([cell.strip().casefold() for cell in one.cells] for one in records[index + 1 :])
    if _count_names(cells, TEXT_NAMES | METADATA_NAMES) > 1:
        return False
    return any(_NUMERIC.fullmatch(cell[:40]) for cell in cells) or any(
        cell and cell == other
        for row in below
        if row != cells
        for cell, other in zip(cells, row, strict=False)
    )


def _count_names(cells: Sequence[str], names: frozenset[str]) -> int:
    return sum(matches_name(cell, names) for cell in cells)
