"""The controls for the selected word: keep it, or choose its replacement."""

import ipywidgets as widgets

from steerlib.text.span_edits import SpanEdit
from steerlib.views import formatting
from steerlib.widgets.controls import (
    add_classes,
    create_button,
    create_input,
    create_row,
    set_options,
)
from steerlib.widgets.overrides import overlaps_span
from steerlib.widgets.panel import Panel
from steerlib.widgets.state import StudioState

NO_OVERRIDE = ""  # an option's value; None would leave the list without a selection
VISIBLE_ROW_COUNT = 6


class WordControls(widgets.VBox):
    """Part of the studio, whose `parent` panel runs the actions and calls `draw_widgets`."""

    def __init__(self, parent: Panel, state: StudioState):
        super().__init__()
        self.state = state
        self._drawn_key: object = None
        self.word = create_input(widgets.Dropdown, "word", "Word")
        self.keep = create_button("keep", "Keep")
        self.replacement = create_input(widgets.Select, "replacement", "", rows=VISIBLE_ROW_COUNT)
        self.custom = create_input(
            widgets.Text,
            "custom",
            "Or write your own",
            placeholder="then press Enter",
            continuous_update=False,
        )
        parent.bind_action(self.word, state.select_word)
        parent.bind_action(self.keep, state.toggle_keep)
        parent.bind_action(self.replacement, lambda edit: state.set_override(edit or None))
        parent.bind_action(self.custom, self._set_custom_override)
        self.children = (create_row(self.word, self.keep), self.replacement, self.custom)
        add_classes(self, "word-controls")

    def draw_widgets(self) -> None:
        state, span = self.state, self.state.selected_span
        key = state.explanation, state.selected_index
        if key != self._drawn_key:
            set_options(self.word, self._build_word_options(), state.selected_index)
            self._drawn_key = key
        self.keep.description = "Release" if span in state.settings.kept_spans else "Keep"
        self.keep.disabled = self.custom.disabled = span is None
        self.custom.value = ""
        self._draw_replacements()

    def _build_word_options(self) -> list[tuple[str, int]]:
        explanation, indices = self.state.explanation, self.state.ranked_indices
        selected = self.state.selected_index
        if selected is not None and selected not in indices:  # punctuation
            indices = [*indices, selected]
        return [
            (
                f"{formatting.truncate_text(explanation.words[index])}  "
                f"(score {formatting.format_score(explanation, index)}, position {index + 1})",
                index,
            )
            for index in indices
        ]

    def _draw_replacements(self) -> None:
        state, span = self.state, self.state.selected_span
        job = state.get_replacements_job()
        deltas = (job and state.runner.get_result(job)) or {}
        overrides = state.settings.get_overrides(state.side)
        override = next((edit for edit in overrides if span and overlaps_span(edit, span)), None)
        options: list[tuple[str, SpanEdit | str]] = [
            (f"{formatting.format_edit(edit)}  ({delta:+z.1f} log-odds)", edit)
            for edit, delta in deltas.items()
        ]
        if override and override not in deltas:
            options.insert(0, (formatting.format_edit(override), override))

        prompt = "kept as written" if span in state.settings.kept_spans else "the editor's choice"
        if job is None:
            prompt = "no word is selected"
        elif not state.runner.is_finished(job):
            prompt += " (others are pending…)"
        elif error := state.runner.get_error(job):
            prompt += f" (listing others failed: {error})"
        elif not deltas:
            prompt += " (no other replacement was found)"
        set_options(self.replacement, [(prompt, NO_OVERRIDE), *options], override or NO_OVERRIDE)
        self.replacement.description = f"Replace it, toward {formatting.truncate_text(state.side)}"

    def _set_custom_override(self, new: str) -> None:
        if (span := self.state.selected_span) and new.strip():
            old = self.state.settings.text[slice(*span)]
            self.state.set_override(SpanEdit(*span, old, new.strip()))
