"""The commands that read texts: `explain` and `steer`."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

import steerlib
from steerlib.cli.arguments import get_edit_options, get_read_options
from steerlib.cli.messages import print_message
from steerlib.cli.startup import load_model
from steerlib.display import DisplayMixin
from steerlib.io.batch import run_batch
from steerlib.io.output import check_output
from steerlib.io.paths import check_writable, resolve_output_format
from steerlib.io.reading import open_rows
from steerlib.io.writing import format_json
from steerlib.text.validation import MAX_CHARACTERS, validate_text
from steerlib.views import terminal

EXIT_ROW_ERRORS = 3
# Texts in one call. Editing is slower, so a smaller chunk limits what an interruption loses.
CHUNK_SIZES = {"explain": 256, "steer": 32}


def run_explain(options: Namespace) -> int:
    settings = {"target": options.target, "method": options.method}
    if options.input is not None:
        return _process_file(options, settings)
    text = _read_text(options)
    model = load_model(options.model, options.labels)
    return _print_results([steerlib.explain(model, text, **settings)], options)


def run_steer(options: Namespace) -> int:
    settings = {"target": options.target, **get_edit_options(options)}
    if options.input is not None:
        return _process_file(options, settings)
    text = _read_text(options)
    model = load_model(options.model, options.labels)
    if options.alternatives is not None:
        results = steerlib.alternatives(model, text, count=options.alternatives, **settings)
        return _print_results(results, options)
    return _print_results([steerlib.steer(model, text, **settings)], options)


def _read_text(options: Namespace) -> str:
    if options.text not in (None, "-"):
        return validate_text(options.text)
    stream = io.TextIOWrapper(sys.stdin.buffer, options.encoding, newline="")
    try:
        text = stream.read(MAX_CHARACTERS + 4)  # with room for a byte-order mark and a line break
    except UnicodeError as error:
        raise ValueError(
            f"standard input is not {options.encoding.upper()} text: "
            "name its encoding with --encoding"
        ) from error
    finally:
        stream.detach()
    text = text.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"standard input is over the limit of {MAX_CHARACTERS:,} characters for one text; "
            "--input - reads a text from each line"
        )
    return text


def _print_results(results: Sequence[DisplayMixin], options: Namespace) -> int:
    if options.json:
        print(*(format_json(result.to_dict()) for result in results), sep="\n")
        return 0
    has_color = sys.stdout.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
    use_color = options.colour == "always" or (options.colour == "auto" and has_color)
    print(*(terminal.render(result, use_color) for result in results), sep="\n\n")
    return 0


def _process_file(options: Namespace, settings: dict[str, Any]) -> int:
    output, resume = options.output or "-", bool(options.resume)
    format = resolve_output_format(output, "jsonl" if options.json else options.output_format)
    if output != "-":
        check_writable(output, inputs=[options.model])
    with open_rows(options.input, **get_read_options(options)) as rows:
        check_output(output, rows, resume)  # before the slow import of TensorFlow
        model = load_model(options.model, options.labels)
        work = partial(getattr(steerlib, options.command), model, **settings)
        chunk = CHUNK_SIZES[options.command]
        summary = run_batch(work, rows, output, format=format, chunk=chunk, resume=resume)
    for message in [*summary.first_errors, summary]:
        print_message(f"{rows.name}: {message}")
    return EXIT_ROW_ERRORS if summary.error_count else 0
