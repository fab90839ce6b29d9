"""Import TensorFlow without its startup log, which reports a CUDA error if there is no GPU."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

LOG_LEVEL_VARIABLE = "TF_CPP_MIN_LOG_LEVEL"


@cache
def import_tensorflow_quietly() -> None:
    """Import TensorFlow, hiding its log unless it fails or `TF_CPP_MIN_LOG_LEVEL` is 0."""
    if os.environ.get(LOG_LEVEL_VARIABLE) == "0":
        return
    with _buffer_stderr():
        import tensorflow as tf

        tf.config.list_physical_devices()  # logs on first use, and leaves the devices configurable


@contextmanager
def _buffer_stderr() -> Iterator[None]:
    """Buffer file descriptor 2, which C++ writes directly, and print it only on failure."""
    with tempfile.TemporaryFile() as buffer, os.fdopen(os.dup(2), "wb") as stderr:
        os.dup2(buffer.fileno(), 2)
        try:
            yield
        except Exception:
            buffer.seek(0)
            stderr.write(buffer.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(stderr.fileno(), 2)
