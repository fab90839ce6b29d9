"""Read the directory that Keras writes with `save(zipped=False)`."""

import io
import zipfile
from pathlib import Path

from steerlib.serialization.archive import KERAS_CONFIG_NAME

_MEMBER_PATTERNS = (KERAS_CONFIG_NAME, "metadata.json", "model.weights.*", "assets/**/*")


def is_keras_directory(path: Path) -> bool:
    """Return whether Keras saved `path`. A Hugging Face model has only the first of these files."""
    return (path / KERAS_CONFIG_NAME).is_file() and (path / "metadata.json").is_file()


def list_keras_files(directory: Path) -> list[Path]:
    """Return the files of `directory` that belong to the model."""
    paths = (path for pattern in _MEMBER_PATTERNS for path in directory.glob(pattern))
    return list(filter(Path.is_file, paths))


def zip_keras_directory(directory: Path) -> bytes:
    """Return the contents of the equivalent `.keras` file."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", strict_timestamps=False) as zip_file:
        for path in list_keras_files(directory):
            zip_file.write(path, path.relative_to(directory).as_posix())
    return buffer.getvalue()
