"""Reversibly escape the CSV cells that a spreadsheet would evaluate as formulas."""

import re
from collections.abc import Collection

_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def is_escaped(columns: Collection[str]) -> bool:
    """Whether `run_batch` wrote a table. In any other, a leading apostrophe is text."""
    return {"text", "target", "probability", "method"} <= set(columns)


def unescape_fields(fields: dict[str, str]) -> dict[str, str]:
    return {
        name: text[1:] if text.startswith("'") and escape_cell(text[1:]) == text else text
        for name, text in fields.items()
    }
