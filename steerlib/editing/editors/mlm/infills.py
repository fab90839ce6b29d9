"""Propose the words that a masked language model predicts at a word or between two words."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import regex

from steerlib.arrays import Matrix, Vector
from steerlib.editing.editors.mlm.candidates import Candidate, Check
from steerlib.editing.editors.mlm.config import MaskedSearchConfig
from steerlib.editing.editors.substitution.candidates import (
    build_substitution,
    expand_to_amount,
    is_sentence_start,
)
from steerlib.editing.editors.substitution.context import select_language_resources
from steerlib.editing.state import EditState
from steerlib.models.base import DifferentiableClassifier, compute_log_odds
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span, is_word, normalize_word

if TYPE_CHECKING:
    from steerlib.editing.editors.mlm.language_model import MaskedLanguageModel

SHORTLIST_SIZE = 24  # per mask
# Byte-level tokenizers write a text's first word without a space, which is not a listed word.
TEXT_START = "-"
_NON_WORD = regex.compile(r"[b-df-hj-np-tv-xzB-DF-HJ-NP-TV-XZ]{1,2}|\d.*")
_JOINED_WORD = regex.compile(r"\w[-'’/&=_.]\w")


class InfillProposer:
    """For one text and target. It caches the predictions and the classifier's view of each word."""

    def __init__(
        self, language_model: "MaskedLanguageModel", state: EditState, config: MaskedSearchConfig
    ):
        self.language_model, self.config = language_model, config
        trigrams = select_language_resources(state).trigrams
        words = filter(str.isalpha, trigrams.words if trigrams else ())
        self._function_words = set(islice(words, config.risk.function_word_count))
        self._predictions: dict[tuple[str, str], dict[str, float]] = {}
        # A word's embedding, or without gradients its log-odds alone. None if it is unknown.
        self._features: dict[str, Vector | None] = {}

    def propose_substitutions(
        self, state: EditState, gradients: Matrix | None, word_indices: Iterable[int], sign: float
    ) -> list[Candidate]:
        """Return replacements of the words whose estimated gain has the given `sign`."""
        indices = [index for index in word_indices if is_word(state.encoding.words[index])]
        rows = self._predict_words(state, [expand_to_amount(state, index) for index in indices])
        candidates = []
        for index, row in zip(indices, rows, strict=True):
            old = state.encoding.words[index]
            if not (words := [w for w in row if not (old.isalpha() and _NON_WORD.fullmatch(w))]):
                continue
            if gradients is None:
                self._compute_features(state, [old])
                baseline = self._features[old]
                gains = self._get_features(words)[:, 0] - (0 if baseline is None else baseline)
            else:
                gains = (self._get_features(words) - state.word_embeddings[index]) @ gradients[
                    index
                ]
            risks = self._score_substitutions(state, index, words, [row[word] for word in words])
            for rank in _select_shortlist(sign * gains, risks):
                if edit := build_substitution(state, index, words[rank]):
                    gain, risk = float(gains[rank]), float(risks[rank])
                    candidates.append(Candidate(edit, gain, risk, Check.NEIGHBORS))
        return candidates

    def propose_insertions(
        self, state: EditState, gradients: Matrix | None, word_indices: Iterable[int], sign: float
    ) -> list[Candidate]:
        """Return insertions after the words, whose estimated gain has the given `sign`."""
        text, config, ends = state.text, self.config.risk, {}
        for index in word_indices:
            end = state.encoding.spans[index][1]
            if text[end - 1].isalnum() and regex.match(r"[.,!?]*(?:\s|\Z)", text, pos=end):
                ends[index] = end
        rows = self._predict_words(state, [(end, end) for end in ends.values()])
        candidates = []
        for (index, end), row in zip(ends.items(), rows, strict=True):
            if not (words := [word for word in row if not _NON_WORD.fullmatch(word)]):
                continue
            features = self._get_features(words)
            gains = features[:, 0] if gradients is None else features @ gradients[index]
            nats = np.maximum([-row[word] - config.free_nats for word in words], 0)
            risks = config.insertion + config.insertion_weight * nats
            risks += config.repetition * self._find_repetitions(state, index, words)
            risks += config.class_change * np.array(list(map(self._is_function_word, words)))
            risks += config.case_change * np.array([word.istitle() for word in words])
            for rank in _select_shortlist(sign * gains, risks):
                edit = SpanEdit(end, end, "", f" {words[rank]}")
                gain, risk = float(gains[rank]), float(risks[rank])
                candidates.append(Candidate(edit, gain, risk, Check.NEIGHBORS))
        return candidates

    def _score_substitutions(
        self, state: EditState, index: int, words: Sequence[str], log_probabilities: Sequence[float]
    ) -> Vector:
        """Return the risk of replacing the word at `index` with each of `words`."""
        config, old = self.config.risk, state.encoding.words[index]
        start, end = state.encoding.spans[index]
        is_function_word = np.array(list(map(self._is_function_word, words)))
        was_function_word = self._is_function_word(old)
        nats = np.maximum(-np.array(log_probabilities) - config.free_nats, 0)
        risks = nats * np.where(
            is_function_word | was_function_word,
            config.function_word_weight,
            config.content_word_weight,
        )
        risks += config.function_word * was_function_word
        risks += config.class_change * (is_function_word != was_function_word)
        is_cased = not old.isupper() and not is_sentence_start(state.text, start)
        similarities = self.language_model.compute_similarities(
            old if is_cased else old.lower(), words
        )
        risks += config.dissimilarity_weight * np.maximum(config.free_similarity - similarities, 0)
        suffix = get_inflection_suffix(old.lower())
        risks += [
            config.inflection_change * (get_inflection_suffix(word.lower()) != suffix)
            + config.case_change * (is_cased and word[0].isupper() != old[0].isupper())
            for word in words
        ]
        risks += config.repetition * self._find_repetitions(state, index, words)
        is_joined = _JOINED_WORD.search(state.text, max(start - 2, 0), end + 2) is not None
        return risks + config.joined_word * is_joined

    def _is_function_word(self, word: str) -> bool:
        return normalize_word(word) in self._function_words

    def _find_repetitions(self, state: EditState, index: int, words: Sequence[str]) -> Vector:
        """Return 1 for each of `words` that occurs near `index`, and otherwise 0."""

        def get_stems(radius: int) -> set[str]:
            nearby = state.encoding.words[max(index - radius, 0) : index + radius + 1]
            return {word.lower().removesuffix("s") for word in nearby}

        adjacent, nearby = get_stems(2), get_stems(self.config.risk.repetition_radius)
        return np.array(
            [
                word.lower().removesuffix("s")
                in (adjacent if self._is_function_word(word) else nearby)
                for word in words
            ],
            float,
        )

    def _predict_words(self, state: EditState, spans: Sequence[Span]) -> list[dict[str, float]]:
        """Return the predictions for each span that the classifier knows."""
        text, config = state.text, self.config

        def get_context(span: Span, length: int) -> tuple[str, str]:
            start, end = span
            before = text[max(start - length, 0) : start]
            return before if before.strip() else TEXT_START, text[end : end + length]

        keys = [get_context(span, config.cache_characters) for span in spans]
        missing = {
            key: get_context(span, config.context_characters)
            for key, span in zip(keys, spans, strict=True)
            if key not in self._predictions
        }
        contexts = list(missing.values())
        rows = self.language_model.predict_words(contexts, config.predictions_per_word)
        self._compute_features(state, [word for row in rows for word in row])
        for key, row in zip(missing, rows, strict=True):
            self._predictions[key] = {
                word: score for word, score in row.items() if self._features[word] is not None
            }
        return [self._predictions[key] for key in keys]

    def _compute_features(self, state: EditState, words: Iterable[str]) -> None:
        model = state.model
        new_words = [word for word in dict.fromkeys(words) if word not in self._features]
        self._features.update(dict.fromkeys(new_words))
        known = [e for e in model.encode_batch(new_words) if e.words and e.known.all()]
        if isinstance(model, DifferentiableClassifier):
            features = [model.get_word_embeddings(encoding).mean(axis=0) for encoding in known]
        else:
            features = list(compute_log_odds(model.compute_logits(known), state.target)[:, None])
        self._features.update(zip((encoding.text for encoding in known), features, strict=True))

    def _get_features(self, words: Sequence[str]) -> Matrix:
        return np.array([self._features[word] for word in words])


def _select_shortlist(gains: Vector, risks: Vector) -> list[int]:
    """Return the indices of the best ratios of a positive gain to risk."""
    order = np.argsort(risks - np.log(np.maximum(gains, 1e-9)), kind="stable")
    return [index for index in order[:SHORTLIST_SIZE].tolist() if gains[index] > 0]
