"""What the studio needs to know about an editor before running it."""

from importlib.util import find_spec

from steerlib.editing.registry import EDITORS
from steerlib.models.base import Classifier, DifferentiableClassifier


def list_usable_editors(model: Classifier) -> list[str]:
    """Return the names of the editors that work on `model` without a `guide` argument."""
    has_gradients = isinstance(model, DifferentiableClassifier)
    return [
        name
        for name, entry in EDITORS.items()
        if (entry.default_guide or not entry.accepts_guide)
        and (has_gradients or not entry.requires_gradients)
    ]


def find_pending_download(method: str) -> str | None:
    """Return the hub model that editor `method` must download before it can run, if any."""
    name = EDITORS[method].default_guide
    if not name or not find_spec("huggingface_hub"):
        return None
    from huggingface_hub import try_to_load_from_cache

    return None if try_to_load_from_cache(name, "model.safetensors") else name
