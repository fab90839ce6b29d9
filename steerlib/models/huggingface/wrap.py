"""`from_huggingface`. Importing this module does not import torch."""

from collections.abc import Iterable
from typing import Any

from steerlib.models.base import Classifier
from steerlib.models.torch_support import import_torch_module


def from_huggingface(
    model: Any,
    tokenizer: Any = None,
    *,
    labels: Iterable[Any] | None = None,
    device: str | None = None,
) -> Classifier:
    """Wrap a Hugging Face sequence classifier. It needs `torch` and `transformers`.

    Args:
        model: A hub name, a `save_pretrained` directory, a text-classification pipeline, or a
            model. A pipeline or model is copied, so wrap it again after further training.
        tokenizer: A tokenizer, or its hub name or directory. By default the model's own.
        labels: The class names in the order of the logits; for a single logit, the class of 0
            and then that of 1. By default those of the model's `id2label`.
        device: A torch device, such as "cpu". By default a GPU if there is one.

    Returns:
        A classifier with gradients. Its scores and edits apply to whole words.

    Raises:
        ImportError: torch or transformers is not installed.
        OSError: The name or directory cannot be opened.
        TypeError: `model` is none of the accepted types.
        ValueError: The model is not a trained single-label classifier, it is an encoder-decoder,
            or `labels` does not match its outputs.

    Example:
        >>> name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
        >>> steerlib.from_huggingface(name).labels  # doctest: +SKIP
        ('NEGATIVE', 'POSITIVE')
    """
    module = import_torch_module("steerlib.models.huggingface.classifier", "from_huggingface")
    return module.create_classifier(model, tokenizer, labels, device)
