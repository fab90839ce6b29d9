"""Format rows and their results as JSON Lines, CSV, TSV or an HTML report."""

import csv
import html as markup
import io
import json
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from steerlib.display import DisplayMixin
from steerlib.io.columns import make_unique_name
from steerlib.io.formulas import escape_cell
from steerlib.io.reading import Rows
from steerlib.io.rows import Row, to_cell, to_json_value
from steerlib.views import html

ERROR_KEY = "error"
# Valid in JSON, but a control code to a terminal or a line break to a reader.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def format_json(value: Any) -> str:
    """Return one line of strict JSON, with printable characters unescaped."""
    try:
        line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except ValueError:
        line = json.dumps(to_json_value(value), ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


class JsonLinesFormatter:
    """One object for each row. Subclasses lay out the same record differently."""

    def __init__(self, rows: Rows, result_keys: Sequence[str]):
        self.rows = rows
        self.keys = [*result_keys, ERROR_KEY]

    def format_header(self) -> str:
        return ""

    def format_row(self, row: Row, result: DisplayMixin | None) -> str:
        return format_json(self._build_record(row, result)) + "\n"

    def format_footer(self, summary: str) -> str:
        return ""

    def _build_record(self, row: Row, result: DisplayMixin | None) -> dict[str, Any]:
        fields = dict(zip(self._rename_columns(row.fields), row.fields.values(), strict=True))
        if result is None:
            return fields | {ERROR_KEY: f"{row.location}: {row.error}"}
        return fields | result.to_dict()

    def _rename_columns(self, names: Collection[str]) -> list[str]:
        """Prefix input columns that collide with result keys: `text` becomes `input_text`."""
        existing = [*self.rows.table.columns, *names]
        return [make_unique_name(f"input_{n}", existing) if n in self.keys else n for n in names]


class CsvFormatter(JsonLinesFormatter):
    delimiter = ","

    def __init__(self, rows: Rows, result_keys: Sequence[str]):
        super().__init__(rows, result_keys)
        self.header = [*self._rename_columns(rows.table.columns), *self.keys]
        # A JSON object after the sample may have keys that are not in the header.
        self.overflow = [make_unique_name("other", self.header)] * rows.format.startswith("json")

    def format_header(self) -> str:
        return self._format_cells(self.header + self.overflow)

    def format_row(self, row: Row, result: DisplayMixin | None) -> str:
        record = self._build_record(row, result)
        cells = [record.pop(name, None) for name in self.header]
        return self._format_cells(cells + [record or None] * len(self.overflow))

    def _format_cells(self, values: Iterable[Any]) -> str:
        line = io.StringIO()
        cells = (format_json(v) if isinstance(v, list | dict) else to_cell(v) for v in values)
        csv.writer(line, delimiter=self.delimiter).writerow(map(escape_cell, cells))
        return line.getvalue()


class TsvFormatter(CsvFormatter):
    delimiter = "\t"


class HtmlFormatter(JsonLinesFormatter):
    def format_header(self) -> str:
        name = html.escape(self.rows.name)
        return (
            '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width">\n'
            f"<title>steerlib: {markup.escape(self.rows.name)}</title>\n"
            "<style>:root{color-scheme:light dark}body{font-family:system-ui,sans-serif;"
            "max-width:62em;margin:2em auto;padding:0 1em;overflow-wrap:anywhere}"
            "section{border-top:1px solid #8885;padding:.8em 0;content-visibility:auto}</style>\n"
            f"<h1>{name}</h1>\n"
        )

    def format_row(self, row: Row, result: DisplayMixin | None) -> str:
        fields = [
            f"{name}: {to_cell(value)}"
            for name, value in row.fields.items()
            if name != self.rows.column or result is None
        ]
        caption = html.render_caption(html.escape(" · ".join([row.location, *fields])))
        error = f"<b>Error: {html.escape(str(row.error))}</b>"
        return f"<section>{caption}{error if result is None else html.render(result)}</section>\n"

    def format_footer(self, summary: str) -> str:
        return f"<footer>{html.escape(summary)}</footer></html>\n"


FORMATTERS: dict[str, type[JsonLinesFormatter]] = {
    "jsonl": JsonLinesFormatter,
    "csv": CsvFormatter,
    "tsv": TsvFormatter,
    "html": HtmlFormatter,
}
