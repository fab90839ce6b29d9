"""Open a model that Keras saved."""

import json
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import keras

from steerlib.models.keras.classifier import KerasClassifier
from steerlib.models.keras.configs import guard_deserialization, make_portable
from steerlib.models.keras.wrapping import wrap_model
from steerlib.serialization.archive import KERAS_CONFIG_NAME, open_zip


def load_keras_archive(
    data: bytes, source: str, labels: Iterable[Any] | None, custom_objects: Mapping[str, Any]
) -> KerasClassifier:
    """Wrap the model in the contents of a `.keras` file. `source` names it in errors."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "model.keras")
        with open_zip(data, source) as original, zipfile.ZipFile(path, "w") as copy:
            config = json.loads(original.read(KERAS_CONFIG_NAME))
            make_portable(config)
            copy.writestr(KERAS_CONFIG_NAME, json.dumps(config))
            for name in set(original.namelist()) - {KERAS_CONFIG_NAME}:
                with copy.open(name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(original.open(name), member)
        with guard_deserialization(config, source, custom_objects):
            model = keras.saving.load_model(
                path, dict(custom_objects), compile=False, safe_mode=True
            )
    return wrap_model(model, labels)
