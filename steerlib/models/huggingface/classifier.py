"""A Hugging Face sequence classifier as a `DifferentiableClassifier`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, Pipeline, PreTrainedModel

from steerlib.arrays import Ids, Matrix
from steerlib.models.base import DifferentiableClassifier, Encoding, IndexedResults, chunk_texts
from steerlib.models.huggingface.pretrained import load_network, load_tokenizer, select_device
from steerlib.models.huggingface.tokenization import (
    build_encoding,
    build_vocabulary,
    replace_surrogates,
)
from steerlib.models.labels import validate_labels

CPU_TOKENS_PER_BATCH = 1024
GPU_TOKENS_PER_BATCH = 8192
MAX_TOKENS = 8192  # for a model that states no limit; attention is quadratic
VERIFICATION_TEXT = "A short text, to compare with the model's own output."
FALLBACK_ADVICE = "steerlib.from_function wraps any model, without gradients"


class HuggingFaceClassifier(DifferentiableClassifier):
    """Batches hold sequences of equal length, so that no padding can affect a result."""

    is_expensive = True

    def __init__(self, network: Any, tokenizer: Any, labels: Sequence[str]):
        self.network, self.tokenizer = network, tokenizer
        self.max_length = get_max_length(network, tokenizer)
        is_cpu = network.device.type == "cpu"
        self.tokens_per_batch = CPU_TOKENS_PER_BATCH if is_cpu else GPU_TOKENS_PER_BATCH
        # The layer is called, since some scale their weights.
        embeddings = network.get_input_embeddings()(self._to_tensor(np.arange(len(tokenizer))))
        super().__init__(labels, build_vocabulary(tokenizer), _to_array(embeddings))

    def _encode(self, text: str) -> Encoding:
        return self.encode_batch([text])[0]

    def encode_batch(self, texts: Iterable[str]) -> list[Encoding]:
        encodings, unknown_id = [], self.tokenizer.unk_token_id
        for chunk in chunk_texts(texts):
            for text, tokens in zip(chunk, self._tokenize(chunk).encodings, strict=True):
                is_truncated = bool(tokens.overflowing)
                encodings.append(
                    build_encoding(text, tokens.ids, tokens.offsets, unknown_id, is_truncated)
                )
        return encodings

    def compute_logits(self, encodings: Sequence[Encoding]) -> Matrix:
        return self._compute_logits_from_ids([encoding.token_ids for encoding in encodings])

    def compute_text_logits(self, texts: Iterable[str]) -> Matrix:
        """Skip the alignment of tokens with words."""
        logits = [self._compute_logits_from_ids([])]
        for chunk in chunk_texts(texts):
            logits.append(self._compute_logits_from_ids(self._tokenize(chunk)["input_ids"]))
        return np.concatenate(logits)

    def compute_gradients(self, encodings: Sequence[Encoding], target: int) -> IndexedResults:
        for indices, ids in self._iterate_batches([encoding.token_ids for encoding in encodings]):
            logits, gradients = self._run_backward(ids, self.embeddings[ids], target)
            yield from zip(indices, logits, gradients, strict=True)

    def compute_gradients_from_embeddings(
        self, encoding: Encoding, embeddings: Matrix, target: int
    ) -> tuple[Matrix, Matrix]:
        ids = np.tile(encoding.token_ids, (len(embeddings), 1))
        return self._run_backward(ids, embeddings, target)

    def _tokenize(self, texts: Sequence[str]) -> Any:
        texts = list(map(replace_surrogates, texts))
        return self.tokenizer(texts, truncation=True, max_length=self.max_length)

    def _iterate_batches(self, sequences: Sequence[Ids]) -> Iterator[tuple[list[int], Ids]]:
        indices_by_length = defaultdict(list)
        for index, ids in enumerate(sequences):
            indices_by_length[len(ids)].append(index)
        for length, indices in indices_by_length.items():
            batch_size = max(self.tokens_per_batch // max(length, 1), 1)
            for first in range(0, len(indices), batch_size):
                batch = indices[first : first + batch_size]
                yield batch, np.array([sequences[index] for index in batch], np.int32)

    def _compute_logits_from_ids(self, sequences: Sequence[Ids]) -> Matrix:
        logits = np.zeros((len(sequences), len(self.labels)), np.float32)
        with torch.inference_mode():
            for indices, ids in self._iterate_batches(sequences):
                if ids.size:  # a tokenizer without special tokens gives none for an empty text
                    logits[indices] = _to_array(self._run_forward(ids))
        return logits

    def _run_forward(self, ids: Ids) -> torch.Tensor:
        tensor = self._to_tensor(ids)
        logits = self.network(input_ids=tensor, attention_mask=torch.ones_like(tensor)).logits
        return torch.nn.functional.pad(logits.float(), (int(logits.shape[1] == 1), 0))

    def _run_backward(self, ids: Ids, embeddings: Matrix, target: int) -> tuple[Matrix, Matrix]:
        """Replace the embedding layer's output. The network still gets the ids, for pooling."""
        if not ids.size:
            return np.zeros((len(ids), len(self.labels)), np.float32), np.zeros_like(embeddings)
        layer = self.network.get_input_embeddings()
        with torch.inference_mode(False), torch.enable_grad():
            inputs = torch.tensor(embeddings, device=self.network.device, requires_grad=True)
            # The copy is for networks that add to the output in place.
            with layer.register_forward_hook(lambda _, __, out: inputs.to(out.dtype, copy=True)):
                logits = self._run_forward(ids)
            others = torch.cat([logits[:, :target], logits[:, target + 1 :]], dim=1)
            log_odds = logits[:, target] - others.logsumexp(dim=1)
            (gradients,) = torch.autograd.grad(log_odds.sum(), inputs)
        return _to_array(logits), _to_array(gradients)

    def _to_tensor(self, ids: Any) -> torch.Tensor:
        return torch.tensor(ids, dtype=torch.long, device=self.network.device)

    def verify_outputs(self) -> None:
        """Raise a `ValueError` unless both passes reproduce the network's own logits."""
        inputs = self._tokenize([VERIFICATION_TEXT]).convert_to_tensors("pt")
        message = f"`model` has an unsupported architecture ({self.network.config.model_type})"
        try:
            expected = _to_array(self.network(**inputs.to(self.network.device)).logits)[0]
            _, logits, _ = next(self.compute_gradients([self._encode(VERIFICATION_TEXT)], 0))
        except (IndexError, RuntimeError, TypeError) as error:
            raise ValueError(f"{message}: {error}; {FALLBACK_ADVICE}") from error
        tolerance = 1e-4 if self.network.dtype == torch.float32 else 5e-2
        if not np.allclose(logits[-len(expected) :], expected, atol=tolerance):
            raise ValueError(f"{message}; {FALLBACK_ADVICE}")


def create_classifier(
    source: Any, tokenizer: Any, labels: Iterable[Any] | None, device: str | None
) -> HuggingFaceClassifier:
    """Implement `from_huggingface`, which documents the arguments."""
    if isinstance(source, Pipeline):
        source, tokenizer = source.model, source.tokenizer if tokenizer is None else tokenizer
    if isinstance(source, str | os.PathLike):
        auto_class = AutoModelForSequenceClassification
        network = load_network(auto_class, source, "model", "sequence classifier")
    elif isinstance(source, PreTrainedModel):
        network = deepcopy(source)
    else:
        raise TypeError(
            "`model` must be a hub name, a directory, a pipeline or a transformers model. "
            f"Received: {type(source).__name__}"
        )
    _validate_network(network)
    tokenizer = network.name_or_path if tokenizer is None else tokenizer
    if isinstance(tokenizer, str | os.PathLike):
        if not tokenizer:
            raise ValueError("`tokenizer` is required for a model that was not loaded by name")
        tokenizer = load_tokenizer(tokenizer)
    _validate_tokenizer(tokenizer, network)

    config = network.config
    if getattr(config, "pad_token_id", None) is None:
        config.pad_token_id = -1  # decoders refuse batches without one; no token has this id
    names = [config.id2label[index] for index in range(config.num_labels)]
    default_labels = names if len(names) > 1 else ["0", "1"]
    labels = validate_labels(default_labels if labels is None else labels, len(default_labels))
    if device or network.device.type == "cpu":
        network = network.to(select_device(device))
    classifier = HuggingFaceClassifier(
        network.eval().requires_grad_(False), deepcopy(tokenizer), labels
    )
    classifier.verify_outputs()
    return classifier


def get_max_length(network: Any, tokenizer: Any) -> int:
    """Return the number of tokens that the network reads."""
    positions = getattr(network.config, "max_position_embeddings", None) or MAX_TOKENS
    # RoBERTa numbers its positions from one past the padding id.
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    if (padding_index := getattr(table, "padding_idx", None)) is not None:
        positions -= padding_index + 1
    return min(tokenizer.model_max_length, positions if positions > 0 else MAX_TOKENS)


def _validate_network(network: Any) -> None:
    config, class_name = network.config, type(network).__name__
    if "SequenceClassification" not in " ".join(c.__name__ for c in type(network).__mro__):
        raise ValueError(f"`model` must be a sequence classifier. Received: {class_name}")
    if config.is_encoder_decoder:
        raise ValueError(f"`model` is an encoder-decoder ({class_name}); {FALLBACK_ADVICE}")
    is_multilabel = config.problem_type == "multi_label_classification" and config.num_labels > 1
    if is_multilabel or config.problem_type == "regression":
        raise ValueError(
            "`model` must predict mutually exclusive classes. "
            f"Received: problem_type={config.problem_type!r}"
        )


def _validate_tokenizer(tokenizer: Any, network: Any) -> None:
    if not getattr(tokenizer, "is_fast", False):
        raise ValueError(
            "`tokenizer` must be a fast transformers tokenizer, which gives character offsets. "
            f"Received: {type(tokenizer).__name__}"
        )
    if len(tokenizer) > (row_count := network.get_input_embeddings().weight.shape[0]):
        raise ValueError(
            f"`tokenizer` has {len(tokenizer):,} tokens, but `model` has only {row_count:,} "
            "embeddings"
        )


def _to_array(tensor: torch.Tensor) -> Matrix:
    return tensor.detach().float().cpu().numpy()
