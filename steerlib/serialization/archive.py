"""The model file format: a zip archive of JSON and NumPy arrays, containing no code."""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from steerlib.serialization.migrations import ATTACHMENT_PREFIX, FORMAT_VERSION, migrate_archive

MANIFEST_NAME = "steerlib.json"
KERAS_CONFIG_NAME = "config.json"  # identifies a .keras file
MAX_BYTES = 4 << 30  # compressed or not


class ModelFileError(ValueError):
    """The file is not a saved model that this release can open."""


@dataclass(frozen=True)
class Archive:
    """A saved model, migrated to the current format."""

    manifest: Mapping[str, Any]  # format, backend, labels, config, metadata
    members: Mapping[str, bytes]
    source: str  # the file's name in error messages

    def read_member(self, name: str) -> Any:
        """Return the decoded value of a member."""
        return decode_member(name, self.members[name])

    @property
    def attachments(self) -> dict[str, bytes]:
        """The members that are stored beside the classifier, which does not interpret them."""
        return {
            name.removeprefix(ATTACHMENT_PREFIX): data
            for name, data in self.members.items()
            if name.startswith(ATTACHMENT_PREFIX)
        }


def encode_member(name: str, value: Any) -> bytes:
    """Serialize `value` by the suffix of `name`: `.json`, `.npy`, or otherwise raw bytes."""
    if name.endswith(".npy"):
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        return buffer.getvalue()
    return json.dumps(value).encode() if name.endswith(".json") else value


def decode_member(name: str, data: bytes) -> Any:
    """The inverse of `encode_member`."""
    if name.endswith(".npy"):
        return np.load(io.BytesIO(data), allow_pickle=False)
    return json.loads(data) if name.endswith(".json") else data


def write_archive(
    manifest: Mapping[str, Any], members: Mapping[str, Any], attachments: Mapping[str, bytes]
) -> bytes:
    """Return the archive's bytes. `members` are passed through `encode_member`."""
    encoded = {name: encode_member(name, value) for name, value in members.items()}
    encoded |= {ATTACHMENT_PREFIX + name: data for name, data in attachments.items()}
    header = json.dumps({"format": FORMAT_VERSION, **manifest, "members": list(encoded)}).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as zip_file:
        for name, data in {MANIFEST_NAME: header, **encoded}.items():
            # ZipInfo has a fixed timestamp, so equal models give identical files.
            zip_file.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_archive(data: bytes, source: str) -> Archive:
    """Read every member, verify its checksum, and migrate an older format.

    Raises:
        ModelFileError: `data` is truncated, corrupt, not a model, or of a newer format.
    """
    with open_zip(data, source) as zip_file:
        if MANIFEST_NAME not in zip_file.namelist():
            raise ModelFileError(f"{source} is not a steerlib model: it has no {MANIFEST_NAME}")
        manifest = json.loads(zip_file.read(MANIFEST_NAME))
        if manifest["format"] > FORMAT_VERSION:
            raise ModelFileError(
                f"{source} has format {manifest['format']}, and this steerlib reads up to "
                f"format {FORMAT_VERSION}: upgrade steerlib"
            )
        members = {name: zip_file.read(name) for name in manifest.pop("members")}
        return Archive(*migrate_archive(manifest, members), source)


def is_keras_archive(data: bytes, source: str) -> bool:
    """Return whether `data` was saved by Keras, regardless of the file's suffix."""
    if data.startswith(b"\x89HDF"):
        raise ModelFileError(
            f"{source} is an HDF5 file: open it with Keras, and save the whole model as .keras"
        )
    with open_zip(data, source) as zip_file:
        names = zip_file.namelist()
    return KERAS_CONFIG_NAME in names and MANIFEST_NAME not in names


@contextmanager
def open_zip(data: bytes, source: str) -> Iterator[zipfile.ZipFile]:
    """Open `data` as a zip file, converting any read error to `ModelFileError`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as zip_file:
            if sum(info.file_size for info in zip_file.infolist()) > MAX_BYTES:
                raise ModelFileError(f"{source} decompresses to more than {MAX_BYTES >> 30} GiB")
            yield zip_file
    except ModelFileError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelFileError(
            f"Invalid model file {source}: truncated, corrupt or not a steerlib model ({error})"
        ) from error
