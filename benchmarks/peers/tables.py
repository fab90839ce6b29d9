"""Tabulate each run against steerlib's on the same texts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.judges import SentimentJudge
from benchmarks.measures import (
    compute_word_edit_rate,
    format_estimate,
    format_proportion,
    format_table,
)
from benchmarks.peers.records import Request, Run
from steerlib.models.base import Classifier, DifferentiableClassifier, compute_log_odds


class Columns(NamedTuple):
    """A table's quality columns. `get_cells` takes a run and steerlib's on the same texts."""

    header: Sequence[str] = ()
    get_cells: Callable[[Run, Run], list[str]] = lambda run, reference: []


def create_edit_columns(
    model: Classifier, requests: Sequence[Request], judge: SentimentJudge | None
) -> Columns:
    """Return the flip rates, and the edit rate on the texts that both tools flip."""
    originals, targets = [text for text, _ in requests], np.array([t for _, t in requests])
    predictions: dict[str, int] = {}

    def get_flips(run: Run) -> np.ndarray:
        if texts := [text for text in run.outputs if text not in predictions]:
            predictions.update(zip(texts, model.probabilities(texts).argmax(axis=1), strict=True))
        return np.array([predictions[text] for text in run.outputs]) == targets[: len(run.outputs)]

    def get_cells(run: Run, other: Run) -> list[str]:
        count, flips = len(run.outputs), get_flips(run)
        rates = np.array(list(map(compute_word_edit_rate, originals[:count], run.outputs)))
        rates = rates[flips & get_flips(other)]
        cells = [
            format_proportion(flips),
            format_estimate(rates, np.mean, ".2%") if len(rates) else "",
        ]
        if judge:
            is_correct = (judge(originals[:count]) > 0.5) != targets[:count]
            cells.append(
                format_proportion(((judge(run.outputs) > 0.5) == targets[:count])[is_correct])
            )
        return cells

    return Columns(["flips", "words changed", *["judge flips"] * bool(judge)], get_cells)


def create_completeness_columns(
    model: DifferentiableClassifier, requests: Sequence[Request]
) -> Columns:
    """Return the distance of the attributions' sum from the change in log-odds along the path."""
    changes = []
    for text, target in requests:
        encoding = model.encode(text)
        ends = np.tile(model.embeddings[encoding.token_ids], (2, 1, 1))
        ends[0, slice(None) if encoding.word_indices is None else encoding.word_indices >= 0] = 0
        logits, _ = model.compute_gradients_from_embeddings(encoding, ends, target)
        changes.append(float(np.diff(compute_log_odds(logits, target))[0]))

    def get_cells(run: Run, _: Run) -> list[str]:
        if None in run.outputs:  # it does not report log-odds
            return ["", ""]
        errors = abs(np.array(run.outputs) - changes[: len(run.outputs)])
        return [format_estimate(errors, statistic, ".3f") for statistic in (np.mean, np.median)]

    return Columns(["mean completeness error", "median"], get_cells)


def format_comparison(runs: Sequence[Run], columns: Columns) -> str:
    """Format `runs` as a table. The first is steerlib's, the reference for the time ratios."""
    header = ["tool", "texts", "median ms", "× steerlib's time", *columns.header]

    def format_row(run: Run, other: Run, reference: Run) -> list[str]:
        ms = format_estimate(1000 * np.array(run.seconds), np.median, ",.1f")
        ratio = np.median(run.seconds) / np.median(reference.seconds)
        return [
            run.title,
            str(len(run.seconds)),
            ms,
            f"{ratio:,.2f}",
            *columns.get_cells(run, other),
        ]

    rows = []
    for run in runs:
        if run.error:
            message = " ".join(run.error.replace("|", "/").split())
            rows.append([run.title, "0", f"stopped: {message}", *[""] * (len(header) - 3)])
            continue
        count = min(len(run.seconds), len(runs[0].seconds))
        peer, reference = _truncate_run(run, count), _truncate_run(runs[0], count)
        rows.append(format_row(peer, reference, reference))
        if run is not runs[0] and (columns.header or count < len(runs[0].seconds)):
            reference.title = "↳ steerlib, on the same texts"
            rows.append(format_row(reference, peer, reference))
    return format_table(header, rows)


def _truncate_run(run: Run, count: int) -> Run:
    return replace(run, seconds=run.seconds[:count], outputs=run.outputs[:count])
