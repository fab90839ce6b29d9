"""The rule-based search as an `Editor`."""

from collections.abc import Sequence

from steerlib.editing.config import EditConfig
from steerlib.editing.editor import EditorOutput, EditTask
from steerlib.editing.editors.rules.guide import Guide
from steerlib.editing.editors.rules.passage import Passage
from steerlib.editing.editors.rules.proposers.proposal import Brief, Effort
from steerlib.editing.editors.rules.request import Request
from steerlib.editing.editors.rules.search import edit_fluently, options_for
from steerlib.editing.language_model.loading import load_language_model
from steerlib.models.base import Classifier
from steerlib.models.tensorflow import TensorFlowClassifier
from steerlib.text.span_edits import SpanEdit


class RuleEditor:
    def __init__(self, model: Classifier, config: EditConfig):
        if not isinstance(model, TensorFlowClassifier) or model.encode("").word_indices is not None:
            raise ValueError(f"method={config.editor_name!r} needs a model with one token per word")
        self.config = config
        is_guided = config.editor_name == "gpt2"
        self.guide = Guide(load_language_model(config.guide)) if is_guided else None

    def edit_batch(self, tasks: Sequence[EditTask]) -> list[EditorOutput]:
        return [EditorOutput(state=edit_fluently(t.state, self._build_request(t))) for t in tasks]

    def propose_replacements(self, task: EditTask, word_index: int, count: int) -> list[SpanEdit]:
        start, end = task.state.encoding.spans[word_index]
        passage = Passage(task.state)
        brief = Brief(passage, Effort.SIMILAR, focus=passage.covered([(start, end)]))
        return [
            option.change
            for option in options_for(brief, self._build_request(task), 2 * count)
            if option.gain > 0 and option.change.start < end and start < option.change.end
        ]

    def _build_request(self, task: EditTask) -> Request:
        config, budget = self.config, task.state.constraints.max_edits
        thorough = not config.stops_at_goal
        return Request(task.goal, budget, config.fluency, thorough, config.smallest, self.guide)
