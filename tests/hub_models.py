"""The pretrained models that tests use. Tests never download: run this module to fetch them."""

import os
from pathlib import Path

import pytest

CAUSAL_MODEL = "distilbert/distilgpt2"
INSTRUCTION_MODEL = "google/flan-t5-small"
MASKED_MODEL = "distilbert/distilroberta-base"
SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def get_cached_directory(name):
    """Return a model's directory in the Hugging Face cache, or skip the test."""
    try:
        import torch  # noqa: F401
        from transformers.utils import cached_file

        weights = cached_file(name, "model.safetensors", local_files_only=True)
    except (ImportError, OSError):
        if os.environ.get("STEERLIB_REQUIRE_GUIDE"):
            raise
        pytest.skip(f"needs the torch extra, and {name}: run python -m tests.hub_models")
    return str(Path(weights).parent)


if __name__ == "__main__":
    from huggingface_hub import snapshot_download

    for model_name in (CAUSAL_MODEL, INSTRUCTION_MODEL, MASKED_MODEL, SENTIMENT_MODEL):
        patterns = ["*.json", "*.txt", "model.safetensors"]
        snapshot_download(model_name, allow_patterns=patterns, ignore_patterns="*/*")
