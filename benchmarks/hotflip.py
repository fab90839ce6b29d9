"""HotFlip (Ebrahimi et al., 2018) as a baseline: substitute by the best first-order gain."""

import numpy as np

from steerlib.editing.config import EditConfig
from steerlib.editing.pipeline import create_task
from steerlib.models.base import DifferentiableClassifier
from steerlib.text.span_edits import SpanEdit


def run_hotflip(model: DifferentiableClassifier, text: str, target: str) -> str:
    """Replace words, each at most once, until the default goal of `steer` is met."""
    task = create_task(model, text, target, EditConfig())
    state = task.state
    candidate_ids = np.flatnonzero(model.vocabulary.candidate_mask)
    candidates = model.embeddings[candidate_ids]
    is_editable = model.vocabulary.word_mask[state.encoding.token_ids]
    while not state.satisfies(task.goal) and is_editable.any():
        gradients, embeddings = state.gradients, model.embeddings[state.encoding.token_ids]
        # (words, candidates)
        deltas = gradients @ candidates.T - np.vecdot(gradients, embeddings)[:, None]
        deltas[~is_editable] = -np.inf
        word_index, column = np.unravel_index(deltas.argmax(), deltas.shape)
        is_editable[word_index] = False
        start, end = state.encoding.spans[word_index]
        new = model.vocabulary.words[candidate_ids[column]]
        state = state.apply_edits([SpanEdit(start, end, state.text[start:end], new)])
    return state.text
