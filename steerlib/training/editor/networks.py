"""Shrink a pretrained BART network, and export a trained one for CTranslate2."""

import json
import tempfile
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2.converters.transformers import BartLoader
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig

from steerlib.editing.editors.learned.notation import MAX_TOKENS
from steerlib.training.editor.config import NetworkConfig

TOKENIZER_FILE = "tokenizer.json"
SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>")  # BART's ids 0 to 3
PADDING_ID, END_ID = 1, 2
_NOTATION = " positive negative { | } ^ ~"


def build_tokenizer(pretrained: str, texts: Sequence[str], vocabulary_size: int) -> Tokenizer:
    """Return the pretrained byte-level BPE, cut to the tokens that are most frequent in `texts`.

    It keeps every byte, so it stays lossless. No text encodes to a special token.
    """
    original = AutoTokenizer.from_pretrained(pretrained).backend_tokenizer
    bpe = json.loads(original.to_str())["model"]
    parents = {left + right: (left, right) for left, right in bpe["merges"]}
    counts: Counter[str] = Counter()
    for batch in batched(texts, 10_000, strict=False):
        for encoding in original.encode_batch([" " + text for text in batch]):
            counts.update(encoding.tokens)

    kept = {*SPECIAL_TOKENS, *pre_tokenizers.ByteLevel.alphabet()}
    for token in [*original.encode(_NOTATION).tokens, *dict(counts.most_common())]:
        added, pending = set(), [token]
        while pending:
            if (part := pending.pop()) not in kept:
                added.add(part)
                pending += parents.get(part, ())
        if len(kept) + len(added) <= vocabulary_size:
            kept |= added
    vocabulary = {token: index for index, token in enumerate(sorted(kept, key=bpe["vocab"].get))}
    merges = [pair for token, pair in parents.items() if token in kept]
    tokenizer = Tokenizer(models.BPE(vocabulary, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def build_network(config: NetworkConfig, tokenizer: Tokenizer) -> Any:
    """Return the pretrained network with `tokenizer`'s vocabulary and fewer decoder layers."""
    network: Any = BartForConditionalGeneration.from_pretrained(config.pretrained)
    original_ids = AutoTokenizer.from_pretrained(config.pretrained).get_vocab()
    token_ids = [original_ids[token] for token in _list_tokens(tokenizer)]
    embeddings = network.get_input_embeddings().weight.detach()[token_ids]
    network.resize_token_embeddings(len(token_ids))
    network.get_input_embeddings().weight.data.copy_(embeddings)

    layers = network.model.decoder.layers
    indices = np.linspace(0, len(layers) - 1, config.decoder_layer_count).round().astype(int)
    network.model.decoder.layers = torch.nn.ModuleList(layers[index] for index in indices.tolist())
    network.config.decoder_layers = config.decoder_layer_count
    network.generation_config = GenerationConfig(
        decoder_start_token_id=END_ID, eos_token_id=END_ID, pad_token_id=PADDING_ID
    )
    return network


def round_weights(network: Any, level_count: int) -> None:
    """Round each row of each matrix to `level_count` levels of each sign, in place.

    CTranslate2 scales a row by its largest magnitude too, so all rows then share the same few
    int8 values, which the archive's Huffman coding compresses.
    """
    for name, parameter in network.named_parameters():
        if parameter.ndim == 2 and "embed_positions" not in name:
            step = parameter.data.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / level_count
            parameter.data = (parameter.data / step).round() * step


def export_network(network: Any, tokenizer: Tokenizer, path: Path) -> None:
    """Write the archive that the learned editor loads: an int8 model and its tokenizer."""
    loader = BartLoader()
    network.config.normalize_before = False  # the converter reads it; BART is post-norm
    specification = loader.get_model_spec(network)
    loader.set_vocabulary(specification, _list_tokens(tokenizer))
    for stack in (specification.encoder, specification.decoder):
        positions = stack.position_encodings
        positions.encodings = positions.encodings[:MAX_TOKENS].half().float()  # they compress
    specification.config.decoder_start_token = SPECIAL_TOKENS[END_ID]
    specification.validate()
    specification.optimize(quantization="int8")
    with tempfile.TemporaryDirectory() as directory, zipfile.ZipFile(path, "w") as archive:
        specification.save(directory)
        tokenizer.save(f"{directory}/{TOKENIZER_FILE}", pretty=False)
        for file in sorted(Path(directory).iterdir()):
            archive.writestr(zipfile.ZipInfo(file.name), file.read_bytes(), zipfile.ZIP_DEFLATED)


def _list_tokens(tokenizer: Tokenizer) -> list[str]:
    vocabulary = tokenizer.get_vocab()
    return sorted(vocabulary, key=vocabulary.__getitem__)
