"""Recognize a Hugging Face model from its name. This module imports only the standard library."""

import os
import re
from pathlib import Path

_HUB_NAME = re.compile(r"\w[\w-]*/\w[\w.-]*(?<!\.steer)(?<!\.keras)(?<!\.h5)(?<!\.zip)")


def is_huggingface_source(source: str | os.PathLike[str]) -> bool:
    """Return whether `source` is a `save_pretrained` directory or an `owner/name` on the hub.

    A name whose owner is a local directory is a path, so that a typo in it causes no download.
    """
    path = Path(source).expanduser()
    if path.is_dir():  # a Keras directory also has a config.json, beside a metadata.json
        return (path / "config.json").is_file() and not (path / "metadata.json").exists()
    return (
        isinstance(source, str) and bool(_HUB_NAME.fullmatch(source)) and not path.parent.exists()
    )
