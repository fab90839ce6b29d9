"""Atomic file replacement."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

type PathLike = str | os.PathLike[str]


@contextmanager
def open_atomic(path: PathLike) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` once it is completely written and synced."""
    final = Path(path).expanduser().resolve()
    partial = final.with_name(f".{final.name}.{secrets.token_hex(4)}.partial")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if final.exists():
            partial.chmod(final.stat().st_mode)
        partial.replace(final)
    except OSError as error:
        raise OSError(
            error.errno, f"could not write {path}, which is unchanged: {error.strerror}"
        ) from error
    finally:
        if partial.exists():
            partial.unlink()
