"""Render a `Survey` as terminal text, HTML and a record."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import zip_longest
from typing import Any

from wcwidth import wcswidth

from steerlib.analysis.result import FragileText, Survey
from steerlib.text.span_edits import SpanEdit
from steerlib.views import formatting, html, records, terminal
from steerlib.views.formatting import format_count, truncate_text

MAX_FRAGILE_TEXTS = 5
CONTEXT_LENGTH = 50  # characters on each side of an edit


@terminal.render.register
def _render_text(survey: Survey, use_color: bool = False) -> str:
    sections = []
    for title, header, rows in _iterate_tables(survey):
        widths = [max(map(wcswidth, column)) for column in zip(header, *rows, strict=True)]
        lines = [title]
        for row in (header, *rows) if rows else ():
            cells = zip(row, widths, strict=True)
            lines.append("".join(f"  {c}{terminal.get_padding(c, w)}" for c, w in cells).rstrip())
        sections.append("\n".join(lines))
    if survey.steered:
        lines = [_format_fragile_title(survey)]
        for fragile in survey.fragile[:MAX_FRAGILE_TEXTS]:
            text, edit = _extract_excerpt(fragile)
            excerpt = f"{text[: edit.start]}[{edit.old} → {edit.new}]{text[edit.end :]}"
            lines.append(f"  {_format_caption(fragile)}")
            lines.append(f"    {truncate_text(excerpt, 4 * CONTEXT_LENGTH)}")
        sections.append("\n".join(lines))
    return "\n\n".join(sections)


@html.render.register
def _render_html(survey: Survey) -> str:
    fragments = []
    for title, header, rows in _iterate_tables(survey):
        fragments.append(f"<p><b>{html.escape(title)}</b></p>")
        fragments.append(html.table(header, rows) if rows else "")
    if survey.steered:
        fragments.append(f"<p><b>{_format_fragile_title(survey)}</b></p>")
    for fragile in survey.fragile[:MAX_FRAGILE_TEXTS]:
        text, edit = _extract_excerpt(fragile)
        fragments.append(html.render_caption(html.escape(_format_caption(fragile))))
        fragments.append(html.render_diff(text, [edit]))
    return html.render_block(*fragments)


@records.to_record.register
def _convert_survey(survey: Survey) -> dict[str, Any]:
    return {field.name: getattr(survey, field.name) for field in fields(survey)} | {
        "words": {label: [w._asdict() for w in words] for label, words in survey.words.items()},
        "swaps": [swap._asdict() for swap in survey.swaps],
        "fragile": [
            {"row": row, "steering": records.to_record(result)} for row, result in survey.fragile
        ],
    }


def format_words_title(survey: Survey) -> str:
    """Return the title of the table or chart of `survey.words`."""
    return f"Words that pull most, over {format_count(survey.texts, 'text')}"


def _iterate_tables(survey: Survey) -> Iterator[tuple[str, Sequence[str], Sequence[Sequence[str]]]]:
    """Yield the title, header and rows of each table."""
    columns = [
        [f"{truncate_text(w.word)} {w.pull:+.2f} ({format_count(w.texts, 'text')})" for w in words]
        for words in survey.words.values()
    ]
    header = [f"toward {formatting.truncate_label(label)}" for label in survey.words]
    yield format_words_title(survey), header, list(zip_longest(*columns, fillvalue=""))
    if survey.steered:
        yield (
            f"Swaps that flip the model: {survey.flipped:,} of {survey.steered:,} texts flipped",
            ["swap", "toward", "texts", "alone"],
            [
                [
                    formatting.format_edit(SpanEdit(0, len(old), old, new)),
                    truncate_text(target),
                    *map(str, counts),
                ]
                for old, new, target, *counts in survey.swaps
            ],
        )


def _format_fragile_title(survey: Survey) -> str:
    title = f"One edit flips {len(survey.fragile):,} of {format_count(survey.steered, 'text')}"
    is_truncated = len(survey.fragile) > MAX_FRAGILE_TEXTS
    return title + f"; the {MAX_FRAGILE_TEXTS} most confidently classified" * is_truncated


def _format_caption(fragile: FragileText) -> str:
    return f"row {fragile.row}: {formatting.format_progress(fragile.steering)}"


def _extract_excerpt(fragile: FragileText) -> tuple[str, SpanEdit]:
    """Return the text around the only edit, and that edit with its span in the excerpt."""
    text, edit = fragile.steering.original, fragile.steering.edits[0]
    start, end = max(edit.start - CONTEXT_LENGTH, 0), edit.end + CONTEXT_LENGTH
    prefix = "…" * (start > 0) + text[start : edit.start]
    excerpt = prefix + text[edit.start : end] + "…" * (end < len(text))
    return excerpt, SpanEdit(len(prefix), len(prefix) + len(edit.old), edit.old, edit.new)
