"""`method="learned"`: open the archive that `guide` names."""

import zipfile
from functools import lru_cache
from pathlib import Path

from steerlib.editing.config import EditConfig
from steerlib.editing.editors.learned.editor import SentenceEditor
from steerlib.editing.editors.learned.generator import RewriteGenerator
from steerlib.editing.sentiment import is_english_sentiment_model
from steerlib.models.base import Classifier
from steerlib.models.torch_support import import_torch_module


def create_learned_editor(model: Classifier, config: EditConfig) -> SentenceEditor:
    """Return the editor of `method="learned"`, whose `guide` is the path of an archive."""
    if not config.guide or callable(config.guide):
        raise TypeError(
            "`guide` must be the path of an editor.zip for method='learned'; "
            f"`python -m steerlib.training.editor` trains one. Received: guide={config.guide!r}"
        )
    if not is_english_sentiment_model(model) or len(model.labels) != 2:
        raise ValueError("method='learned' needs a two-class English sentiment model as `model`")
    path = Path(config.guide).resolve()
    return SentenceEditor(model, config, _load_network(path, path.stat().st_mtime_ns))


@lru_cache(maxsize=1)
def _load_network(path: Path, modification_time: int) -> RewriteGenerator:
    name = "steerlib.editing.editors.learned.network"
    module = import_torch_module(name, "method='learned'", "editor")
    try:
        return module.RewritingNetwork(path)
    except (zipfile.BadZipFile, KeyError, RuntimeError) as error:
        raise ValueError(f"`guide` is not an editor archive: {path} ({error})") from error
