"""Open saved models. docs/architecture.md describes the format."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from steerlib.atomic import PathLike
from steerlib.models.base import Classifier
from steerlib.models.huggingface.source import is_huggingface_source
from steerlib.models.huggingface.wrap import from_huggingface
from steerlib.models.tensorflow_startup import import_tensorflow_quietly
from steerlib.serialization.archive import (
    MAX_BYTES,
    ModelFileError,
    is_keras_archive,
    read_archive,
)
from steerlib.serialization.keras_directory import (
    is_keras_directory,
    list_keras_files,
    zip_keras_directory,
)

SHIPPED_MODEL = files("steerlib.pretrained") / "imdb.steer"
# Each is imported only when a file needs it, so that one backend cannot break another.
BACKENDS = {
    "builtin": "steerlib.models.builtin.classifier:BuiltinClassifier",
    "keras": "steerlib.models.keras.classifier:KerasClassifier",
}


def load(
    path: PathLike | None = None,
    *,
    labels: Iterable[Any] | None = None,
    custom_objects: Mapping[str, Any] | None = None,
) -> Classifier:
    """Open a saved model, a `.keras` file, or the shipped IMDB sentiment model.

    Args:
        path: A file written by `Classifier.save` or by Keras, or a Hugging Face directory or
            `owner/name`. None opens the shipped model.
        labels: The class names for a `.keras` file, which has none; as in `from_keras`.
        custom_objects: Your classes and functions that a Keras model uses, by name.

    Returns:
        The classifier.

    Raises:
        FileNotFoundError: `path` does not exist.
        ModelFileError: The file is truncated, corrupt, not a model, or of a newer format.
        ValueError: `labels` is given for a file that names its own classes.

    Example:
        >>> steerlib.load().labels
        ('negative', 'positive')
    """
    if path is not None and is_huggingface_source(path):
        return from_huggingface(path, labels=labels)
    if path is None:
        data, source = SHIPPED_MODEL.read_bytes(), "the shipped model"
    else:
        file = Path(path).expanduser()
        data, source = _read_model_bytes(file), str(path)
    import_tensorflow_quietly()
    if is_keras_archive(data, source):
        from steerlib.models.keras.files import load_keras_archive

        return load_keras_archive(data, source, labels, custom_objects or {})
    if labels is not None:
        raise ValueError(f"{source} names its own classes: `labels` is only for a .keras file")
    archive = read_archive(data, source)
    try:
        backend: type[Classifier] = resolve_name(BACKENDS[archive.manifest["backend"]])
        return backend.from_archive(archive, custom_objects or {})
    except ModelFileError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise ModelFileError(
            f"Invalid model file {source}: archive members do not match the manifest ({error})"
        ) from error


def _read_model_bytes(path: Path) -> bytes:
    """Return the contents of a file, or the zipped contents of a directory that Keras saved."""
    if not path.exists():
        raise FileNotFoundError(f"no model file at {path}")
    if path.is_dir() and not is_keras_directory(path):
        raise ModelFileError(
            f"{path} is a directory without a Keras 3 or Hugging Face model. Keras 3 cannot "
            "rebuild a TensorFlow SavedModel: save the model as .keras"
        )
    paths = list_keras_files(path) if path.is_dir() else [path]
    if sum(file.stat().st_size for file in paths) > MAX_BYTES:
        raise ModelFileError(f"{path} is larger than {MAX_BYTES >> 30} GiB")
    return zip_keras_directory(path) if path.is_dir() else path.read_bytes()
