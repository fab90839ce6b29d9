"""The table of editors. Each is imported when first used."""

from typing import NamedTuple


class EditorEntry(NamedTuple):
    factory: str  # the import path of a callable (model, config) -> Editor
    accepts_guide: bool = False
    default_guide: str = ""  # the hub model that it downloads if given no `guide`
    requires_gradients: bool = False


DEFAULT_EDITOR = "fluent"
EDITORS = {
    "fluent": EditorEntry("steerlib.editing.editors.default:create_default_editor"),
    "gpt2": EditorEntry(
        "steerlib.editing.editors.default:create_default_editor", True, "distilbert/distilgpt2"
    ),
    "mlm": EditorEntry(
        "steerlib.editing.editors.mlm.editor:create_masked_editor", True, "FacebookAI/roberta-base"
    ),
    "llm": EditorEntry("steerlib.editing.editors.llm:create_llm_editor", True),
    "learned": EditorEntry("steerlib.editing.editors.learned.loading:create_learned_editor", True),
    "post": EditorEntry("steerlib.editing.editors.post:PostEditor", requires_gradients=True),
}
