"""The post's edit: move the most opposing word along the gradient to its next nearest neighbor.

1. Select the word with the most negative score, g·w / ‖w‖.
2. Replace it with the first word that `w + step·g` reaches: the one with the largest 1 / step.
3. Repeat until the goal is met.

For speed, a long text takes several distant words from each gradient (`_select_words`), and writes
only frequent words if the model records their frequencies (`_get_frequent_candidates`).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from steerlib.arrays import Ids, Mask, Matrix, Vector
from steerlib.attribution.methods import compute_post_score
from steerlib.editing.config import EditConfig
from steerlib.editing.editor import EditorOutput, EditTask
from steerlib.editing.goal import Goal
from steerlib.editing.resources.language import get_language_resources
from steerlib.editing.state import EditState
from steerlib.embedding_space.gradient_path import compute_inverse_steps
from steerlib.models.base import Classifier, require_gradients
from steerlib.text.grammar import match_case
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import is_word

WORDS_PER_PRODUCT = 32  # bounds the (words, vocabulary_size) arrays


@dataclass(frozen=True)
class PostEditorConfig:
    """Selects the words that are edited from one gradient, before it is computed again."""

    min_text_length: int = 50  # in words; a shorter text gets one edit from each gradient
    min_word_distance: int = 3  # closer words interact, as "not" and "good" do
    min_score_ratio: float = 0.02  # of a word's score to the most negative one
    expected_gain_ratio: float = 0.3  # of an edit's gain in log-odds to its word's |g·w|
    frequent_word_count: int = 8000  # the replacements that a long text is limited to
    # Without a `confidence`, a long text is edited past the goal, because the model is convinced
    # while opinions against the target remain. Only words that cost this many log-odds qualify.
    final_confidence: float = 0.985
    min_opinion_attribution: float = 0.1


class _Candidates(NamedTuple):
    """The replacements that a search considers, one per row."""

    token_ids: Ids
    embeddings: Matrix
    norms: Vector
    mask: Mask


_FREQUENT_CANDIDATE_CACHE: WeakKeyDictionary[Classifier, _Candidates] = WeakKeyDictionary()


class PostEditor:
    """Replaces one word with one word. No position holds a word twice, so it cannot cycle."""

    settings = PostEditorConfig()

    def __init__(self, model: Classifier, config: EditConfig, *, ignores_goal: bool = False):
        self.model = require_gradients(model, "method='post'")
        self.ignores_goal = ignores_goal  # edit until the budget is spent
        self.stops_at_goal = config.stops_at_goal or ignores_goal

    def edit_batch(self, tasks: Sequence[EditTask]) -> list[EditorOutput]:
        return [EditorOutput(state=self._edit_text(task.state, task.goal)) for task in tasks]

    def propose_replacements(self, task: EditTask, word_index: int, count: int) -> list[SpanEdit]:
        state = task.state
        if not self._is_movable(state, word_index):
            return []
        candidates = self._get_all_candidates()
        (row,) = _compute_inverse_steps(candidates, state, [word_index], state.gradients)
        return list(islice(self._iterate_edits(state, word_index, candidates, row, []), count))

    def _edit_text(self, state: EditState, goal: Goal) -> EditState:
        visited: defaultdict[int, list[int]] = defaultdict(list)  # token ids, by word index
        while state.remaining_edits > 0 and (self.ignores_goal or not state.satisfies(goal)):
            if not (edits := self._find_edits(state, goal, visited)):
                break
            state = state.apply_edits(edits, until=goal)
        is_short = len(state.encoding.words) < self.settings.min_text_length
        if self.stops_at_goal or is_short or not visited:
            return state
        goal = Goal(goal.target, self.settings.final_confidence)
        while state.remaining_edits > 0 and not state.satisfies(goal):
            if not (edits := self._find_edits(state, goal, visited, opinions_only=True)):
                break
            state = state.apply_edits(edits, until=goal)
        return state

    def _find_edits(
        self,
        state: EditState,
        goal: Goal,
        visited: defaultdict[int, list[int]],
        opinions_only: bool = False,
    ) -> list[SpanEdit]:
        """Return the edits that the current gradient gives, the most opposing word first."""
        margin = float(goal.compute_remaining_margin(state.logits))
        gradients = -state.gradients if margin < 0 else state.gradients  # past a neutral goal
        embeddings = state.word_embeddings
        products = np.vecdot(gradients, embeddings)
        scores = compute_post_score(products, np.sqrt(np.vecdot(embeddings, embeddings)))
        order = np.argsort(scores, kind="stable").tolist()
        if opinions_only:
            is_opinion = products < -self.settings.min_opinion_attribution
            order = [index for index in order if is_opinion[index] and index not in visited]
        ranked = (index for index in order if self._is_movable(state, index))
        is_short = len(scores) < self.settings.min_text_length
        max_words = 1 if is_short or goal.is_neutral else state.remaining_edits
        is_exhaustive = is_short or self.ignores_goal
        candidates = (
            self._get_all_candidates() if is_exhaustive else self._get_frequent_candidates()
        )
        edits: list[SpanEdit] = []
        while not edits and (
            selected := self._select_words(ranked, scores, products, margin, max_words)
        ):
            for indices in map(list, batched(selected, WORDS_PER_PRODUCT, strict=False)):
                rows = _compute_inverse_steps(candidates, state, indices, gradients)
                for index, row in zip(indices, rows, strict=True):
                    path = self._iterate_edits(state, index, candidates, row, visited[index])
                    edits += islice(path, 1)
        return edits

    def _select_words(
        self, ranked: Iterator[int], scores: Vector, products: Vector, margin: float, limit: int
    ) -> list[int]:
        """Take words from `ranked` until their edits are expected to cover `margin`."""
        settings = self.settings
        selected: list[int] = []
        blocked: set[int] = set()
        for index in ranked:
            if selected and scores[index] > settings.min_score_ratio * min(scores[selected[0]], 0):
                break
            if index in blocked:
                continue
            selected.append(index)
            distance = settings.min_word_distance
            blocked.update(range(index - distance + 1, index + distance))
            margin += settings.expected_gain_ratio * products[index]
            if margin <= 0 or len(selected) == limit:
                break
        return selected

    def _is_movable(self, state: EditState, index: int) -> bool:
        encoding = state.encoding
        is_editable = state.editable_mask[index] and encoding.known[index]
        return bool(is_editable and is_word(encoding.words[index]) and state.gradients[index].any())

    def _get_all_candidates(self) -> _Candidates:
        model, mask = self.model, self.model.vocabulary.candidate_mask
        token_ids = np.arange(len(mask), dtype=np.int32)
        return _Candidates(token_ids, model.embeddings, model.embedding_norms, mask)

    def _get_frequent_candidates(self) -> _Candidates:
        """Return the most frequent words, whose matrix product takes a fraction of the time."""
        model, vocabulary = self.model, self.model.vocabulary
        if not (trigrams := get_language_resources(model).trigrams):
            return self._get_all_candidates()
        if model not in _FREQUENT_CANDIDATE_CACHE:
            known = (vocabulary.index[word] for word in trigrams.words if word in vocabulary.index)
            writable = filter(vocabulary.candidate_mask.__getitem__, known)
            ids = np.sort(
                np.fromiter(islice(writable, self.settings.frequent_word_count), np.int32)
            )
            embeddings = np.asfortranarray(model.embeddings[ids])  # the faster layout for BLAS
            _FREQUENT_CANDIDATE_CACHE[model] = _Candidates(
                ids, embeddings, model.embedding_norms[ids], np.ones(len(ids), bool)
            )
        return _FREQUENT_CANDIDATE_CACHE[model]

    def _iterate_edits(
        self,
        state: EditState,
        word_index: int,
        candidates: _Candidates,
        inverse_steps: Vector,
        visited: list[int],
    ) -> Iterator[SpanEdit]:
        """Yield edits of one word, in the order that its path reaches their replacements."""
        encoding = state.encoding
        word = encoding.words[word_index]
        visited += encoding.token_ids[encoding.get_token_indices(word_index)].tolist()
        while inverse_steps[row := int(inverse_steps.argmax())] > 0:
            inverse_steps[row] = 0
            if (token_id := int(candidates.token_ids[row])) in visited:
                continue
            token = self.model.vocabulary.words[token_id]
            new = match_case(token, word)
            if new != token and not self.model.is_in_vocabulary(new):  # a case-sensitive model
                new = token
            if state.allows(edit := SpanEdit(*encoding.spans[word_index], word, new)):
                yield edit


def _compute_inverse_steps(
    candidates: _Candidates, state: EditState, word_indices: list[int], gradients: Matrix
) -> Matrix:
    """Return shape (len(word_indices), candidate_count)."""
    starts, directions = state.word_embeddings[word_indices], gradients[word_indices]
    values = compute_inverse_steps(candidates.embeddings, starts, directions, candidates.norms)
    values[:, np.flatnonzero(~candidates.mask)] = 0
    return values
