"""Score texts, and many small edits of one text, with a causal language model."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import lru_cache
from inspect import signature
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.utils import logging

from steerlib.arrays import Vector
from steerlib.text.span_edits import SpanEdit

WINDOW_STRIDE = 1200  # characters; a long text is scored in overlapping windows
WINDOW_OVERLAP = 200
FOLLOWING_TOKENS = 3  # tokens after an edit that are included in its score
MAX_BRANCH_TOKENS = 60
BRANCHES_PER_PASS = 128
TEXTS_PER_PASS = 16
LENGTH_BONUS = 3.5  # nats per token, which offsets the bias toward shorter phrases
VERIFICATION_TOLERANCE = 0.01  # nats


class Prefill(NamedTuple):
    """One forward pass over a window of text. Token 0 is the start token."""

    ids: list[int]
    ends: list[int]  # each token's end offset in the window
    states: torch.Tensor  # (tokens, hidden_size); row i predicts token i + 1
    cache: Any  # the attention keys and values


class Branch(NamedTuple):
    """`ids` replace tokens `start:stop` of a prefill."""

    start: int
    stop: int
    ids: list[int]


class LanguageModelScorer:
    """A causal language model from a directory or the Hugging Face hub, on the CPU."""

    def __init__(self, name: str):
        logging.disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
        except (OSError, ValueError) as error:
            raise OSError(f"could not open `guide` {name!r}: {error}") from error
        self.model.requires_grad_(False)
        self.head = self.model.get_output_embeddings()
        # Colab's transformers accepts only the second name, which later releases deprecate.
        parameters = signature(self.model.base_model.forward).parameters
        self._cache_argument = "cache" if "cache" in parameters else "past_key_values"
        tokens = self.tokenizer.batch_decode([[i] for i in range(len(self.tokenizer))])
        self._words = {i: w[1:] for i, w in enumerate(tokens) if w[:1] == " " and w[1:].isalpha()}
        self._word_ids = torch.tensor(list(self._words))
        self._get_prefill = lru_cache(maxsize=2)(self._compute_prefill)
        if self.model.config.model_type != "gpt2":
            self._verify_architecture(name)

    def score_texts(self, texts: Sequence[str]) -> Vector:
        """Return each text's log-probability in nats, plus `LENGTH_BONUS` for each token."""
        sequences = [self._get_ids(self._tokenize(text)) for text in texts]
        scores = np.zeros(len(texts))
        order = sorted(range(len(texts)), key=lambda index: len(sequences[index]))
        for indices in batched(order, TEXTS_PER_PASS, strict=False):
            rows = [torch.tensor(sequences[index]) for index in indices]
            # Attention is causal, so trailing padding affects no real token.
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
            states = self.model.base_model(input_ids=ids).last_hidden_state
            for index, row, row_states in zip(indices, rows, states, strict=True):
                losses = self._compute_losses(row_states[: len(row) - 1], row[1:].tolist())
                scores[index] = LENGTH_BONUS * len(losses) - float(losses.sum())
        return scores

    def score_edits(self, text: str, edits: Sequence[SpanEdit]) -> Vector:
        """Return the change in log-probability of each edit's tokens and the few that follow."""
        deltas = np.zeros(len(edits))
        for offset, window, indices in _iterate_windows(text, [edit.start for edit in edits]):
            prefill = self._get_prefill(window)
            for batch in batched(indices, BRANCHES_PER_PASS, strict=False):
                branches = [self._build_branch(prefill, window, edits[i], offset) for i in batch]
                # The output layer dominates the cost, so only the replaced tokens are scored.
                replaced = sorted({i for start, stop, _ in branches for i in range(start, stop)})
                old = np.zeros(len(prefill.ids))
                old[replaced] = self._compute_losses(
                    prefill.states[[i - 1 for i in replaced]], [prefill.ids[i] for i in replaced]
                ).tolist()
                new_losses = self._compute_branch_losses(prefill, branches)
                deltas[list(batch)] = [
                    old[start:stop].sum() - new + LENGTH_BONUS * (len(ids) - (stop - start))
                    for (start, stop, ids), new in zip(branches, new_losses, strict=True)
                ]
        return deltas

    def predict_words(self, text: str, starts: Sequence[int], count: int) -> list[list[str]]:
        """Return, for each character offset, the likeliest words to start there, in lowercase."""
        words: list[list[str]] = [[] for _ in starts]
        for offset, window, indices in _iterate_windows(text, starts):
            prefill = self._get_prefill(window)
            previous = [max(bisect_right(prefill.ends, starts[i] - offset) - 1, 0) for i in indices]
            logits = self.head(prefill.states[previous])[:, self._word_ids]
            top_ids = self._word_ids[logits.topk(min(count, len(self._words))).indices].tolist()
            for index, ids in zip(indices, top_ids, strict=True):
                words[index] = list(dict.fromkeys(self._words[i].lower() for i in ids))
        return words

    def _verify_architecture(self, name: str) -> None:
        """Refuse a model for which packed branches disagree with a plain forward pass.

        ALiBi, local attention and scaled logits each break an assumption of this class.
        """
        message = (
            f"`guide` {name!r} has an unsupported architecture ({self.model.config.model_type}); "
            "use a GPT-2 model"
        )
        try:
            prefill = self._compute_prefill(" ".join(map(str, range(400))))
            start = len(prefill.ids) // 2
            branch = Branch(start, start + 1, prefill.ids[1:9])
            packed = self._compute_branch_losses(prefill, [branch] * BRANCHES_PER_PASS)[-1]
            logits = self.model(input_ids=torch.tensor([prefill.ids[:start] + branch.ids])).logits
            plain = torch.nn.functional.cross_entropy(
                logits[0, start - 1 : -1], torch.tensor(branch.ids), reduction="sum"
            )
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
            raise ValueError(message) from error
        if not abs(packed - float(plain)) <= VERIFICATION_TOLERANCE:
            raise ValueError(message)

    def _tokenize(self, text: str) -> Any:
        return self.tokenizer(
            text.encode("utf-8", "replace").decode(),  # the tokenizer rejects lone surrogates
            add_special_tokens=False,
            return_offsets_mapping=True,
            verbose=False,
        )

    def _get_ids(self, encoded: Any) -> list[int]:
        """Prepend the start token, and truncate to leave positions for a branch."""
        max_length = self.model.config.max_position_embeddings - MAX_BRANCH_TOKENS - 4
        return [self.tokenizer.eos_token_id, *encoded["input_ids"]][:max_length]

    def _compute_prefill(self, window: str) -> Prefill:
        encoded = self._tokenize(window)
        ids = self._get_ids(encoded)
        ends = [0, *(end for _, end in encoded["offset_mapping"])][: len(ids)]
        cache = DynamicCache()
        return Prefill(ids, ends, self._compute_states(ids, cache), cache)

    def _compute_states(self, ids: list[int], cache: Any, **inputs: torch.Tensor) -> torch.Tensor:
        """Return shape (tokens, hidden_size), and append to `cache`."""
        return self.model.base_model(
            input_ids=torch.tensor([ids]), use_cache=True, **{self._cache_argument: cache}, **inputs
        ).last_hidden_state[0]

    def _compute_losses(self, states: torch.Tensor, ids: list[int]) -> torch.Tensor:
        """Return the negative log-likelihood of each of `ids`, given the preceding state."""
        targets = torch.tensor(ids, dtype=torch.long)
        return torch.nn.functional.cross_entropy(self.head(states), targets, reduction="none")

    def _build_branch(self, prefill: Prefill, window: str, edit: SpanEdit, offset: int) -> Branch:
        first, last = edit.start - offset, edit.end - offset
        start = bisect_right(prefill.ends, first)
        stop = min(bisect_right(prefill.ends, last) + FOLLOWING_TOKENS, len(prefill.ends))
        prefix = window[prefill.ends[start - 1] : first][-20:]
        new = prefix + edit.new + window[last : prefill.ends[stop - 1]]
        return Branch(start, stop, self._tokenize(new)["input_ids"][:MAX_BRANCH_TOKENS])

    def _compute_branch_losses(self, prefill: Prefill, branches: Sequence[Branch]) -> list[float]:
        """Score all branches in one pass. Each attends to its prefix and to itself only."""
        prefix_length = len(prefill.ids)
        segments = [Branch(0, 0, prefill.ids), *branches]
        segment_ids = torch.arange(len(segments)).repeat_interleave(
            torch.tensor([len(segment.ids) for segment in segments])
        )
        starts = torch.tensor([segment.start for segment in segments])[segment_ids]
        positions = starts + torch.cat([torch.arange(len(segment.ids)) for segment in segments])
        ids = [token_id for segment in segments for token_id in segment.ids]

        new = slice(prefix_length, None)
        attends_to_prefix = (segment_ids == 0) & (positions < starts[new, None])
        attends_to_self = (segment_ids == segment_ids[new, None]) & (
            positions <= positions[new, None]
        )
        states = self._compute_states(
            ids[new],
            deepcopy(prefill.cache),
            position_ids=positions[None, new],
            attention_mask=torch.where(attends_to_prefix | attends_to_self, 0.0, -1e9)[None, None],
        )
        states = torch.cat([prefill.states, states])
        previous = torch.where(positions == starts, starts, torch.arange(len(ids))) - 1
        losses = self._compute_losses(states[previous[new]], ids[new])
        return torch.zeros(len(branches)).index_add(0, segment_ids[new] - 1, losses).tolist()


def _iterate_windows(text: str, offsets: Sequence[int]) -> Iterator[tuple[int, str, list[int]]]:
    """Yield each window that contains any of `offsets`: its start, text and their indices."""
    indices_by_window = defaultdict(list)
    for index, offset in enumerate(offsets):
        indices_by_window[offset // WINDOW_STRIDE].append(index)
    for window_index, indices in indices_by_window.items():
        start = max(window_index * WINDOW_STRIDE - WINDOW_OVERLAP, 0)
        yield start, text[start : (window_index + 1) * WINDOW_STRIDE + WINDOW_OVERLAP], indices
