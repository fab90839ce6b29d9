"""Read word vectors as GloVe, word2vec and fastText write them."""

import gzip
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain, islice
from pathlib import Path
from typing import cast

import numpy as np

from steerlib.arrays import Matrix
from steerlib.atomic import PathLike
from steerlib.text.tokenization import get_normalized_words

MAX_LINE_BYTES = 1 << 20
# A word as it is written, and its numbers: text, or with `is_binary` little-endian floats.
type Entries = Iterator[tuple[bytes, bytes]]


def read_embeddings(
    path: PathLike, limit: int, required_words: Container[str] = ()
) -> tuple[list[str], Matrix]:
    """Return the first `limit` words of a file and any later ones in `required_words`, and vectors.

    Entries of several tokens, such as `New_York`, are left out: no text would ever read as one.
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"`vectors` must be an existing file. Received: {path}")
    embeddings: dict[str, Matrix] = {}
    try:
        with _open_decompressed(file) as stream:
            entries, is_binary = _parse_entries(stream)
            for spelling, numbers in entries:
                # word2vec cuts long words in the middle of a character.
                decoded = spelling.decode("utf-8-sig", "replace")
                if len(parts := get_normalized_words(decoded)) != 1:
                    continue
                word = parts[0]
                # "apple" replaces an earlier "Apple".
                if (
                    decoded == word
                    if word in embeddings
                    else len(embeddings) < limit or word in required_words
                ):
                    embeddings[word] = (
                        np.frombuffer(numbers, "<f4")
                        if is_binary
                        else np.array(numbers.split(), "f4")
                    )
        if not embeddings:
            raise ValueError("it holds no words")
        vectors = np.stack(list(embeddings.values()))
        if not np.isfinite(vectors).all():
            raise ValueError("some of its numbers are not finite")
    except (ValueError, EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is not a valid GloVe or word2vec file: {error!s:.200}") from error
    return list(embeddings), vectors


@contextmanager
def _open_decompressed(file: Path) -> Iterator[BufferedIOBase]:
    if file.suffix.lower() != ".zip":
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            yield stream
        return
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        names = [name for name in names if name.endswith((".txt", ".vec", ".bin"))]
        if len(names) != 1:
            raise ValueError(
                f"it is a zip archive of {len(names)} vector files; extract one: {names}"
            )
        with cast(BufferedIOBase, archive.open(names[0])) as member:
            yield member


def _parse_entries(stream: BufferedIOBase) -> tuple[Entries, bool]:
    lines = filter(bytes.strip, iter(lambda: stream.readline(MAX_LINE_BYTES), b""))
    first = next(lines, b"")
    header = first.removeprefix(b"\xef\xbb\xbf").split()
    if len(header) != 2 or not all(map(bytes.isdigit, header)):
        first_lines = [first, *islice(lines, 20)]
        # A word may hold spaces, but hardly all of the first few do.
        dimensions = sorted(len(line.split()) for line in first_lines)[len(first_lines) // 3] - 1
        return _parse_text_entries(chain(first_lines, lines), dimensions), False

    count, dimensions = map(int, header)
    start = stream.tell()
    numbers = next(lines, b"").split()[1:][-dimensions:]
    stream.seek(start)
    if len(numbers) == dimensions and not b"".join(numbers).translate(None, b"0123456789+-.eE"):
        return _check_entry_count(_parse_text_entries(lines, dimensions), count), False
    return _check_entry_count(_parse_binary_entries(stream, dimensions), count), True


def _parse_text_entries(lines: Iterator[bytes], dimensions: int) -> Entries:
    for line_number, line in enumerate(lines, 1):
        fields = line.split()  # the word itself may be a space
        if dimensions < 1 or len(fields) < dimensions + (not line[:1].isspace()):
            raise ValueError(
                f"entry {line_number:,} is not a word and {max(dimensions, 1)} numbers"
            )
        yield b" ".join(fields[:-dimensions]), b" ".join(fields[-dimensions:])


def _parse_binary_entries(stream: BufferedIOBase, dimensions: int) -> Entries:
    size, buffer, offset = 4 * dimensions, b"", 0
    if not 0 < size <= MAX_LINE_BYTES:
        raise ValueError(f"its header gives {dimensions:,} dimensions")
    while len(buffer) - offset < 2 * MAX_LINE_BYTES and (chunk := stream.read(MAX_LINE_BYTES)):
        buffer, offset = buffer[offset:] + chunk, 0
        while 0 <= (space := buffer.find(b" ", offset)) < len(buffer) - size:
            yield buffer[offset:space].strip(), buffer[space + 1 : space + 1 + size]
            offset = space + 1 + size


def _check_entry_count(entries: Entries, expected_count: int) -> Entries:
    count = 0
    for entry in entries:
        count += 1
        yield entry
    if count < expected_count:
        raise ValueError(f"its header declares {expected_count:,} words and it has {count:,}")
