"""File formats by suffix, and checks of an output path that run before any work."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from steerlib.atomic import PathLike

INPUT_FORMATS = ("csv", "tsv", "xlsx", "parquet", "json", "jsonl", "lines")
OUTPUT_FORMATS = ("jsonl", "csv", "tsv", "html")
COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_INPUT_SUFFIXES = {"ndjson": "jsonl", "tab": "tsv", "xlsm": "xlsx", "txt": "lines", "": "lines"}
_OUTPUT_SUFFIXES = {"ndjson": "jsonl", "json": "jsonl", "tab": "tsv", "htm": "html", "": "jsonl"}


def infer_input_format(path: PathLike) -> str:
    """Return the format that the suffix names, ignoring a compression suffix; may be unknown."""
    name = Path(Path(path).name.lower())
    suffix = Path(name.stem).suffix if name.suffix in COMPRESSION_MODULES else name.suffix
    return _INPUT_SUFFIXES.get(suffix[1:], suffix[1:])


def infer_output_format(path: PathLike) -> str:
    """Return the format that the suffix names; may be unknown."""
    suffix = Path(path).suffix.lower()[1:]
    return _OUTPUT_SUFFIXES.get(suffix, suffix)


def resolve_output_format(output: PathLike, format: str | None = None) -> str:
    """Return `format`, or else the format that the suffix of `output` names."""
    format = format or infer_output_format(output)
    if format not in OUTPUT_FORMATS:
        raise ValueError(
            f"cannot write {output} as {format!r}: its suffix or `format` must be one of "
            + ", ".join(OUTPUT_FORMATS)
        )
    return format


def check_writable(output: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Raise if `output` cannot be written, or is the same file as one of `inputs`."""
    path = Path(output).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"`output` must be a file, and {output} is a directory")
    for source in (Path(source).expanduser() for source in inputs if source):
        if path.is_file() and source.exists() and path.samefile(source):
            raise ValueError(f"{output} is an input of this run: choose another `output`")
    if path.exists() and not path.is_file():
        return  # a pipe or a device
    directory = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        if path.exists():
            path.open("r+b").close()
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise OSError(error.errno, f"cannot write {output}: {error.strerror}") from error
