"""Select the editor behind `method="fluent"` and `method="gpt2"` for a model and its options."""

from collections.abc import Sequence

from steerlib.editing.config import EditConfig
from steerlib.editing.editor import Editor, EditorOutput, EditTask
from steerlib.editing.editors.substitution.editor import SubstitutionEditor
from steerlib.editing.goal import NEUTRAL_CONFIDENCE
from steerlib.editing.sentiment import get_label_polarity, is_english_sentiment_model
from steerlib.models.base import Classifier
from steerlib.text.span_edits import SpanEdit


def create_default_editor(model: Classifier, config: EditConfig) -> Editor:
    """Return the sentiment editor where it applies, and otherwise the substitution editor."""
    substitution_editor = SubstitutionEditor(model, config)
    is_neutral = config.confidence == NEUTRAL_CONFIDENCE
    if config.smallest or is_neutral or not is_english_sentiment_model(model):
        return substitution_editor
    if model.encode("").word_indices is not None:  # the rules need one token per word
        from steerlib.editing.editors.surrogate import SurrogateEditor

        return PolarityDispatcher(SurrogateEditor(config, substitution_editor), substitution_editor)
    from steerlib.editing.editors.rules.editor import RuleEditor

    return PolarityDispatcher(RuleEditor(model, config), substitution_editor)


class PolarityDispatcher:
    """Sends a task to `sentiment_editor` if its target is positive or negative, not neutral."""

    def __init__(self, sentiment_editor: Editor, other_editor: Editor):
        self.sentiment_editor, self.other_editor = sentiment_editor, other_editor

    def edit_batch(self, tasks: Sequence[EditTask]) -> list[EditorOutput]:
        outputs: dict[int, EditorOutput] = {}
        for editor in (self.sentiment_editor, self.other_editor):
            if indices := [i for i, task in enumerate(tasks) if self._get_editor(task) is editor]:
                batch = editor.edit_batch([tasks[index] for index in indices])
                outputs.update(zip(indices, batch, strict=True))
        return [outputs[index] for index in range(len(tasks))]

    def propose_replacements(
        self, task: EditTask, word_index: int, count: int
    ) -> Sequence[SpanEdit]:
        return self._get_editor(task).propose_replacements(task, word_index, count)

    def _get_editor(self, task: EditTask) -> Editor:
        has_polarity = get_label_polarity(task.state.model, task.goal.target) != 0
        return self.sentiment_editor if has_polarity else self.other_editor
