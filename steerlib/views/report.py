"""Render a `Report` as terminal text, HTML and a record."""

from typing import Any

from steerlib.models.report import Report
from steerlib.views import html, records, terminal
from steerlib.views.formatting import format_count, truncate_text

_HEADER = ("class", "precision", "recall", "F1", "texts")


@terminal.render.register
def _render_text(report: Report, use_color: bool = False) -> str:
    rows = [_HEADER, *_format_rows(report)]
    width = max(len(row[0]) for row in rows)
    table = [name.ljust(width) + "".join(f"{cell:>11}" for cell in cells) for name, *cells in rows]
    return "\n".join([*_format_summary(report), "", *table])


@html.render.register
def _render_html(report: Report) -> str:
    summary = html.render_caption(" ".join(_format_summary(report)))
    return html.render_block(summary, html.table(_HEADER, _format_rows(report)))


@records.to_record.register
def _convert_report(report: Report) -> dict[str, Any]:
    return {
        "texts": report.texts,
        "accuracy": report.accuracy,
        "interval": list(report.interval),
        "baseline": report.baseline,
        "classes": [metrics._asdict() for metrics in report.classes],
        "confusion": list(map(list, report.confusion)),
    }


def _format_summary(report: Report) -> list[str]:
    low, high = report.interval
    return [
        f"Accuracy {report.accuracy:.1%} on {format_count(report.texts, 'held-out text')} "
        f"(95% interval {low:.1%} to {high:.1%}).",
        f"Always giving the commonest class would score {report.baseline:.1%}.",
    ]


def _format_rows(report: Report) -> list[tuple[str, ...]]:
    return [
        (truncate_text(label, 30), *(f"{metric:.1%}" for metric in metrics), f"{text_count:,}")
        for label, *metrics, text_count in report.classes
    ]
