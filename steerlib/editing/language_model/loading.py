"""Load and cache a language model scorer. Importing this module does not import torch."""

import os
from functools import lru_cache
from typing import TYPE_CHECKING

from steerlib.editing.config import Guide
from steerlib.editing.registry import EDITORS
from steerlib.models.torch_support import import_torch_module

if TYPE_CHECKING:
    from steerlib.editing.language_model.scorer import LanguageModelScorer

DEFAULT_GUIDE = EDITORS["gpt2"].default_guide


def load_language_model(guide: Guide | None = None) -> "LanguageModelScorer":
    """Return the scorer for a directory or a Hugging Face hub name; by default `DEFAULT_GUIDE`.

    Raises:
        ImportError: torch or transformers is not installed.
        OSError: The model cannot be opened.
        TypeError: `guide` is a function.
        ValueError: The model's architecture is not supported.
    """
    if callable(guide):
        raise TypeError("`guide` must be a hub name or a directory for method='gpt2'")
    return _load_scorer(os.fspath(guide or DEFAULT_GUIDE))


@lru_cache(maxsize=2)
def _load_scorer(name: str) -> "LanguageModelScorer":
    module = import_torch_module("steerlib.editing.language_model.scorer", "the GPT-2 guide")
    return module.LanguageModelScorer(name)
