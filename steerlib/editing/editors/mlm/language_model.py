"""Predict and score masked tokens. Importing this module imports torch."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForMaskedLM

from steerlib.arrays import Matrix, Vector
from steerlib.models.huggingface.pretrained import load_network, load_tokenizer, select_device
from steerlib.models.huggingface.tokenization import build_vocabulary, replace_surrogates

SEQUENCES_PER_PASS = 16
MAX_SIDE_TOKENS = 16  # on each side of a predicted word
MAX_NEIGHBOR_SIDE_TOKENS = 8  # on each side of a scored token

type MaskedSequence = tuple[Sequence[int], Sequence[int]]  # the token ids before and after a mask


class MaskedLanguageModel:
    """A masked language model from a directory or the Hugging Face hub."""

    def __init__(self, name: str):
        network = load_network(AutoModelForMaskedLM, name, "guide", "masked language model")
        self.network = network.to(select_device()).eval().requires_grad_(False)
        self.tokenizer = load_tokenizer(name)
        if self.tokenizer.mask_token_id is None or network.config.is_encoder_decoder:
            raise ValueError(f"`guide` must be an encoder with a mask token. Received: {name!r}")
        vocabulary = build_vocabulary(self.tokenizer)
        self.words = vocabulary.words
        word_ids = [i for word, i in vocabulary.index.items() if word[:1].isalnum()]
        self._word_ids = torch.tensor(word_ids, device=self.network.device)
        self._word_index = vocabulary.index
        self._embeddings = network.get_input_embeddings().weight
        self._center = self._embeddings[: len(self.words)].mean(dim=0)
        self._template = self.tokenizer(self.tokenizer.mask_token)["input_ids"]

    def predict_words(
        self, contexts: Sequence[tuple[str, str]], count: int
    ) -> list[dict[str, float]]:
        """Return the likeliest words between each pair of strings, with their log-probabilities."""
        sequences = []
        for before, after in contexts:
            left, right = self._tokenize(before.rstrip()), self._tokenize(after)
            if after[:1].strip() and right and not self.tokenizer.decode(right[:1]).strip():
                right = right[1:]  # the space that SentencePiece prepends
            sequences.append((left[-MAX_SIDE_TOKENS:], right[:MAX_SIDE_TOKENS]))
        predictions = []
        for scores in self._iterate_log_probabilities(sequences):
            values, columns = scores[self._word_ids].topk(min(count, len(self._word_ids)))
            words = (self.words[token_id] for token_id in self._word_ids[columns].tolist())
            predictions.append(dict(zip(words, values.tolist(), strict=True)))
        return predictions

    def score_neighbors(self, contexts: Sequence[tuple[str, str, str]]) -> Matrix:
        """Return the log-probabilities of the tokens on each side of each middle string.

        Each token is masked in turn. The shape is (len(contexts), 2), with 0 for a missing token.
        """
        cells, sequences, expected_ids = [], [], []
        for row, (before, middle, after) in enumerate(contexts):
            text = replace_surrogates(before + middle + after)
            tokens = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
            ids, offsets = tokens["input_ids"], tokens["offset_mapping"]
            ends = [(i, end) for i, (start, end) in enumerate(offsets) if text[start:end].strip()]
            left = [index for index, end in ends if end <= len(before)][-1:]
            right = [index for index, end in ends if end > len(before + middle)][:1]
            for column, indices in enumerate((left, right)):
                for index in indices:
                    first = max(index - MAX_NEIGHBOR_SIDE_TOKENS, 0)
                    following = ids[index + 1 : index + 1 + MAX_NEIGHBOR_SIDE_TOKENS]
                    cells.append((row, column))
                    sequences.append((ids[first:index], following))
                    expected_ids.append(ids[index])
        scores = np.zeros((len(contexts), 2), np.float32)
        rows = self._iterate_log_probabilities(sequences)
        for cell, token_id, log_probabilities in zip(cells, expected_ids, rows, strict=True):
            scores[cell] = float(log_probabilities[token_id])
        return scores

    def compute_similarities(self, word: str, predicted_words: Sequence[str]) -> Vector:
        """Return the cosine of `word` with each of `predicted_words`, in the input embeddings."""
        embedding = self._embeddings[self._tokenize(f" {word}")].mean(dim=0) - self._center
        others = self._embeddings[[self._word_index[other] for other in predicted_words]]
        similarities = torch.cosine_similarity(others - self._center, embedding[None])
        return similarities.nan_to_num().cpu().numpy()

    def _iterate_log_probabilities(
        self, sequences: Sequence[MaskedSequence]
    ) -> Iterator[torch.Tensor]:
        """Yield shape (vocabulary_size,) for each mask."""
        for batch in batched(sequences, SEQUENCES_PER_PASS, strict=False):
            yield from self._compute_logits(batch).log_softmax(dim=1)

    def _compute_logits(self, sequences: Sequence[MaskedSequence]) -> torch.Tensor:
        """Return shape (len(sequences), vocabulary_size), at each mask."""
        tokenizer, template = self.tokenizer, self._template
        slot = template.index(tokenizer.mask_token_id)
        ids = [
            [*template[:slot], *left, template[slot], *right, *template[slot + 1 :]]
            for left, right in sequences
        ]
        positions = [slot + len(left) for left, _ in sequences]
        inputs = tokenizer.pad({"input_ids": ids}, padding_side="right", return_tensors="pt")

        def select_positions(_module: Any, _inputs: Any, output: Any) -> Any:
            """The output layer dominates the cost, so it gets only the masked positions."""
            states = output.last_hidden_state
            output.last_hidden_state = states[torch.arange(len(positions)), positions][:, None]
            return output

        with (
            torch.inference_mode(),
            self.network.base_model.register_forward_hook(select_positions),
        ):
            return self.network(**inputs.to(self.network.device)).logits[:, 0]

    def _tokenize(self, text: str) -> list[int]:
        return self.tokenizer(replace_surrogates(text), add_special_tokens=False)["input_ids"]
