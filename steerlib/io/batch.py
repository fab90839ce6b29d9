"""Run `explain` or `steer` over the rows of a file, one chunk at a time."""

import hashlib
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from tqdm.auto import tqdm

from steerlib.atomic import PathLike
from steerlib.display import DisplayMixin
from steerlib.io.output import Checkpoint, check_output, open_output
from steerlib.io.paths import resolve_output_format
from steerlib.io.reading import Rows, get_file_status
from steerlib.io.rows import InputError, Row
from steerlib.io.writing import FORMATTERS

CHUNK_CHARACTERS_PER_ROW = 4000  # a chunk of longer rows has fewer of them
MAX_REPORTED_ERRORS = 5

type BatchFunction = Callable[[list[str]], Sequence[DisplayMixin]]


@dataclass(frozen=True)
class BatchSummary:
    """What `run_batch` read and wrote. The counts include the rows of a resumed run."""

    column: str
    row_count: int  # rows written, with a result or with an error
    error_count: int
    skipped_count: int  # empty rows, title rows and repeated headers
    first_errors: list[str]

    def __str__(self) -> str:
        return (
            f"{self.row_count:,} row{'s' * (self.row_count != 1)} read from {self.column!r}, "
            f"{self.error_count:,} with errors; {self.skipped_count:,} skipped"
        )


def run_batch(
    work: BatchFunction,
    rows: Rows,
    output: PathLike = "-",
    *,
    format: str | None = None,
    chunk: int = 32,
    resume: bool = False,
    progress: bool = True,
) -> BatchSummary:
    """Write each row with its result, or with its error.

    Rows go to `OUTPUT.partial`, which replaces `output` when the run finishes. An existing
    `output` is kept if no row has a result.

    Args:
        work: A function from a list of texts to their results, such as `partial(steer, model)`.
        rows: The unconsumed result of `open_rows`.
        output: A path, or "-" for standard output.
        format: "jsonl", "csv", "tsv" or "html". By default, the suffix determines it.
        chunk: The most texts in one call of `work`. An interruption loses at most one chunk.
        resume: Continue an unfinished run, if there is one.
        progress: Show a progress bar on a terminal or in a notebook.

    Returns:
        The text column, and the counts of rows read, failed and skipped.

    Raises:
        ValueError: The input is malformed or consumed, `work` rejects its settings, or the
            unfinished run had another input, model or settings.
        FileExistsError: There is an unfinished run, and `resume` is false.

    Example:
        >>> with open_rows("data/sample_reviews.csv") as rows:
        ...     summary = run_batch(partial(explain, model), rows, "report.html")
    """
    if chunk < 1:
        raise ValueError(f"`chunk` must be at least 1, not {chunk}")
    format = resolve_output_format(output, format)
    check_output(output, rows, resume)
    remaining, digest = iter(rows), hashlib.sha256()
    settings = f"{_describe_function(work)} on {rows.column!r} to {format}"
    is_visible = progress and not (output == "-" and sys.stdout.isatty())
    with open_output(output) as destination, _create_progress_bar(rows, is_visible) as bar:
        state = destination.checkpoint
        if state.result_keys is not None:
            for row in islice(remaining, state.row_count):
                digest.update(_serialize_row(row))
            _check_resumable(state, work, settings, digest.hexdigest())
        for group in _iterate_chunks(remaining, chunk, rows.is_blocked):
            outcomes = _process_rows(work, group)
            first = next(((row, one) for row, one in outcomes if one is not None), None)
            state, is_first_chunk = replace(state), state.result_keys is None
            if state.result_keys is None:
                # Without a result, an empty text gives the keys, or raises for invalid settings.
                state.result_keys = list((first[1] if first else work([""])[0]).to_dict())
            if first and state.first_text is None:
                state.first_text, state.first_result = first[0].text, _identify_result(first[1])
            errors = [f"{row.location}: {row.error:.200}" for row, _ in outcomes if row.error]
            digest.update(b"".join(map(_serialize_row, group)))
            state.row_count += len(group)
            state.error_count += len(errors)
            state.first_errors = (state.first_errors + errors)[:MAX_REPORTED_ERRORS]
            state.settings, state.input_digest = settings, digest.hexdigest()

            formatter = FORMATTERS[format](rows, state.result_keys)
            header = formatter.format_header() if is_first_chunk else ""
            body = "".join(formatter.format_row(*outcome) for outcome in outcomes)
            destination.write_chunk(header + body, state)
            bar.set_description_str(f"{state.row_count:,} rows", refresh=False)
            bar.update(rows.file.tell() - bar.n if bar.total else 1)
        skipped_count = rows.table.skipped_count
        summary = BatchSummary(
            rows.column, state.row_count, state.error_count, skipped_count, state.first_errors
        )
        print(formatter.format_footer(str(summary)), end="", file=destination.file, flush=True)
    return summary


def _iterate_chunks(
    rows: Iterable[Row], size: int, is_blocked: Callable[[], bool]
) -> Iterator[list[Row]]:
    """Yield lists of up to `size` rows; the last may be empty. A slow pipe ends a list early."""
    group, character_count = [], 0
    try:
        for row in rows:
            group.append(row)
            character_count += len(row.text)
            is_full = len(group) >= size or character_count >= size * CHUNK_CHARACTERS_PER_ROW
            if is_full or is_blocked():
                yield group
                group, character_count = [], 0
    except InputError:
        yield group  # the rows before the malformed input are valid
        raise
    yield group


def _process_rows(work: BatchFunction, rows: list[Row]) -> list[tuple[Row, DisplayMixin | None]]:
    """Pair each row with its result. If `work` rejects the chunk, retry each row alone."""
    texts = [row.text for row in rows if not row.error]
    try:
        results = list(work(texts)) if texts else []
    except ValueError as error:
        if len(rows) == 1:
            return [(replace(rows[0], error=str(error) or repr(error)), None)]
        return [outcome for row in rows for outcome in _process_rows(work, [row])]
    if len(results) != len(texts):
        raise TypeError(f"`work` returned {len(results)} results for {len(texts)} texts")
    remaining = iter(results)
    return [(row, None if row.error else next(remaining)) for row in rows]


def _check_resumable(state: Checkpoint, work: BatchFunction, settings: str, digest: str) -> None:
    if settings != state.settings:
        raise ValueError(f"cannot resume: the unfinished run was {state.settings}, not {settings}")
    if digest != state.input_digest:
        raise ValueError(f"cannot resume: the first {state.row_count:,} input rows have changed")
    if state.first_text is not None:
        actual, expected = _identify_result(work([state.first_text])[0]), state.first_result
        is_close = math.isclose(actual["probability"], expected["probability"], rel_tol=1e-3)
        if not is_close or any(actual[key] != expected[key] for key in ("target", "method")):
            raise ValueError(
                f"cannot resume: the model or its settings differ; the first text gave {expected} "
                f"and now gives {actual}"
            )


def _identify_result(result: DisplayMixin) -> dict[str, Any]:
    """Return the values of a result that are the same in every run of one model."""
    record = result.to_dict()
    probability = record.get("original_probability", record.get("probability")) or 0.0
    return {key: record.get(key) for key in ("target", "method")} | {"probability": probability}


def _describe_function(work: BatchFunction) -> str:
    """Describe a `partial` by its name and literal keywords; other functions are opaque."""
    if not isinstance(work, partial):
        return "a function"
    keywords = [
        f"{name}={value!r}"
        for name, value in sorted(work.keywords.items())
        if isinstance(value, str | int | float | list | tuple)
    ]
    return f"{getattr(work.func, '__name__', 'a function')}({', '.join(keywords)})"


def _serialize_row(row: Row) -> bytes:
    return ascii((row.fields, row.text)).encode()


def _create_progress_bar(rows: Rows, is_visible: bool) -> Any:
    # Excel and Parquet files are not read sequentially, so their position gives no percentage.
    status = None if rows.format in ("xlsx", "parquet") else get_file_status(rows.file)
    return tqdm(
        total=status.st_size if status else None,
        bar_format="{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
        if status
        else "{desc} [{elapsed}]",
        disable=None if is_visible else True,
        leave=False,
    )
