"""Parse CSV and TSV with `csv`. A stray quote affects its own row only."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import mode
from typing import TextIO

from steerlib.io.rows import MAX_ROW_CHARACTERS, SAMPLE_SIZE, Table, iterate_lines
from steerlib.io.tables import Record, build_table, count_unspaced_cells, find_named_header

DELIMITERS = "\t;|,"  # ties go to the first, the least likely within a text
_SINGLE_COLUMN = "\x1f"  # a delimiter that texts do not contain
_ID = re.compile(r" ?[\w.:/-]{0,40}\d")

type Line = tuple[int, str]


def read_delimited(stream: TextIO, column: str | None, header: bool, is_tsv: bool) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines = iterate_lines(stream)
    sample = list(islice(lines, SAMPLE_SIZE))
    candidates = "\t" if is_tsv and any("\t" in line for _, line in sample) else DELIMITERS
    delimiter, is_padded = _detect_dialect(sample, candidates, column, header)
    records = _Parser(sample, delimiter, is_padded).parse_lines(chain(sample, lines))
    table = build_table(records, column, header, "line")
    table.may_be_split = is_padded and not header
    return table


def _detect_dialect(
    sample: Sequence[Line], candidates: str, column: str | None, header: bool
) -> tuple[str, bool]:
    """Return the delimiter, and whether a space follows it.

    A delimiter scores the share of rows that it splits equally. It scores more if it splits a
    named header, and less if it could be punctuation. With no score, there is one column.
    """
    best_score, best = 0.0, (_SINGLE_COLUMN, False)
    for delimiter in candidates:
        parser = _Parser(sample, delimiter, is_padded=False)
        if not (records := [one for one in parser.parse_lines(sample) if one.filled_count]):
            continue
        index = find_named_header(records, column) if header else None
        widths = [0 if one.error else len(one.cells) for one in records]
        unspaced = [0 if one.error else count_unspaced_cells(one) for one in records]
        if index is not None and widths[index] > 1:
            score = 0.5 + widths.count(widths[index]) / len(widths)
        elif (score := _get_modal_share(unspaced)) <= 0.5:
            score = 0.5 if index is None and _get_modal_share(widths) > 0.8 else 0
        if score > best_score:
            typical = records if index is None else [records[index]]
            is_padded = mode(len(one.cells) > 1 == count_unspaced_cells(one) for one in typical)
            best_score, best = score, (delimiter, is_padded and delimiter != "\t")
    return best


def _get_modal_share(widths: Sequence[int]) -> float:
    """Return the share of records with the most common width above 1."""
    return max(Counter(width for width in widths if width > 1).values(), default=0) / len(widths)


class _Parser:
    def __init__(self, sample: Sequence[Line], delimiter: str, is_padded: bool):
        self.delimiter, self.is_padded = delimiter, is_padded
        # A comma before a space is punctuation, unless the table is padded.
        lookahead = "" if is_padded or delimiter == "\t" else "(?! )"
        self.separator = re.compile(re.escape(delimiter) + lookahead)
        rows = [self.separator.split(line.rstrip("\n")) for _, line in sample if line.strip()]
        self.value_counts = Counter(pair for cells in rows for pair in enumerate(cells))

    def parse_lines(self, lines: Iterable[Line]) -> Iterator[Record]:
        source, pending, consumed = iter(lines), list[Line](), list[Line]()

        def feed_lines() -> Iterator[str]:
            while line := pending.pop() if pending else next(source, None):
                consumed.append(line)
                yield line[1]

        reader = self._create_reader(feed_lines())
        while True:
            consumed.clear()
            try:
                cells = next(reader, None)
            except csv.Error:
                if len(consumed) > 1:
                    pending.append(consumed.pop())  # it may start a valid multi-line record
                yield from (self._parse_line(line, self.delimiter == "\t") for line in consumed)
                reader = self._create_reader(feed_lines())
                continue
            if cells is None:
                return
            if len(consumed) > 1 and (rows := self._split_as_rows(consumed, len(cells))):
                # Two stray quotes may have merged several rows. Unquoted TSV is common, so there
                # a column of labels or numbers proves it; in any other case it is ambiguous.
                evidence = [self.delimiter == "\t", self._has_regular_column(rows)]
                if any(evidence):
                    yield from (self._parse_line(line, all(evidence)) for line in consumed)
                    continue
            yield self._make_record(consumed[0][0], cells, "".join(text for _, text in consumed))

    def _create_reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.is_padded, strict=True
        )

    def _make_record(self, number: int, cells: list[str], source: str) -> Record:
        return Record(number, [cell.strip() for cell in cells] if self.is_padded else cells, source)

    def _parse_line(self, line: Line, allow_odd_quotes: bool) -> Record:
        """Parse one line whose quotes may be part of its text, as in `"Jaws" is great`."""
        number, text = line
        trimmed = re.sub(rf'" +(?={re.escape(self.delimiter)}|$)', '"', text)
        try:
            cells = next(self._create_reader([trimmed]))
        except csv.Error:
            cells = text.rstrip("\n").split(self.delimiter)
        record = self._make_record(number, cells, text)
        if text.count('"') % 2 and not allow_odd_quotes:
            return record._replace(error="an unmatched quote")
        return record

    def _split_as_rows(self, lines: Sequence[Line], width: int) -> list[list[str]]:
        """Return the lines that are complete rows if quotes are ignored, if most lines are."""
        rows = [self.separator.split(text.rstrip("\n")) for _, text in lines if text.strip()]
        complete = [cells for cells in rows if len(cells) == width]
        return complete if width > 1 and 2 * len(complete) > len(rows) else []

    def _has_regular_column(self, rows: Sequence[list[str]]) -> bool:
        """Whether most values of some column are numeric or recur in the sample."""
        return any(
            sum(
                '"' not in cell and bool(self.value_counts[i, cell] > 1 or _ID.fullmatch(cell))
                for cell in values
            )
            > len(values) / 2
            for i, values in enumerate(zip(*rows, strict=True))
        )
