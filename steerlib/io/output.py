"""Destinations of a batch: a stream, or a partial file that replaces the output on success."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from steerlib.atomic import PathLike, open_atomic
from steerlib.io.paths import check_writable
from steerlib.io.reading import Rows, get_file_status
from steerlib.views.formatting import escape_control_characters


@dataclass
class Checkpoint:
    """The state of a batch after its last complete chunk."""

    row_count: int = 0
    error_count: int = 0
    first_errors: list[str] = field(default_factory=list)
    byte_count: int = 0  # of the partial file
    input_digest: str = ""  # of the first `row_count` rows
    settings: str = ""
    result_keys: list[str] | None = None
    first_text: str | None = None  # with `first_result`, identifies the model
    first_result: dict[str, Any] = field(default_factory=dict)


class StreamOutput:
    """Standard output, a pipe or a device."""

    def __init__(self, file: IO[str]):
        self.file, self.checkpoint = file, Checkpoint()

    def write_chunk(self, text: str, checkpoint: Checkpoint) -> None:
        print(
            escape_control_characters(text) if self.file.isatty() else text,
            end="",
            file=self.file,
            flush=True,
        )
        self.checkpoint = checkpoint


class FileOutput(StreamOutput):
    """`NAME.partial`, and beside it a checkpoint of how much of that file is complete."""

    def __init__(self, file: IO[str], checkpoint_path: Path, checkpoint: Checkpoint):
        self.file, self.checkpoint_path, self.checkpoint = file, checkpoint_path, checkpoint

    def write_chunk(self, text: str, checkpoint: Checkpoint) -> None:
        self.file.write(text)
        self.file.flush()
        os.fsync(self.file.fileno())
        checkpoint.byte_count = os.fstat(self.file.fileno()).st_size
        with open_atomic(self.checkpoint_path) as file:
            os.fchmod(file.fileno(), 0o600)  # it holds texts of the input
            file.write(json.dumps(asdict(checkpoint)).encode())
        self.checkpoint = checkpoint


def check_output(output: PathLike, rows: Rows, resume: bool) -> None:
    """Raise if writing `output` is impossible, or would destroy the input or unfinished results."""
    if output == "-":
        output_status = get_file_status(sys.stdout)
    else:
        check_writable(output)
        output_status = path.stat() if (path := Path(output).expanduser()).exists() else None
    input_status = get_file_status(rows.file)
    if output_status and input_status and os.path.samestat(output_status, input_status):
        raise ValueError(f"the output is the input, {rows.name}: choose another `output`")
    if not _is_file_output(output):
        if resume:
            raise ValueError("`resume` requires `output` to be a file")
    elif (partial := _get_paths(output)[1]).exists() and not resume:
        raise FileExistsError(
            f"{partial} holds the rows of an unfinished run: continue it with `resume=True`, "
            "or delete that file"
        )


@contextmanager
def open_output(output: PathLike) -> Iterator[StreamOutput]:
    """Open a destination that `check_output` accepted, continuing its partial file if any."""
    if output == "-":
        yield StreamOutput(sys.stdout)
        return
    if not _is_file_output(output):
        with _open_text(Path(output).expanduser(), "a") as file:
            yield StreamOutput(file)
        return
    path, partial, checkpoint_path = _get_paths(output)
    path.parent.mkdir(parents=True, exist_ok=True)
    is_resumed = partial.exists()
    checkpoint = _load_checkpoint(partial, checkpoint_path) if is_resumed else Checkpoint()
    with _open_text(partial, "a" if is_resumed else "x") as file:
        destination = FileOutput(file, checkpoint_path, checkpoint)
        try:
            file.truncate(checkpoint.byte_count)  # an incomplete chunk is computed again
            if path.exists():
                shutil.copymode(path, partial)
            destination.write_chunk("", checkpoint)
            yield destination
            if path.exists() and destination.checkpoint.first_text is None:
                cause = next(iter(destination.checkpoint.first_errors), "the input has no rows")
                raise ValueError(f"no row has a result, so {output} is unchanged ({cause})")
        except BaseException as error:
            if destination.checkpoint.first_text is None:
                file.close()
                partial.unlink()
                checkpoint_path.unlink(missing_ok=True)
            else:
                error.add_note(
                    f"The finished rows ({destination.checkpoint.row_count:,}) are in {partial}; "
                    "`resume=True` continues the run."
                )
            raise
    partial.replace(path)
    checkpoint_path.unlink()


def _is_file_output(output: PathLike) -> bool:
    path = Path(output).expanduser()
    is_descriptor = path.as_posix().startswith(("/dev/std", "/dev/fd/"))
    return output != "-" and not is_descriptor and (path.is_file() or not path.exists())


def _get_paths(output: PathLike) -> tuple[Path, Path, Path]:
    """Return the paths of the output, its partial file and its checkpoint."""
    path = Path(output).expanduser().resolve()
    return path, Path(f"{path}.partial"), Path(f"{path}.partial.checkpoint")


def _open_text(path: Path, mode: str) -> IO[str]:
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="")


def _load_checkpoint(partial: Path, checkpoint_path: Path) -> Checkpoint:
    if not (size := partial.stat().st_size):
        return Checkpoint()
    try:
        checkpoint = Checkpoint(**json.loads(checkpoint_path.read_bytes()))
        if size >= checkpoint.byte_count:
            return checkpoint
    except (FileNotFoundError, TypeError, ValueError):
        pass
    raise ValueError(f"cannot resume {partial}: {checkpoint_path} is missing or does not match it")
