"""The base class of the built-in and Keras backends: a tokenizer, embeddings and a network."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import batched, pairwise
from operator import itemgetter
from typing import Any, NoReturn

import numpy as np

from steerlib.arrays import Ids, Matrix
from steerlib.models.base import Classifier, DifferentiableClassifier, Encoding, IndexedResults
from steerlib.models.compiled import (
    FORK_ERROR,
    CompiledNetwork,
    Network,
    check_process,
    is_forked_process,
)
from steerlib.models.tokenizer import PaddedSequence, Splice, Tokenizer
from steerlib.serialization.archive import read_archive
from steerlib.text.span_edits import SpanEdit, compute_sequential_shifts

MAX_VARIANTS_PER_CALL = 256


class TensorFlowClassifier(DifferentiableClassifier):
    """A TensorFlow network over an embedding matrix. The network's weights must be final."""

    def __init__(
        self,
        labels: Sequence[str],
        tokenizer: Tokenizer,
        embeddings: Matrix,
        network: Network,
        *,
        metadata: Mapping[str, Any] | None = None,
        attachments: Mapping[str, bytes] | None = None,
    ):
        super().__init__(
            labels, tokenizer.vocabulary, embeddings, metadata=metadata, attachments=attachments
        )
        self.tokenizer = tokenizer
        self.network = network
        self.compiled = self._compile_network()

    def _compile_network(self) -> CompiledNetwork:
        return CompiledNetwork(self.network, self.embeddings, len(self.labels))

    def _encode(self, text: str) -> Encoding:
        check_process()
        return self.tokenizer.encode(text)

    def is_in_vocabulary(self, word: str) -> bool:
        return self._cached_vocabulary_test(word)

    @cached_property
    def _cached_vocabulary_test(self) -> Callable[[str], bool]:
        tokenizer = self.tokenizer

        def is_in_vocabulary(word: str) -> bool:
            ids = tokenizer.get_token_ids(word)
            # Some tokenizers drop unknown words, and many drop punctuation.
            return tokenizer.vocabulary.unknown_id not in ids if len(ids) else not word.isalpha()

        return lru_cache(1 << 16)(is_in_vocabulary)

    def compute_logits(self, encodings: Sequence[Encoding]) -> Matrix:
        return self.compute_logits_from_ids([encoding.token_ids for encoding in encodings])

    def compute_logits_from_ids(self, sequences: Sequence[Ids]) -> Matrix:
        """Return shape (len(sequences), class_count) for unpadded token id sequences."""
        logits = np.empty((len(sequences), len(self.labels)), np.float32)
        for indices, _, ids in self.iterate_batches(sequences):
            logits[indices] = self.compiled.compute_logits(ids)
        return logits

    def compute_gradients(self, encodings: Sequence[Encoding], target: int) -> IndexedResults:
        return self._run_backward(
            encodings,
            lambda ids: self.compiled.compute_gradients(ids, None, target),
        )

    def compute_gradient_x_input(
        self, encodings: Sequence[Encoding], target: int
    ) -> IndexedResults:
        return self._run_backward(
            encodings, lambda ids: self.compiled.compute_gradient_x_input(ids, target)
        )

    def compute_gradients_from_embeddings(
        self, encoding: Encoding, embeddings: Matrix, target: int
    ) -> tuple[Matrix, Matrix]:
        padded = self.tokenizer.pad(encoding.token_ids)
        ids = np.tile(padded.token_ids, (len(embeddings), 1))
        inputs = self.embeddings.take(ids, axis=0)  # (variants, padded length, embedding_dim)
        inputs[:, padded.columns] = embeddings[:, padded.read]
        logits, gradients = self.compiled.compute_gradients(ids, inputs, target)
        unpadded = _remove_padding(gradients.swapaxes(0, 1), padded, len(encoding.token_ids))
        return logits, unpadded.swapaxes(0, 1)

    def compute_edit_logits(
        self, encoding: Encoding, edits: Sequence[SpanEdit], *, cumulative: bool = False
    ) -> Matrix:
        """Tokenize only the edited words, where the tokenizer gives one token per word."""
        if encoding.word_indices is not None:
            return super().compute_edit_logits(encoding, edits, cumulative=cumulative)
        splices = [self.get_splice(encoding, edit) for edit in edits]
        if cumulative:
            spans = [splice[:2] for splice in splices]
            if any(a[1] > b[0] or a == b for a, b in pairwise(sorted(spans))):  # a shared token
                return super().compute_edit_logits(encoding, edits, cumulative=True)
            shifts = compute_sequential_shifts(spans, [len(splice.new) for splice in splices])
            splices = [
                Splice(start + shift, stop + shift, new)
                for (start, stop, new), shift in zip(splices, shifts, strict=True)
            ]
        return self.compute_splice_logits(encoding.token_ids, splices, cumulative=cumulative)

    def compute_deletion_logits(self, encoding: Encoding) -> Matrix:
        if encoding.word_indices is not None:
            return super().compute_deletion_logits(encoding)
        splices = [Splice(index, index + 1, ()) for index in encoding.read]
        return self.compute_splice_logits(encoding.token_ids, splices)

    def get_splice(self, encoding: Encoding, edit: SpanEdit) -> Splice:
        """Convert `edit` to token id space, for an encoding with one token per word."""
        text, spans = encoding.text, encoding.spans
        start = bisect_right(spans, edit.start, key=itemgetter(1))
        stop = bisect_left(spans, edit.end, key=itemgetter(0))

        def build_splice(start: int, stop: int) -> Splice:
            new = edit.new
            if start < stop:  # the tokens may extend past the edit
                new = text[spans[start][0] : edit.start] + new + text[edit.end : spans[stop - 1][1]]
            return Splice(start, stop, self.tokenizer.get_token_ids(new).tolist())

        splice = build_splice(start, stop)
        # The new text may merge with an adjacent token, as "n't" does after "is".
        before = int(start > 0 and spans[start - 1][1] == edit.start)
        after = int(stop < len(spans) and spans[stop][0] == edit.end)
        if before or after:
            extended = build_splice(start - before, stop + after)
            ids = splice.apply_to(encoding.token_ids, extended.start, extended.stop)
            return splice if ids.tolist() == extended.new else extended
        return splice

    def compute_splice_logits(
        self, token_ids: Ids, splices: Sequence[Splice], *, cumulative: bool = False
    ) -> Matrix:
        """Return shape (len(splices), class_count): the logits after each splice.

        If `cumulative`, each splice indexes the sequence that the preceding ones produced.
        """
        logits = [np.empty((0, len(self.labels)), np.float32)]
        steps = iterate_splice_inputs(token_ids, splices, cumulative)
        for chunk in batched(steps, MAX_VARIANTS_PER_CALL, strict=False):
            logits.append(self.compute_logits_from_ids([step.apply_to(ids) for ids, step in chunk]))
        return np.concatenate(logits)

    def iterate_batches(
        self, sequences: Sequence[Ids]
    ) -> Iterator[tuple[list[int], list[PaddedSequence], Ids]]:
        """Yield batches of equal padded length: their indices, padding and (batch, length) ids."""
        padded = [self.tokenizer.pad(ids) for ids in sequences]
        indices_by_length = defaultdict(list)
        for index, sequence in enumerate(padded):
            indices_by_length[len(sequence.token_ids)].append(index)
        for length, indices in indices_by_length.items():
            batch_size = max(self.tokens_per_batch // max(length, 1), 1)
            for first in range(0, len(indices), batch_size):
                batch_indices = indices[first : first + batch_size]
                batch = [padded[index] for index in batch_indices]
                yield batch_indices, batch, np.array([sequence.token_ids for sequence in batch])

    def _run_backward(
        self, encodings: Sequence[Encoding], run_batch: Callable[[Ids], list[Matrix]]
    ) -> IndexedResults:
        sequences = [encoding.token_ids for encoding in encodings]
        for indices, batch, ids in self.iterate_batches(sequences):
            for index, padded, logits, values in zip(indices, batch, *run_batch(ids), strict=True):
                yield index, logits, _remove_padding(values, padded, len(sequences[index]))

    def get_custom_objects(self) -> dict[str, Any]:
        """Return the user's classes and functions that `from_archive` needs, by name."""
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), self.to_bytes(), self.get_custom_objects())


def iterate_splice_inputs(
    token_ids: Ids, splices: Sequence[Splice], cumulative: bool
) -> Iterator[tuple[Ids, Splice]]:
    """Yield each splice with the sequence that it applies to."""
    for splice in splices:
        yield token_ids, splice
        if cumulative:
            token_ids = splice.apply_to(token_ids)


def _remove_padding(values: Matrix, padded: PaddedSequence, token_count: int) -> Matrix:
    """Return one row of `values` per token. A truncated token gets zeros."""
    read_values = values[padded.columns]
    if len(read_values) == token_count:
        return read_values
    unpadded = np.zeros((token_count, *values.shape[1:]), values.dtype)
    unpadded[padded.read] = read_values
    return unpadded


def _unpickle(cls: type[Classifier], data: bytes, custom_objects: Mapping[str, Any]) -> Classifier:
    if is_forked_process():
        return _ForkedClassifier()
    return cls.from_archive(read_archive(data, "the pickled model"), custom_objects)


class _ForkedClassifier(TensorFlowClassifier):
    """Raises on use. An error during unpickling would kill a pool's worker and hang the pool."""

    def __init__(self) -> None:
        pass

    def __getattr__(self, name: str) -> NoReturn:
        raise RuntimeError(FORK_ERROR)
