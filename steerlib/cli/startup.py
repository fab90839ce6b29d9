"""Import TensorFlow without its log messages, and load the model."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from steerlib.models.huggingface.source import is_huggingface_source
from steerlib.models.tensorflow_startup import LOG_LEVEL_VARIABLE, import_tensorflow_quietly

if TYPE_CHECKING:
    from steerlib.models.base import Classifier


def load_model(path: str | None, labels: list[str] | None) -> "Classifier":
    if path is None or not is_huggingface_source(path):
        if path is not None and not Path(path).expanduser().exists():
            raise FileNotFoundError(f"no model file at {path}")  # before the slow import
        start_tensorflow()
    from steerlib.models.loading import load

    return load(path, labels=labels)


def start_tensorflow() -> None:
    """Import TensorFlow, hiding its log unless it fails or `TF_CPP_MIN_LOG_LEVEL` is 0."""
    if "tensorflow" in sys.modules or os.environ.setdefault(LOG_LEVEL_VARIABLE, "2") == "0":
        return
    # The import allocates a million permanent objects, which the collector need not scan.
    gc.disable()
    try:
        import_tensorflow_quietly()
    finally:
        gc.freeze()
        gc.enable()
