"""An editor that is exactly as slow as a test needs, in this process or in a kernel."""

import operator
import time

from steerlib.editing.config import EditConfig
from steerlib.editing.editor import create_editor
from steerlib.editing.registry import EDITORS, EditorEntry

PATHS = {}


class GatedEditor:
    """Calls the model while the gate file exists, and then delegates to the default editor."""

    def __init__(self, model, config):
        self.model, self.editor = model, create_editor(model, EditConfig())
        self.propose_replacements = self.editor.propose_replacements

    def edit_batch(self, tasks):
        while PATHS["gate"].exists():
            self.model.encode("")
            time.sleep(0.02)
        return self.editor.edit_batch(tasks)


def register_gated_editor(gate_path, set_item=operator.setitem):
    set_item(PATHS, "gate", gate_path)
    set_item(EDITORS, "gated", EditorEntry(f"{__name__}:GatedEditor"))
