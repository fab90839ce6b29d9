"""The steps that all editors share: create tasks, enforce constraints, and build results."""

from collections.abc import Sequence

import numpy as np

from steerlib.editing.config import EditConfig
from steerlib.editing.constraints import Constraints, find_keep_spans, merge_spans
from steerlib.editing.editor import Editor, EditorOutput, EditTask
from steerlib.editing.goal import DEFAULT_CONFIDENCE, Goal
from steerlib.editing.result import Steering
from steerlib.editing.sentiment import is_english_sentiment_model
from steerlib.editing.state import EditState
from steerlib.models.base import Classifier, validate_classifier
from steerlib.text.protected_spans import find_protected_spans
from steerlib.text.span_edits import merge_edits
from steerlib.text.validation import validate_text


def create_tasks(
    model: Classifier,
    texts: Sequence[str],
    targets: Sequence[str | None],
    config: EditConfig,
    *,
    strict_keep: bool = False,
) -> list[EditTask]:
    """Classify validated `texts` in one batch. A target of None means the runner-up class."""
    encodings = model.encode_batch(texts)
    confidence = config.confidence if config.stops_at_goal else DEFAULT_CONFIDENCE
    protects_numbers = is_english_sentiment_model(model)
    tasks = []
    for encoding, logits, label in zip(
        encodings, model.compute_logits(encodings), targets, strict=True
    ):
        runner_up = int(np.argsort(-logits, kind="stable")[1])
        target = runner_up if label is None else model.get_label_index(label)
        locked_spans = find_keep_spans(encoding.text, config.keep, strict=strict_keep)
        locked_spans += find_protected_spans(encoding.text, include_numbers=protects_numbers)
        max_edits = config.get_max_edits(len(encoding.words))
        constraints = Constraints(max_edits, merge_spans(locked_spans))
        state = EditState(model, target, encoding, logits, constraints)
        tasks.append(EditTask(state, Goal(target, confidence)))
    return tasks


def create_task(model: Classifier, text: str, target: str | None, config: EditConfig) -> EditTask:
    """Like `create_tasks` for one text, in which every item of `keep` must occur."""
    model, text = validate_classifier(model), validate_text(text)
    return create_tasks(model, [text], [target], config, strict_keep=True)[0]


def run_editor(editor: Editor, tasks: Sequence[EditTask], config: EditConfig) -> list[Steering]:
    """Edit `tasks` in one batch, and return their results."""
    indices = [
        index
        for index, task in enumerate(tasks)
        if task.state.encoding.is_classifiable and task.state.remaining_edits > 0
    ]
    batch = editor.edit_batch([tasks[index] for index in indices]) if indices else ()
    outputs = dict(zip(indices, batch, strict=True))
    results = []
    for index, task in enumerate(tasks):
        output = outputs.get(index, EditorOutput())
        state = _apply_output(task, output, config)
        reason = _get_stop_reason(task, state)
        results.append(
            build_steering(task, state, config.editor_name, reason, output.unchanged_sentences)
        )
    return results


def build_steering(
    task: EditTask,
    final: EditState,
    method: str,
    reason: str,
    unchanged_sentences: Sequence[str] = (),
) -> Steering:
    """Return the result of editing `task.state` into `final`."""
    initial = task.state
    return Steering(
        original=initial.text,
        text=final.text,
        target=final.model.labels[final.target],
        method=method,
        original_probability=initial.probability,
        probability=final.probability,
        edits=final.edits,
        flipped=bool(final.logits.argmax() != initial.logits.argmax()),
        reached=final.satisfies(task.goal),
        reason=reason,
        read=initial.encoding.read_span,
        note=initial.encoding.note,
        unchanged_sentences=tuple(unchanged_sentences),
    )


def _apply_output(task: EditTask, output: EditorOutput, config: EditConfig) -> EditState:
    """Apply the edits of `output` that satisfy the constraints, whatever the editor checked."""
    initial, state = task.state, output.state or task.state
    edits = list(filter(state.allows, output.edits))[: max(state.remaining_edits, 0)]
    if not config.stops_at_goal:
        state = state.apply_edits(edits)
    elif not state.satisfies(task.goal):
        state = state.apply_edits(edits, until=task.goal)
    if output.state and (initial.locked_spans or state.remaining_edits < 0):
        changes = merge_edits(initial.text, state.edits)
        is_locked = initial.constraints.modifies_locked_span
        allowed = [change for change in changes if not is_locked(initial.text, change)]
        if len(allowed) < len(changes) or state.remaining_edits < 0:
            return initial.apply_edits(allowed[: initial.remaining_edits])
    return state


def _get_stop_reason(task: EditTask, final: EditState) -> str:
    if not task.state.encoding.is_classifiable:
        note = task.state.encoding.note
        return note[0].lower() + note[1:].removesuffix(".")
    if final.satisfies(task.goal):
        return f"{'reached' if final.edits else 'already there'}: {task.goal}"
    if final.remaining_edits <= 0:
        budget = final.constraints.max_edits
        return f"the budget of {budget} edit{'s' * (budget != 1)} is spent"
    return "no edit is left that moves the model toward the target"
