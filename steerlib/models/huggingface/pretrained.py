"""Open pretrained networks and tokenizers, and select their device."""

import os
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import logging


def select_device(device: str | None = None) -> torch.device:
    """Return `device`; by default the accelerator if one is available, and otherwise the CPU."""
    accelerator = None if device else torch.accelerator.current_accelerator(check_available=True)
    return torch.device(device or accelerator or "cpu")


def load_network(auto_class: Any, source: str | os.PathLike[str], parameter: str, task: str) -> Any:
    """Open a network in float32. `parameter` and `task` name it and its head in error messages.

    Raises:
        OSError: `source` cannot be opened.
        ValueError: It has no weights for the head, which would be initialized at random.
    """
    name, verbosity = _expand_source(source), logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # it reports unused weights, and missing ones are checked here
    try:
        network, report = auto_class.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise OSError(f"could not open `{parameter}` {name!r} as a {task}: {error}") from error
    finally:
        logging.set_verbosity(verbosity)
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"`{parameter}` {name!r} is not a trained {task}: it lacks {missing[0]}")
    return network


def load_tokenizer(source: str | os.PathLike[str]) -> Any:
    """Open a tokenizer, or raise an `OSError`."""
    name = _expand_source(source)
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, TypeError, ValueError) as error:
        raise OSError(f"could not open the tokenizer of {name!r}: {error}") from error
    # Without vocabulary files, transformers returns a tokenizer of only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise OSError(f"{name!r} has no tokenizer files; save them there, or pass `tokenizer`")
    return tokenizer


def _expand_source(source: str | os.PathLike[str]) -> str:
    return (
        str(Path(source).expanduser()) if os.fspath(source).startswith("~") else os.fspath(source)
    )
