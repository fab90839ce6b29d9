"""The sentiment slider and the edit slider, above the text that they rewrite."""

from collections.abc import Callable

import ipywidgets as widgets

from steerlib.editing.result import Steering
from steerlib.views import formatting, steps
from steerlib.views.html import escape, render_notes
from steerlib.views.svg import render_svg
from steerlib.widgets import markup
from steerlib.widgets.controls import add_classes, create_html, create_input, create_row, set_range
from steerlib.widgets.panel import Panel
from steerlib.widgets.playback import Playback

PLAY_INTERVAL_MS = 800


class PlaybackPanel(Panel):
    """Displays a `Playback`. It has the sentiment slider if that has two classes."""

    def __init__(
        self,
        playback: Playback,
        *,
        has_edit_slider: bool = True,
        on_move: Callable[[], None] = lambda: None,
    ):
        super().__init__("playback")
        self.playback, self._on_move = playback, on_move
        self._annotations, self._scroll_class = markup.Annotations(), "current"
        self._drawn_key: object = None
        self.end_labels = create_html("end"), create_html("end")
        self.sentiment = create_input(widgets.IntSlider, "sentiment", "Steer", readout=False)
        self.play = add_classes(widgets.Play(interval=PLAY_INTERVAL_MS, show_repeat=False), "play")
        self.edits = create_input(widgets.IntSlider, "edits", "Edits")
        self.heading = create_html("heading", "step-heading")
        self.clean = create_input(widgets.Checkbox, "clean", "Clean text", indent=False)
        self.text, self.path = create_html("edited", "pane"), create_html("path")
        self.latest, self.outcome = create_html("latest", "line"), create_html("outcome")

        self.bind_action(self.sentiment, self._set_position)
        self.bind_action(self.edits, self._set_step)
        self.bind_action(self.play, self._set_step)
        self.bind_action(self.clean, lambda _: None)
        # The sliders precede the pane, so that they stay in place while it grows.
        left_label, right_label = self.end_labels
        self.children = (
            *[create_row(self.sentiment), create_row(left_label, right_label)]
            * (len(playback.labels) > 1),
            *[create_row(self.edits, self.play), self.path] * has_edit_slider,
            create_row(self.heading, self.clean),
            self.text,
            self.latest,
            self.outcome,
            self.status,
        )
        self.refresh_view()

    def show_playback(self, playback: Playback, annotations: markup.Annotations) -> None:
        if annotations.selected_span != self._annotations.selected_span:
            self._scroll_class = "selected"
        self.playback, self._annotations = playback, annotations
        self.refresh_view()

    def draw_widgets(self) -> None:
        playback, steering, step = self.playback, self.playback.steering, self.playback.step
        left, right = (escape(formatting.truncate_text(playback.labels[i])) for i in (0, -1))
        self.end_labels[0].value, self.end_labels[1].value = f"◀ {left}", f"{right} ▶"
        set_range(self.sentiment, *playback.bounds, playback.position)
        for slider in (self.edits, self.play):
            set_range(slider, 0, len(steering.edits), step)

        key = steering, step, self._annotations, self._scroll_class, self.clean.value
        if key == self._drawn_key:
            return
        if self.clean.value:
            self.text.value = markup.render_clean_text(playback.text, steering.original)
        else:
            self.text.value = markup.render_edited_text(
                steering, step, self._annotations, self._scroll_class
            )
        has_prediction = _has_prediction(steering)
        heading = steps.format_step_heading(steering, step) if has_prediction else ""
        self.heading.value = escape(heading)
        self.latest.value = steps.render_edit_context(steering, step) if step else ""
        self.path.value = render_svg(steps.build_path_drawing(steering, step))
        self.path.layout.visibility = None if has_prediction else "hidden"
        self.outcome.value = _render_outcome(steering) if step == len(steering.edits) else ""
        self._drawn_key = key

    def _set_position(self, position: int) -> None:
        self.playback.set_position(position)
        self._finish_move()

    def _set_step(self, step: int) -> None:
        self.playback.set_step(step)
        self._finish_move()

    def _finish_move(self) -> None:
        self._scroll_class = "current"
        self._on_move()


def _has_prediction(steering: Steering) -> bool:
    """Return False for an unclassifiable text, whose `reason` repeats its `note`."""
    return not steering.note.lower().startswith(steering.reason.lower())


def _render_outcome(steering: Steering) -> str:
    notes = render_notes(steering) if _has_prediction(steering) else ""
    return escape(formatting.format_outcome(steering)) + notes
