"""Evaluate an additive network on many sequences, and on edits of one from their windows."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from steerlib.arrays import Ids, Matrix
from steerlib.models.builtin.additive import CompiledAdditiveNetwork
from steerlib.models.tensorflow import iterate_splice_inputs
from steerlib.models.tokenizer import Splice, Tokenizer

MAX_CACHED_TOKENS = 1 << 18  # about 10 MB
MAX_CACHED_WINDOWS = 1024  # per call


class TermEvaluator:
    """Computes sums of terms, and caches the per-token terms of recent texts.

    A search scores many edits of one text, applies a few, and repeats. With the cache, the whole
    text runs only once, and every later call runs only the windows around its edits.
    """

    def __init__(
        self, compiled: CompiledAdditiveNetwork, tokenizer: Tokenizer, tokens_per_batch: int
    ):
        self.compiled = compiled
        self.tokenizer = tokenizer
        self.tokens_per_batch = tokens_per_batch
        self.clear_cache()

    def clear_cache(self) -> None:
        self._cache: dict[bytes, Matrix] = {}
        self._cached_token_count = 0

    def sum_terms(self, sequences: Sequence[Ids]) -> Matrix:
        """Return shape (len(sequences), term_count)."""
        return np.array([_sum_rows(terms) for terms in self._iterate_cached_terms(sequences)])

    def sum_spliced_terms(
        self, token_ids: Ids, splices: Sequence[Splice], cumulative: bool
    ) -> Matrix:
        """Return shape (len(splices), term_count): the sums after each splice."""
        (terms,) = self._iterate_cached_terms([token_ids])
        # A splice changes the terms within the radius, and those depend on twice the radius.
        radius = self.compiled.network.receptive_field_radius
        windows = (
            splice.apply_to(ids, max(splice.start - 2 * radius, 0), splice.stop + 2 * radius)
            for ids, splice in iterate_splice_inputs(token_ids, splices, cumulative)
        )
        if len(splices) <= MAX_CACHED_WINDOWS:  # a search scores an edit again when it applies it
            all_window_terms = self._iterate_cached_terms(list(windows))
        else:
            all_window_terms = self._iterate_terms(windows)
        # The caller applies some prefix of a cumulative sequence, and then needs its terms.
        caches_prefixes = len(splices) * len(token_ids) <= MAX_CACHED_TOKENS // 8
        total, sums = _sum_rows(terms), []
        terms = terms.copy() if cumulative else terms
        steps = iterate_splice_inputs(token_ids, splices, cumulative)
        for (ids, splice), window_terms in zip(steps, all_window_terms, strict=True):
            first, last = max(splice.start - radius, 0), min(splice.stop + radius, len(ids))
            offset = first - max(splice.start - 2 * radius, 0)
            count = last - first + len(splice.new) - (splice.stop - splice.start)
            new_terms = window_terms[offset : offset + count]
            sums.append(total + _sum_rows(new_terms) - _sum_rows(terms[first:last]))
            if not cumulative:
                continue
            total = sums[-1]
            if count == last - first:
                terms[first:last] = new_terms
            else:
                terms = np.concatenate([terms[:first], new_terms, terms[last:]])
            if caches_prefixes or len(sums) == len(splices):
                self._store_terms(splice.apply_to(ids), terms.copy())
        return np.array(sums)

    def _iterate_cached_terms(self, sequences: Sequence[Ids]) -> Iterator[Matrix]:
        cached = [self._cache.get(_get_key(ids)) for ids in sequences]
        missing = (ids for ids, terms in zip(sequences, cached, strict=True) if terms is None)
        computed = self._iterate_terms(missing)
        for ids, terms in zip(sequences, cached, strict=True):
            yield self._store_terms(ids, next(computed)) if terms is None else terms

    def _store_terms(self, token_ids: Ids, terms: Matrix) -> Matrix:
        if len(token_ids) <= MAX_CACHED_TOKENS:
            self._cached_token_count += len(token_ids) + 8  # an entry has a fixed overhead too
            if self._cached_token_count > MAX_CACHED_TOKENS:
                self.clear_cache()
            self._cache[_get_key(token_ids)] = terms
        return terms

    def _iterate_terms(self, sequences: Iterable[Ids]) -> Iterator[Matrix]:
        """Yield shape (len(ids), term_count) for each, packing any lengths into one sequence."""
        separator = np.zeros(self.compiled.network.separator_length, np.int32)
        for batch in self._iterate_batches(sequences, len(separator)):
            packed = np.concatenate([part for ids in batch for part in (ids, separator)])
            terms = self.compiled.compute_terms(self.tokenizer.pad(packed).token_ids[None])[0]
            start = 0
            for ids in batch:
                yield terms[start : start + len(ids)]
                start += len(ids) + len(separator)

    def _iterate_batches(self, sequences: Iterable[Ids], gap: int) -> Iterator[list[Ids]]:
        batch: list[Ids] = []
        token_count = 0
        for ids in sequences:
            if batch and token_count + len(ids) + gap > self.tokens_per_batch:
                yield batch
                batch, token_count = [], 0
            batch.append(ids)
            token_count += len(ids) + gap
        if batch:
            yield batch


def _get_key(token_ids: Ids) -> bytes:
    return np.asarray(token_ids, np.int32).tobytes()


def _sum_rows(terms: Matrix) -> Matrix:
    return np.add.reduce(terms, axis=0, dtype=np.float64)
