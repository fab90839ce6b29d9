"""The commands and their options."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from steerlib import __version__
from steerlib.attribution.registry import METHODS
from steerlib.cli.messages import format_error
from steerlib.editing.config import EditConfig, EditOptions
from steerlib.editing.registry import DEFAULT_EDITOR, EDITORS
from steerlib.io.paths import INPUT_FORMATS, OUTPUT_FORMATS, infer_output_format

READ_OPTIONS = ("column", "no_header", "input_format", "sheet")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    """Return the validated options. `handler` names the command's function."""
    parser = _Parser(
        prog="steerlib",
        description="See why a text classifier decides as it does, and edit a text until it "
        "says the opposite.",
    )
    parser.add_argument("--version", action="version", version=f"steerlib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    model = _add_model, _add_labels
    explain = _add_text, *model, _add_attribution, _add_batch
    steer = _add_text, *model, _add_editing, _add_batch
    for name, module, summary, groups in (
        ("explain", "texts", "score each word of a text", explain),
        ("steer", "texts", "edit a text toward a class", steer),
        (
            "train",
            "models",
            "train a model on IMDB or on your own file",
            (_add_data, _add_training),
        ),
        ("evaluate", "models", "measure a sentiment model on IMDB", (*model, _add_data)),
        ("studio", "models", "open the interactive studio in a browser", (_add_model,)),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(handler=f"steerlib.cli.{module}:run_{name}")
        for add_group in groups:
            add_group(command)
        if name != "studio":
            command.add_argument("--json", action="store_true", help="print the result as JSON")
    options = parser.parse_args(argv)
    try:
        if "text" in options:
            _validate_text_options(options)
    except ValueError as error:
        commands.choices[options.command].error(format_error(error, options))
    return options


def get_read_options(options: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `open_rows`."""
    return {
        "column": options.column,
        "format": options.input_format,
        "encoding": options.encoding,
        "header": not options.no_header,
        "sheet": options.sheet,
    }


def get_edit_options(options: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `steer` that were given, so that its defaults apply."""
    keep = [*(options.keep or ()), *map(tuple, options.keep_span or ())]
    return get_given_options(options, EditOptions.__annotations__) | {"keep": keep}


def get_given_options(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _validate_text_options(options: Namespace) -> None:
    if options.input is None:
        for name in get_given_options(
            options, (*READ_OPTIONS, "output", "output_format", "resume")
        ):
            raise ValueError(f"`{name}` needs --input (- for standard input)")
        if options.text is None and sys.stdin.isatty():
            raise ValueError("give a TEXT, pipe one in, or name a file with --input")
    elif options.text is not None:
        raise ValueError("give a TEXT or --input, not both")
    elif getattr(options, "alternatives", None) is not None:
        raise ValueError("--alternatives works on one TEXT, not on --input")
    elif options.json:
        format = options.output_format or infer_output_format(options.output or "-")
        if format in OUTPUT_FORMATS and format != "jsonl":
            raise ValueError(f"--json contradicts an output in {format}")
    if options.command == "steer":
        EditConfig(**get_edit_options(options))


def _validate_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"no encoding {name!r}; try cp1252 or utf-16") from None
    return name


def _add_text(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="?", metavar="TEXT", help="the text (default: all of standard input)")
    add("--colour", "--color", choices=("auto", "always", "never"), default="auto")


def _add_model(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        metavar="PATH",
        help="a saved, Keras or Hugging Face model, or a hub name (default: the shipped one)",
    )


def _add_labels(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--labels",
        type=lambda value: [name.strip() for name in value.split(",")],
        metavar="A,B",
        help="the classes of a .keras file, in the order of its outputs",
    )


def _add_attribution(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", metavar="CLASS", help="the class that a positive score pulls toward")
    add("--method", choices=METHODS, help="how to score (default: depends on the model)")


def _add_editing(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("controls").add_argument
    add("--target", metavar="CLASS", help="the class to reach (default: the runner-up)")
    add("--method", choices=EDITORS, help=f"the editor (default: {DEFAULT_EDITOR})")
    add(
        "--confidence",
        type=float,
        metavar="P",
        help="stop once the target is this likely; 0.5 asks for a neutral text",
    )
    add("--budget", type=int, metavar="N", help="the most edits to make")
    add("--keep", action="append", metavar="PHRASE", help="do not edit this; may be repeated")
    add(
        "--keep-span",
        action="append",
        nargs=2,
        type=int,
        metavar=("START", "END"),
        help="do not edit these characters of each text; may be repeated",
    )
    add(
        "--fluency",
        type=float,
        metavar="X",
        help="from 0, which only pushes the model, to 1, which favours good English",
    )
    add("--smallest", action="store_true", help="make as few edits as will flip the model")
    add("--guide", metavar="NAME", help="the editor's language model: a name or a directory")
    add("--alternatives", type=int, metavar="N", help="show up to N different edits of the text")


def _add_read_options(add: Callable[..., object]) -> None:
    add("--column", metavar="NAME", help="the column of the texts, by name or from 1")
    add("--no-header", action="store_true", default=None, help="the first row is data")
    add("--input-format", choices=INPUT_FORMATS, help="default: from the file's suffix")
    add("--sheet", metavar="NAME", help="the sheet of an Excel workbook")
    add(
        "--encoding",
        type=_validate_encoding,
        default="utf-8",
        metavar="NAME",
        help="default: utf-8",
    )


def _add_batch(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("many texts").add_argument
    add("--input", metavar="FILE", help="a table, JSON or plain lines; - is standard input")
    _add_read_options(add)
    add("--output", metavar="FILE", help="where the results go (default: standard output)")
    add("--output-format", choices=OUTPUT_FORMATS, help="default: from the suffix, or jsonl")
    add("--resume", action="store_true", default=None, help="continue an unfinished run")


def _add_data(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        metavar="PATH",
        help="the IMDB archive or its directory (default: $STEERLIB_DATA, or else download it)",
    )


def _add_training(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", required=True, metavar="PATH", help="where to save the model")
    add("--network", metavar="NAME", help="the architecture, such as recurrent")
    add("--seed", type=int, metavar="N", help="the random seed")
    add = parser.add_argument_group(
        "your own data", "--data may name a table or JSON file of texts and labels"
    ).add_argument
    _add_read_options(add)
    add("--label-column", metavar="NAME", help="the column of the labels, by name or from 1")
    add(
        "--vectors",
        metavar="SOURCE",
        help="shipped (the default), none, or a GloVe or word2vec file",
    )
