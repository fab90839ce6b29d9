"""Fine-tune a rewriting network, and let the teacher rewrite sentences. Both use a GPU if any."""

import math
import os
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader
from tqdm.auto import tqdm
from transformers import LogitsProcessorList, get_linear_schedule_with_warmup

from steerlib.editing.editors.learned import notation
from steerlib.editing.editors.learned.generator import SentenceInput
from steerlib.text.span_edits import apply_edits
from steerlib.training.editor.config import AugmentationConfig, NetworkConfig
from steerlib.training.editor.examples import (
    Example,
    augment_example,
    encode_output,
    tag_input_tokens,
)
from steerlib.training.editor.networks import END_ID, PADDING_ID

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CPU_BATCH_SIZE = 32  # of generation
CPU_DECODER_BATCH_SIZE = 11  # outputs of similar length are decoded together, to save padding
_IGNORED_LABEL = -100


class Batch(NamedTuple):
    input_ids: torch.Tensor  # (batch, input_length)
    tags: torch.Tensor  # (batch, input_length); see `tag_input_tokens`
    labels: torch.Tensor  # (batch, output_length)


@dataclass(frozen=True)
class _BatchEncoder:
    """Convert batches of examples to tensors. A batch's variations depend only on its step."""

    tokenizer: Tokenizer
    inline_output: bool
    augmentation: AugmentationConfig

    def __call__(self, item: Sequence[Any]) -> Batch:
        step, examples = item
        rng = random.Random(step)
        inputs, tags, outputs = [], [], []
        for example in examples:
            request, edits = augment_example(example, self.augmentation, rng)
            separator = ";" if example.is_auxiliary else ":"
            inputs.append(notation.encode_input(self.tokenizer, request, separator))
            tags.append(tag_input_tokens(inputs[-1], request.sentence, edits))
            outputs.append(
                encode_output(self.tokenizer, request.sentence, edits, self.inline_output)
            )
        return Batch(
            _pad_tokens(self.tokenizer, inputs),
            _pad_ids(tags, _IGNORED_LABEL),
            _pad_tokens(self.tokenizer, outputs, _IGNORED_LABEL),
        )


def fit_network(
    network: Any,
    tokenizer: Tokenizer,
    examples: Sequence[Example],
    config: NetworkConfig,
    augmentation: AugmentationConfig,
    checkpoint_path: Path,
    seed: int,
) -> None:
    """Train `network` in place, resuming from `checkpoint_path` if it exists."""
    torch.manual_seed(seed)
    batches = list(enumerate(_shuffle_batches(examples, tokenizer, config, random.Random(seed))))
    network.tagging_head = torch.nn.Linear(network.config.d_model, 3)
    network.to(DEVICE).train(config.uses_dropout)
    if config.frozen_layer_count:
        encoder = network.model.encoder
        embeddings = encoder.embed_tokens, encoder.embed_positions, encoder.layernorm_embedding
        for module in (*embeddings, *encoder.layers[: config.frozen_layer_count]):
            module.requires_grad_(False)
    optimizer = torch.optim.AdamW(
        network.parameters(), config.learning_rate, (0.9, 0.98), weight_decay=0.01, fused=True
    )
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))
    state = {"network": network, "optimizer": optimizer, "schedule": schedule}
    if checkpoint_path.exists():
        for name, saved in torch.load(checkpoint_path, DEVICE).items():
            state[name].load_state_dict(saved)

    remaining: Any = batches[schedule.last_epoch :]
    loader = DataLoader(
        remaining,
        batch_size=None,
        collate_fn=_BatchEncoder(tokenizer, config.inline_output, augmentation),
        num_workers=min((os.cpu_count() or 1) // 2, 8) if DEVICE == "cuda" else 0,
    )
    saved_at = time.monotonic()
    for batch in tqdm(loader, desc=checkpoint_path.stem, disable=None):
        compute_loss(network, batch, config).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if time.monotonic() - saved_at > config.checkpoint_interval_seconds:
            partial_path = checkpoint_path.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in state.items()}, partial_path)
            partial_path.replace(checkpoint_path)
            saved_at = time.monotonic()
    del network.tagging_head
    network.eval()


def compute_loss(network: Any, batch: Batch, config: NetworkConfig) -> torch.Tensor:
    """Return the mean cross-entropy of the output tokens, plus that of the input tags."""
    lengths = (batch.labels != _IGNORED_LABEL).sum(dim=1)
    groups = lengths.argsort().split(CPU_DECODER_BATCH_SIZE if DEVICE == "cpu" else len(lengths))
    input_ids, tags, labels = (tensor.to(DEVICE) for tensor in batch)
    mask = input_ids != PADDING_ID
    previous_ids = torch.nn.functional.pad(labels[:, :-1], (1, 0), value=END_ID)
    previous_ids = previous_ids.masked_fill(previous_ids < 0, PADDING_ID)
    states, targets = [], []
    with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
        encoded = network.model.encoder(input_ids, mask).last_hidden_state
        for rows in groups:
            length = int(lengths[rows].max())
            decoded = network.model.decoder(
                previous_ids[rows, :length],
                encoder_hidden_states=encoded[rows],
                encoder_attention_mask=mask[rows],
                use_cache=False,
            ).last_hidden_state
            is_token = labels[rows, :length] != _IGNORED_LABEL
            states.append(decoded[is_token])
            targets.append(labels[rows, :length][is_token])
        logits = network.lm_head(torch.cat(states)) + network.final_logits_bias
        tag_logits = network.tagging_head(encoded).flatten(0, 1)
    loss = cross_entropy(logits.float(), torch.cat(targets), label_smoothing=config.label_smoothing)
    return loss + config.tagging_weight * cross_entropy(tag_logits.float(), tags.flatten())


def generate_rewrites(
    network: Any,
    tokenizer: Tokenizer,
    examples: Sequence[Example],
    inline_output: bool,
    batch_size: int,
    edit_bias: float = 0.0,
) -> list[str | None]:
    """Return each example's rewrite by greedy decoding, or None where the output is invalid."""
    network.to(DEVICE, torch.bfloat16 if DEVICE == "cuda" else torch.float32).eval()
    bias = torch.zeros(tokenizer.get_vocab_size(), device=DEVICE)
    bias[tokenizer.token_to_id("Ġ{")] = edit_bias
    parse = notation.parse_inline_edits if inline_output else notation.parse_edits
    inputs = [
        notation.encode_input(tokenizer, SentenceInput(e.sentence, e.target, tuple(e.opposed)))
        for e in examples
    ]
    order = sorted(range(len(inputs)), key=lambda index: len(inputs[index]))
    rewrites: list[str | None] = [None] * len(examples)
    size = batch_size if DEVICE == "cuda" else CPU_BATCH_SIZE
    for indices in batched(order, size, strict=False):
        input_ids = _pad_tokens(tokenizer, [inputs[index] for index in indices]).to(DEVICE)
        output_ids = network.generate(
            input_ids=input_ids,
            attention_mask=input_ids != PADDING_ID,
            max_new_tokens=int(1.3 * input_ids.shape[1]) + 18,
            logits_processor=LogitsProcessorList([lambda _, scores: scores + bias]),
        )
        for index, token_ids in zip(indices, output_ids[:, 1:].tolist(), strict=True):
            if END_ID in token_ids:
                output = tokenizer.decode([token_id for token_id in token_ids if token_id > END_ID])
                edits = parse(sentence := examples[index].sentence, output)
                rewrites[index] = None if edits is None else apply_edits(sentence, edits)
    return rewrites


def _shuffle_batches(
    examples: Sequence[Example], tokenizer: Tokenizer, config: NetworkConfig, rng: random.Random
) -> Iterator[Sequence[Example]]:
    """Yield the batches of all epochs, each of similar lengths. Auxiliary examples come once."""
    lengths = {
        sentence: len(encoding)
        for batch in batched({example.sentence for example in examples}, 10_000, strict=False)
        for sentence, encoding in zip(batch, tokenizer.encode_batch(batch), strict=True)
    }
    for epoch in range(math.ceil(config.epochs)):
        selected = [example for example in examples if not (epoch and example.is_auxiliary)]
        selected.sort(key=lambda e: lengths[e.sentence] + len(e.opposed) + rng.random())
        batches = list(batched(selected, config.batch_size, strict=False))
        rng.shuffle(batches)
        yield from batches[: math.ceil(len(batches) * min(config.epochs - epoch, 1))]


def _pad_tokens(
    tokenizer: Tokenizer, sequences: list[list[str]], value: int = PADDING_ID
) -> torch.Tensor:
    get_id: Any = tokenizer.token_to_id  # never None, since the tokens are its own
    return _pad_ids([list(map(get_id, tokens)) for tokens in sequences], value)


def _pad_ids(sequences: list[list[int]], value: int) -> torch.Tensor:
    rows = [torch.tensor(ids[: notation.MAX_TOKENS]) for ids in sequences]
    return pad_sequence(rows, True, value)
