"""Open a file of texts, in any supported format, as a stream of rows."""

import io
import logging
import os
import re
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO, TypedDict, Unpack

from steerlib.atomic import PathLike
from steerlib.io import columns, formulas
from steerlib.io.binary import read_parquet, read_workbook
from steerlib.io.delimited import read_delimited
from steerlib.io.json_files import read_json
from steerlib.io.paths import COMPRESSION_MODULES, INPUT_FORMATS, infer_input_format
from steerlib.io.rows import SAMPLE_SIZE, InputError, Row, Table, iterate_lines, to_cell
from steerlib.text.validation import validate_text

MAX_LABELLED_CHARACTERS = 1 << 30  # training holds all of its texts in memory
# What spreadsheets, R, pandas and SQL write for a missing value. Lowercase "none" is a class.
_MISSING_LABEL = re.compile(r"(?i:|#?n/?a|<na>|-?nan|null|\\n|[-?.]|#[a-z/0]+[!?])|None")

logger = logging.getLogger(__name__)


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `open_rows`."""

    column: str | int | None
    format: str | None
    encoding: str
    header: bool
    sheet: str | None


@dataclass
class Rows:
    """The rows of an open file. They can be iterated once."""

    name: str
    format: str
    column: str  # the text column
    table: Table
    file: BinaryIO  # before decompression
    encoding: str
    is_consumed: bool = False

    def __iter__(self) -> Iterator[Row]:
        if self.is_consumed:
            raise ValueError(
                f"the rows of {self.name} are already consumed or closed: call `open_rows` again"
            )
        self.is_consumed = True
        return self._iterate_rows()

    def is_blocked(self) -> bool:
        """Whether reading more may have to wait for a pipe or a terminal."""
        try:
            return not self.file.seekable() and not select.select([self.file], [], [], 0)[0]
        except OSError:  # Windows can poll sockets only
            return True

    def _iterate_rows(self) -> Iterator[Row]:
        is_escaped = self.format in ("csv", "tsv") and formulas.is_escaped(self.table.columns)
        with _convert_errors(self.name, self.format, self.encoding):
            for row in self.table.rows:
                fields = formulas.unescape_fields(row.fields) if is_escaped else row.fields
                try:
                    text = "" if row.error else self._get_text(fields or {self.column: row.text})
                except ValueError as error:
                    yield Row(row.location, fields, error=str(error))
                else:
                    yield Row(row.location, fields, text, row.error)

    def _get_text(self, fields: dict[str, Any]) -> str:
        value = columns.get_field(fields, self.column)
        # Exporters write the text "10" as a number.
        if isinstance(value, dict | list) or not (text := to_cell(value)).strip():
            raise ValueError(f"the text is missing from {self.column!r}")
        return validate_text(text)


@contextmanager
def open_rows(
    path: PathLike,
    *,
    column: str | int | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    header: bool = True,
    sheet: str | None = None,
) -> Iterator[Rows]:
    """Open a file of texts as a stream of rows.

    Args:
        path: A CSV, TSV, Excel, Parquet, JSON, JSON Lines or plain text file, optionally
            compressed as `.gz`, `.bz2` or `.xz`. "-" is standard input.
        column: The text column's name, or its number from 1. Required only if ambiguous.
        format: "csv", "tsv", "xlsx", "parquet", "json", "jsonl" or "lines". By default, the
            suffix determines it.
        encoding: The text encoding.
        header: False if the first row of a table is data.
        sheet: The name of a workbook's sheet. Required only if ambiguous.

    Returns:
        A context manager that gives the `Rows`. Each has a `text`, or else an `error`.

    Raises:
        ValueError: The file is malformed, or its header or text column is ambiguous.
        OSError: The file cannot be opened.

    Example:
        >>> with open_rows("data/sample_reviews.csv") as rows:
        ...     texts = [row.text for row in rows if not row.error]
    """
    name = "standard input" if path == "-" else os.fspath(path)
    column = None if column is None else str(column)
    is_inferred, format = not format, format or infer_input_format(path)
    with ExitStack() as stack:
        file: BinaryIO = sys.stdin.buffer if path == "-" else stack.enter_context(_open_file(path))
        module = COMPRESSION_MODULES.get(Path(path).suffix.lower())
        data = stack.enter_context(import_module(module).open(file)) if module else file
        stream = io.TextIOWrapper(data, encoding)
        stack.callback(stream.detach)  # closing it would close standard input
        with _convert_errors(name, format, encoding):
            if sheet is not None and format != "xlsx":
                raise InputError(f"`sheet` applies to xlsx, not to {format}")
            match format:
                case "csv" | "tsv":
                    table = read_delimited(stream, column, header, is_tsv=format == "tsv")
                case "json" | "jsonl":
                    table = read_json(stream, column, is_jsonl=format == "jsonl")
                case "xlsx":
                    table = read_workbook(data, column, header, sheet)
                case "parquet":
                    table = read_parquet(data, encoding)
                case "lines":
                    table = _read_lines(stream, column, is_inferred)
                case _:
                    raise InputError(
                        f"cannot read {format!r}: the suffix or `format` must be one of "
                        + ", ".join(INPUT_FORMATS)
                    )
            column = "text" if format == "lines" else _select_column(table, column)
        if table.title:
            logger.warning("%s: skipped the title %s", name, columns.format_names(table.title))
        if format != "lines":
            location = f" in {table.sheet}" if table.sheet else ""
            logger.info("%s: reading texts from the column %r%s", name, column, location)
        rows = Rows(name, format, column, table, file, encoding)
        stack.callback(setattr, rows, "is_consumed", True)
        yield rows


def read_labelled(
    path: PathLike, *, label_column: str | int | None = None, **options: Unpack[ReadOptions]
) -> tuple[list[str], list[str]]:
    """Read the texts of a file and their labels, for `train`.

    Args:
        path: A file that `open_rows` reads.
        label_column: The label column's name, or its number from 1. Required only if ambiguous.
        **options: The keyword arguments of `open_rows`.

    Returns:
        The texts and the labels.

    Raises:
        ValueError: A row is malformed or lacks its text or label, or the file is over 1 GiB.

    Example:
        >>> texts, labels = read_labelled("data/sample_reviews.csv")
    """
    texts, labels, character_count = [], [], 0
    with open_rows(path, **options) as rows:
        requested = None if label_column is None else str(label_column)
        column = columns.select_label_column(rows.table.columns, rows.column, requested)
        file_size = status.st_size if (status := get_file_status(rows.file)) else 0
        for row in rows:
            character_count += len(row.text)
            if max(file_size, character_count) > MAX_LABELLED_CHARACTERS:
                raise InputError(f"{rows.name} is over the limit of 1 GiB for training")
            if row.error:
                raise InputError(f"{rows.name}, {row.location}: {row.error:.300}")
            value = columns.get_field(row.fields, column)
            label = "" if value is None or isinstance(value, dict | list) else str(value)
            if _MISSING_LABEL.fullmatch(label.strip()):
                raise InputError(
                    f"{rows.name}, {row.location}: the label is missing from {column!r}, which "
                    f"holds {value!r:.40}; remove the row, or rename the class if it is one"
                )
            texts.append(row.text)
            labels.append(label)
    logger.info(
        "%s: read %d rows and skipped %d, with labels from the column %r",
        *(rows.name, len(texts), rows.table.skipped_count, column),
    )
    return texts, labels


def get_file_status(stream: Any) -> os.stat_result | None:
    """Return the status of the file behind `stream`, if it is a regular file."""
    try:
        status = os.fstat(stream.fileno())
    except (AttributeError, OSError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _open_file(path: PathLike) -> BinaryIO:
    return Path(path).expanduser().open("rb")


@contextmanager
def _convert_errors(name: str, format: str, encoding: str) -> Iterator[None]:
    """Raise whatever a parser or a decompressor raises as an `InputError` that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except UnicodeError as error:
        context = ""
        if isinstance(error, UnicodeDecodeError):
            context = f" at {error.object[max(error.start - 20, 0) : error.end + 10]!r}"
        raise InputError(
            f"{name}: not {encoding.upper()} text{context}: name its encoding with `encoding` "
            "(Windows often saves cp1252 or utf-16)"
        ) from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # these libraries share no base class for malformed input
        raise InputError(f"{name}: cannot be read as {format}: {error!r}") from error


def _select_column(table: Table, requested: str | None) -> str:
    if requested is not None:
        return columns.find_column(table.columns, requested)
    if table.may_be_split:
        raise InputError(
            "a space follows each delimiter, so each line could be one text: "
            'pass `format="lines"`, or choose a column with `column`'
        )
    sample = list(islice(table.rows, SAMPLE_SIZE))
    table.rows = chain(sample, table.rows)
    return columns.select_text_column(table.columns, [r.fields for r in sample if not r.error])


def _read_lines(stream: TextIO, column: str | None, is_inferred: bool) -> Table:
    if column is not None:
        raise InputError("plain lines have no columns: name the input's format with `format`")
    lines = iterate_lines(stream)
    head = list(islice(lines, 1))
    first = head[0][1].strip() if head else ""
    cells = re.split(r"[,;\t|](?! )", first)
    is_table = len(cells) > 1 and any(columns.matches_name(c, columns.TEXT_NAMES) for c in cells)
    if is_inferred and (is_table or re.match(r'[\[{]\s*(?:["{]|$)', first)):
        raise InputError("this looks like a table or JSON: name its format with `format`")
    table = Table([])

    def iterate_rows() -> Iterator[Row]:
        for number, line in chain(head, lines):
            if line.strip():
                yield Row(f"line {number}", {}, line.removesuffix("\n"))
            else:
                table.skipped_count += 1

    table.rows = iterate_rows()
    return table
