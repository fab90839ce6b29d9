"""The rules that select the text column and the label column."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from steerlib.io.rows import InputError

TEXT_NAMES = frozenset(
    "text review sentence comment content body message tweet document utterance feedback "
    "opinion".split()
)
LABEL_NAMES = frozenset("label sentiment class category target polarity intent topic".split())
METADATA_NAMES = LABEL_NAMES | frozenset(
    "id index date time timestamp name author user url rating score stars".split()
)
MIN_SENTENCE_WORDS = 3
# A name with a space is a column name only after one of these: "Great content" is a text.
_QUALIFIERS = (TEXT_NAMES | METADATA_NAMES) | frozenset(
    "customer product movie film full raw clean original input email post your".split()
)
_COUNT_PREFIXES = frozenset("n num number total has is".split())
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[^\W_]+")
# Each character of a script that is written without spaces counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u2e80-\u9fff]|[^\W\d_]\S*")


def normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def matches_name(name: str, names: frozenset[str]) -> bool:
    """Match `Review`, `reviews` and `reviewText`, but not `review_id` or `num_reviews`."""
    parts = [part.lower() for part in _NAME_PART.findall(name[:80])]
    if not 0 < len(parts) <= 2 or parts[0] in _COUNT_PREFIXES:
        return False
    if " " in name.strip() and parts[0] not in _QUALIFIERS:
        return False
    return parts[-1] in names or parts[-1].removesuffix("s") in names


def count_words(value: Any) -> int:
    return len(_WORD.findall(value[:400])) if isinstance(value, str) else 0


def get_field(fields: Mapping[str, Any], column: str) -> Any:
    """Return the value under `column`, or else under another capitalization of it."""
    if column in fields:
        return fields[column]
    name = normalize_name(column)
    return next((value for key, value in fields.items() if normalize_name(key) == name), None)


def select_text_column(columns: Sequence[str], sample: Sequence[Mapping[str, Any]]) -> str:
    """Select the column with a name from `TEXT_NAMES`, unless another has longer values.

    Without such a name, select the only column of sentences.
    """
    lengths = {
        name: sum(count_words(get_field(row, name)) for row in sample) / max(len(sample), 1)
        for name in columns
    }
    sentences = [name for name in columns if lengths[name] >= MIN_SENTENCE_WORDS]
    others = [name for name in columns if lengths[name] and not matches_name(name, METADATA_NAMES)]
    if named := [name for name in columns if matches_name(name, TEXT_NAMES)]:
        longest = max(lengths[name] for name in named)
        candidates = [name for name in named if name in sentences] or named
        # One word beats only a named column that is empty or numeric.
        candidates = candidates + [
            name
            for name in others
            if lengths[name] > longest and (lengths[name] >= 2 or not longest)
        ]
    else:
        phrases = [name for name in others if lengths[name] >= 2]
        candidates = sentences or phrases or others or list(columns)
    return require_single_column(candidates, "texts", "column")


def select_label_column(columns: Sequence[str], text_column: str, requested: str | None) -> str:
    others = [name for name in columns if name != text_column]
    if not others:
        raise InputError(f"there is no column of labels beside {text_column!r}")
    if requested is None:
        named = [name for name in others if matches_name(name, LABEL_NAMES)]
        return require_single_column(named or others, "labels", "label_column")
    if (column := find_column(columns, requested)) == text_column:
        raise InputError(f"`label_column` must differ from the text column, {text_column!r}")
    return column


def find_column(columns: Sequence[str], requested: str) -> str:
    """Resolve a column's name, in any capitalization, or its number from 1."""
    if requested in columns:
        return requested
    matches = [name for name in columns if normalize_name(name) == normalize_name(requested)]
    if len(matches) == 1:
        return matches[0]
    if requested.isdecimal() and 1 <= int(requested) <= len(columns):
        return columns[int(requested) - 1]
    raise InputError(f"no column {requested!r}: the file has {format_names(columns)}")


def require_single_column(candidates: Sequence[str], content: str, parameter: str) -> str:
    if len(candidates) != 1:
        raise InputError(
            f"the {content} could be in any of the columns {format_names(candidates)}: "
            f"choose one with `{parameter}`"
        )
    return candidates[0]


def make_unique_name(name: str, existing: Collection[str]) -> str:
    """Return `name`, with a numeric suffix if it is in `existing`."""
    candidates = (name if n == 1 else f"{name}_{n}" for n in range(1, len(existing) + 2))
    return next(candidate for candidate in candidates if candidate not in existing)


def format_names(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + ", …" * (len(names) > 12)
