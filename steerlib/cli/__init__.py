"""The `steerlib` command. TensorFlow is imported only after the arguments are validated."""

import logging
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from pkgutil import resolve_name

from steerlib.cli.arguments import parse_arguments
from steerlib.cli.messages import StderrHandler, format_error, print_message

EXIT_FAILURE = 1
EXIT_INTERRUPTED = 130  # as a shell reports SIGINT
EXIT_BROKEN_PIPE = 141  # and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    options = parse_arguments(argv)
    if isinstance(sys.stdout, TextIOWrapper):
        # A pipe gets UTF-8 on every system; a terminal gets escapes for what it cannot encode.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", newline="")
    logger, handler = logging.getLogger("steerlib.io"), StderrHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        status: int = resolve_name(options.handler)(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again at exit, which would raise a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_BROKEN_PIPE
    except KeyboardInterrupt as error:
        print_message(format_error(error, options))
        return EXIT_INTERRUPTED
    except (ImportError, MemoryError, OSError, ValueError) as error:
        print_message(f"error: {format_error(error, options)}")
        return EXIT_FAILURE
    finally:
        logger.removeHandler(handler)
    return status
