"""Messages on standard error, with the library's parameters translated to flags."""

import logging
import re
import sys
from argparse import Namespace

from steerlib.io.rows import InputError

_PARAMETER = re.compile(r"""`(\w+)(?:=["']?([\w.-]+)["']?)?`""")


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage())


def print_message(message: str) -> None:
    """Print one line, with control characters escaped."""
    line = " ".join(message.splitlines())
    print(
        "steerlib:", "".join(c if c.isprintable() else repr(c)[1:-1] for c in line), file=sys.stderr
    )


def format_error(error: BaseException, options: Namespace) -> str:
    """Return the message and notes of `error`, with `header=False` as `--no-header` and so on."""
    message = "interrupted" if isinstance(error, KeyboardInterrupt) else str(error) or repr(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    renamed = {
        "format": "input_format" if isinstance(error, InputError) else "output_format",
        "header": "no_header",
        "count": "alternatives",
    }

    def format_flag(match: re.Match[str]) -> str:
        name, value = renamed.get(match[1], match[1]), match[2]
        if name == "text" or name not in options:
            return match[0]
        flag = "--" + name.replace("_", "-")
        return flag if value in (None, "True", "False") else f"{flag} {value}"

    return _PARAMETER.sub(format_flag, ". ".join([message, *getattr(error, "__notes__", ())]))
