"""Propose neighbors in the classifier's own embedding space, and deletions."""

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from steerlib.arrays import Vector
from steerlib.editing.editors.substitution.candidates import (
    Candidate,
    ProposalRequest,
    build_deletion,
    is_name,
    is_sentence_start,
    select_substitutions,
)
from steerlib.editing.editors.substitution.config import NaturalnessConfig
from steerlib.editing.editors.substitution.context import score_contexts, select_language_resources
from steerlib.editing.editors.substitution.neighbors import Shortlist, find_shortlists
from steerlib.editing.state import EditState
from steerlib.models.base import DifferentiableClassifier
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.tokenization import is_alphabetic, normalize_word

DEFAULT_CONFIG = NaturalnessConfig()


@dataclass(frozen=True)
class EmbeddingProposer:
    """For a model without gradients, it proposes only deletions."""

    config: NaturalnessConfig = DEFAULT_CONFIG

    def propose_candidates(self, request: ProposalRequest) -> list[Candidate]:
        state, config = request.state, self.config
        if not isinstance(state.model, DifferentiableClassifier):
            return propose_deletions(request, config)
        shortlists = [s for s in find_shortlists(state.model, request, config) if s.words]
        deletable = request.word_indices
        if not (config.deletes_replaceable_words or request.is_retry):
            replaceable = {s.word_index for s in shortlists if is_alphabetic(s.words[0])}
            deletable = [index for index in deletable if index not in replaceable]
        candidates = propose_deletions(replace(request, word_indices=deletable), config)
        if not shortlists:
            return candidates
        resources = select_language_resources(state)
        replacements = [(shortlist.word_index, shortlist.words) for shortlist in shortlists]
        contexts = score_contexts(resources, state.encoding, replacements, config.unigram_discount)
        progress = np.split(
            request.estimate_progress(np.concatenate([s.gains for s in shortlists])),
            np.cumsum([len(shortlist.words) for shortlist in shortlists[:-1]], dtype=int),
        )
        for shortlist, context, word_progress in zip(shortlists, contexts, progress, strict=True):
            naturalness = config.context_weight * np.minimum(context, 2)
            naturalness += self._score_words(state, shortlist, resources.names)
            candidates += select_substitutions(
                request, shortlist.word_index, shortlist.words, word_progress, naturalness
            )
        return candidates

    def _score_words(self, state: EditState, shortlist: Shortlist, names: Container[str]) -> Vector:
        """Return the terms of naturalness that need no language model."""
        config, index = self.config, shortlist.word_index
        suffix = get_inflection_suffix(normalize_word(state.encoding.words[index]))
        nearby = set(map(normalize_word, state.encoding.words[max(index - 3, 0) : index + 4]))
        replaces_name = is_name(state, index)
        penalties = np.array(
            [
                config.inflection_penalty * (get_inflection_suffix(word) != suffix)
                + config.name_penalty * ((word in names or word[0].isupper()) != replaces_name)
                + config.repetition_penalty * (word in nearby)
                for word in shortlist.words
            ]
        )
        is_function_word = shortlist.ranks < config.function_word_count
        penalties += config.function_word_penalty * (is_function_word != shortlist.is_function_word)
        rarities = np.log(np.maximum(shortlist.ranks / 1000, 1))
        similarity_scores = config.similarity_weight * (shortlist.similarities - 1)
        return similarity_scores - config.rarity_weight * rarities - penalties


def propose_deletions(request: ProposalRequest, config: NaturalnessConfig) -> list[Candidate]:
    """Return the deletion of each requested word that may oppose the goal."""
    state, indices = request.state, request.word_indices
    if not indices:
        return []
    if request.gradients is not None and not request.is_retry:
        products = np.vecdot(request.gradients[indices], state.word_embeddings[indices])
        indices = [i for i, p in zip(indices, products, strict=True) if p * request.margin < 0]
    contexts = score_contexts(
        select_language_resources(state),
        state.encoding,
        [(index, [""]) for index in indices],
        config.unigram_discount,
    )
    candidates = []
    for index, (context,) in zip(indices, contexts, strict=True):
        word = normalize_word(state.encoding.words[index])
        carries_syntax = is_alphabetic(word) or word in ".,;:?()\"'-"
        penalty = config.deletion_penalty if carries_syntax else config.symbol_deletion_penalty
        naturalness = config.context_weight * min(context, 2) - penalty
        edit = build_deletion(state, index)
        following = state.text[edit.end : edit.end + 1]
        strands_punctuation = following in tuple(".,!?") and is_sentence_start(
            state.text, edit.start
        )
        if request.is_retry or not (carries_syntax and strands_punctuation):
            candidates.append(Candidate(index, edit, naturalness))
    if state.model.is_expensive and not request.is_retry:
        return sorted(candidates, key=lambda candidate: -candidate.naturalness)[:1]
    return candidates
