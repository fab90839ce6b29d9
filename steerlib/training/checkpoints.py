"""Save the result of each training stage, so that an interrupted run resumes."""

import hashlib
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import joblib
import numpy as np

from steerlib.atomic import PathLike

_SUBDIRECTORY = "stages"


class Checkpoints:
    """A chain of stages, each identified by its own inputs and those of all earlier stages."""

    def __init__(self, directory: PathLike | None):
        """Store results in `directory`; with None, store nothing."""
        location = None if directory is None else str(Path(directory, _SUBDIRECTORY).expanduser())
        self._load_or_compute = joblib.Memory(location, verbose=0).cache(_compute, ["compute"])
        self._digest = hashlib.sha256()

    def run_stage[Result](self, inputs: Any, compute: Callable[[], Result]) -> Result:
        """Return the result stored for the `repr` of `inputs`, or else store that of `compute`."""
        with np.printoptions(threshold=sys.maxsize):
            self._digest.update(repr(inputs).encode())
        return cast(Result, self._load_or_compute(self._digest.hexdigest(), compute))


def remove_checkpoints(directory: Path) -> None:
    """Delete the stored results, and `directory` too unless it holds other files."""
    shutil.rmtree(directory / _SUBDIRECTORY)
    if not any(directory.iterdir()):
        directory.rmdir()


def _compute(key: str, compute: Callable[[], Any]) -> Any:
    return compute()
