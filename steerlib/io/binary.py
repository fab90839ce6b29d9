"""Read Excel workbooks with openpyxl, and Parquet files with PyArrow."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from steerlib.io.columns import format_names
from steerlib.io.rows import SAMPLE_SIZE, InputError, Row, Table, to_cell, to_json_value
from steerlib.io.tables import Record, build_table, find_named_header


def read_workbook(file: BinaryIO, column: str | None, header: bool, sheet: str | None) -> Table:
    """Read `sheet`, or else the only sheet with content, or the only one with a text column."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl does not support
        values, formulas = (load_workbook(file, read_only=True, data_only=x) for x in (True, False))

    def iterate_records(name: str) -> Iterator[Record]:
        sheets = values[name], formulas[name]
        for worksheet in sheets:
            worksheet.reset_dimensions()  # a wrong stored size would truncate the rows
        for number, rows in enumerate(zip(*(one.values for one in sheets), strict=True), 1):
            yield Record(number, [_format_cell(*pair) for pair in zip(*rows, strict=True)])

    names = [worksheet.title for worksheet in values.worksheets]
    if sheet is None:
        samples = {
            name: list(islice((r for r in iterate_records(name) if r.filled_count), SAMPLE_SIZE))
            for name in names
        }
        named = [name for name in names if find_named_header(samples[name], column) is not None]
        candidates = named or [name for name in names if samples[name]] or names[:1]
        if len(candidates) > 1:
            raise InputError(f"choose one of the sheets {format_names(candidates)} with `sheet`")
        sheet = candidates[0]
    elif sheet not in names:
        raise InputError(f"`sheet` must be one of {format_names(names)}, not {sheet!r}")
    table = build_table(iterate_records(sheet), column, header, "row")
    table.sheet = f"sheet {sheet!r} of {len(names)}" if len(names) > 1 else None
    return table


def _format_cell(value: Any, formula: Any) -> str:
    # A text that starts like a formula is stored as one, with no value or with an error value.
    if value in (None, "#NAME?") and isinstance(formula, str):
        value = formula
    return to_cell(to_json_value(value)).replace("_x000D_", "").replace("\r\n", "\n")


def read_parquet(file: BinaryIO, encoding: str) -> Table:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)

    def iterate_rows() -> Iterator[Row]:
        batches = parquet.iter_batches(SAMPLE_SIZE)
        for number, record in enumerate((row for one in batches for row in one.to_pylist()), 1):
            # Some writers store strings as unannotated bytes.
            fields = {k: v.decode(encoding) if type(v) is bytes else v for k, v in record.items()}
            yield Row(f"row {number}", to_json_value(fields))

    return Table(list(parquet.schema_arrow.names), iterate_rows())
