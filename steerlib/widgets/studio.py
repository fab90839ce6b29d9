"""The studio: a text, its word scores, and the controls that steer it."""

import time
from bisect import bisect_right
from operator import itemgetter
from typing import Any

import ipywidgets as widgets

from steerlib.editing.result import Steering
from steerlib.samples import demos
from steerlib.views import html
from steerlib.widgets import markup
from steerlib.widgets.controls import (
    create_box,
    create_button,
    create_html,
    create_input,
    create_row,
    set_class,
    set_options,
)
from steerlib.widgets.editors import find_pending_download, list_usable_editors
from steerlib.widgets.export_controls import ExportControls
from steerlib.widgets.gradient_panel import GradientPathPanel
from steerlib.widgets.jobs import SteerJob
from steerlib.widgets.panel import Panel, render_error
from steerlib.widgets.playback_panel import PlaybackPanel
from steerlib.widgets.state import StudioState
from steerlib.widgets.word_controls import WordControls

UNSET = ""  # an option's value; None would leave the list without a selection
HEADER = (
    "<h2>steerlib studio</h2><p>Paste a text, drag <b>Steer</b> to rewrite it toward another "
    "class, and click any word to keep or replace it.</p>"
)
MIN_POLL_DELAY_MS, MAX_POLL_DELAY_MS = 20, 250
POLL_DELAY_RATIO = 0.05  # of the time since the last action
POLL_TIMEOUT_SECONDS = 2  # after this long without a poll, Apply blocks instead


class Studio(Panel):
    """The widget that `steerlib.studio` returns.

    Once the bridge has connected, jobs run in the background and the page polls for them. Without
    it, an action blocks until its jobs finish, except typing, whose jobs wait for Apply.
    """

    def __init__(self, state: StudioState):
        super().__init__("studio")
        self.state, labels = state, state.model.labels
        self._action_time = time.monotonic()
        self._poll_time: float | None = None  # None until the bridge connects
        self._defers_jobs = False
        self._text_error: Exception | None = None  # why the state rejected the text box's value
        self._scores_key: object = None
        self._demos = [demo for demo in demos() if demo.target in labels]

        self.text = create_input(widgets.Textarea, "text", "Text", placeholder="Type or paste")
        demo_options = [("none (your text)", UNSET), *((demo.name, demo) for demo in self._demos)]
        self.demo = create_input(widgets.Dropdown, "demo", "Demo", options=demo_options)
        self.target = create_input(widgets.Dropdown, "target", "Target")
        self.other = create_input(widgets.Dropdown, "other", "Versus", options=labels)
        editors = list_usable_editors(state.model)
        self.editor = create_input(widgets.Dropdown, "editor", "Editor", options=editors)
        self.undo, self.apply = create_button("undo", "Undo"), create_button("apply", "Apply")
        self.verdict, self.legend = create_html("verdict", "heading"), create_html("legend")
        self.scores, self.progress = create_html("scores", "pane"), create_html("progress")
        self.word_controls = WordControls(self, state)
        self.playback_panel = PlaybackPanel(
            state.playback, on_move=lambda: self.run_action(self._update_side)
        )
        self.gradient_panel = GradientPathPanel(
            state.model, lambda plane: self.run_action(setattr, state, "plane", plane)
        )
        self.export_controls = ExportControls(
            self, state, lambda: self.gradient_panel.neighbor_count.value
        )

        self.bind_action(self.text, self._set_text)
        self.bind_action(self.demo, self._open_demo)
        self.bind_action(self.target, lambda label: state.set_target(label or None))
        self.bind_action(self.other, state.set_other)
        self.bind_action(self.editor, state.set_method)
        self.bind_action(self.undo, self._undo_action)
        self.bind_action(self.apply, self._apply_settings)
        self.export_controls.copy.on_click(self._handle_copy_click)

        selectors = [
            *[self.demo] * bool(self._demos),
            self.target,
            *[self.other] * (len(labels) > 2),
        ]
        progress_row = create_row(self.progress, self.apply)
        self.children = (
            create_html("header", value=HEADER),
            self.text,
            create_row(*selectors, self.editor, self.undo),
            self.status,
            create_box(
                "grid",
                create_box("scores-area", self.verdict, self.scores, self.legend),
                self.word_controls,
                create_box("rewrite-area", progress_row, self.playback_panel, self.export_controls),
                *[self.gradient_panel] * state.has_gradients,
            ),
        )
        self.make_root()
        assert self.bridge
        self.bridge.on_msg(lambda _, message, __: self.handle_message(message))
        self._wait_for_jobs()

    @property
    def result(self) -> Steering:
        """The displayed rewrite, up to the sliders' position. It waits for a pending rewrite."""
        if self._text_error:
            raise self._text_error
        result = self.state.compute_result()
        self.refresh_view()
        return result

    def handle_message(self, message: dict[str, Any]) -> None:
        """Handle a message from `bridge.js`."""
        match message:
            case {"type": "poll"}:
                self._poll_time = time.monotonic()
                try:
                    self._poll_jobs()
                except Exception as error:
                    self.status.value = render_error(error)
            case {"type": "select", "offset": int(offset)}:
                self.run_action(self._select_offset, offset)
            case {"type": "copy", "succeeded": True}:
                self.export_controls.show_message("Copied the edited text.")
            case {"type": "copy"}:
                self._show_clean_text()

    def finish_action(self) -> None:
        defers_jobs, self._defers_jobs = self._defers_jobs, False
        self._action_time = time.monotonic()
        if self._poll_time is None and not defers_jobs:
            self._wait_for_jobs()
            return
        self.refresh_view()
        if self._poll_time is not None:
            self._poll_jobs()

    def draw_widgets(self) -> None:
        state, settings = self.state, self.state.settings
        overrides = settings.get_overrides(state.side)
        annotations = markup.Annotations(state.selected_span, settings.kept_spans, overrides)
        if (state.explanation, annotations) != self._scores_key:
            self.scores.value = markup.render_scores(state.explanation, annotations)
            self.verdict.value = html.render_heading(state.explanation)
            self.legend.value = html.render_legend(state.explanation, max_words=2)
            self._scores_key = state.explanation, annotations
        if not state.is_stale:
            self.playback_panel.show_playback(state.playback, annotations)
        is_stale = state.is_stale or self._text_error is not None
        set_class(self.playback_panel, "stale", is_stale)
        set_class(self, "rejected", self._text_error is not None)
        offers_redo = state.reuses_sentences and not is_stale
        self.apply.description = "Redo all" if offers_redo else "Apply"
        self.apply.disabled = not (is_stale or offers_redo)
        self.export_controls.copy.disabled = is_stale
        self._draw_progress()
        self._draw_settings()
        self.word_controls.draw_widgets()
        self._draw_gradient()
        self.export_controls.draw_widgets()

    def _draw_settings(self) -> None:
        state, settings = self.state, self.state.settings
        if self._text_error is None:  # a rejected text stays in the box, as typed
            self.text.value = settings.text
        current = settings.text, state.target
        self.demo.value = next((d for d in self._demos if (d.text, d.target) == current), UNSET)
        automatic = "automatic" if settings.target else f"automatic ({state.target})"
        options = [(automatic, UNSET), *((label, label) for label in state.model.labels)]
        set_options(self.target, options, settings.target or UNSET)
        self.other.value, self.editor.value = state.other, settings.method
        self.undo.disabled = not state.can_undo and self._text_error is None

    def _draw_progress(self, is_running: bool = False) -> None:
        state, job = self.state, self.state.get_pending_job()
        rewrite_jobs = map(state.get_rewrite_job, (state.target, state.other))
        if error := self._text_error or next(
            filter(None, map(state.runner.get_error, rewrite_jobs)), None
        ):
            self.progress.value, self.apply.disabled = render_error(error), False
            return
        if not (state.is_stale or isinstance(job, SteerJob)):
            message = f"Rewritten toward {state.side} by the {state.settings.method} editor"
        elif not is_running and self._poll_time is None:
            message = "Out of date: press Apply to rewrite the text." * state.is_stale
        elif download := find_pending_download(state.settings.method):
            message = f"Downloading {download} from the Hugging Face Hub, once…"
        elif isinstance(job, SteerJob) and not state.is_stale:
            message = f"Rewriting toward {job.target}, for the slider's other end…"
        else:
            message = f"Out of date: rewriting toward {state.side}…"
        is_busy = message.endswith("…")
        if is_busy and (seconds := int(time.monotonic() - self._action_time)):
            message += f" {seconds} s"
        self.progress.value = (
            f'<div role="status" aria-busy="{str(is_busy).lower()}">{html.escape(message)}</div>'
        )

    def _draw_gradient(self) -> None:
        runner, job = self.state.runner, self.state.get_gradient_job()
        set_class(self.gradient_panel, "stale", bool(job and not runner.is_finished(job)))
        if job is None:
            self.gradient_panel.show_message("There is no known word to plot.")
        elif layout := runner.get_result(job):
            self.gradient_panel.show_layout(layout)
        elif error := runner.get_error(job):
            self.gradient_panel.show_message(f"No plot: {error}.")

    def _wait_for_jobs(self) -> None:
        self.refresh_view()
        while self.state.get_pending_job():
            self._draw_progress(is_running=True)
            self.state.run_pending_job(timeout=None)
            self.refresh_view()

    def _poll_jobs(self) -> None:
        """Display any finished job, start the next one, and request a poll if one is running."""
        while self.state.run_pending_job(timeout=0):
            self.refresh_view()
        if self.bridge and self.state.get_pending_job():
            self._draw_progress()
            delay_ms = 1000 * POLL_DELAY_RATIO * (time.monotonic() - self._action_time)
            delay_ms = min(max(delay_ms, MIN_POLL_DELAY_MS), MAX_POLL_DELAY_MS)
            self.bridge.send({"poll_delay_ms": delay_ms})

    def _set_text(self, text: str) -> None:
        self._defers_jobs, self._text_error = True, None
        try:
            self.state.set_text(text)
        except Exception as error:  # displayed until the text changes, unlike an action's error
            self._text_error = error

    def _open_demo(self, demo: Any) -> None:
        if demo != UNSET:
            self.state.open_demo(demo)
            self._text_error = None

    def _undo_action(self) -> None:
        if self._text_error is None:
            self.state.undo_action()
        self._text_error = None

    def _apply_settings(self) -> None:
        if self._text_error:
            self._set_text(self.text.value)
        elif self.state.reuses_sentences and not self.state.is_stale:
            self.state.discard_rewrites()
        self.state.runner.clear_errors()
        if self._poll_time is None or time.monotonic() - self._poll_time > POLL_TIMEOUT_SECONDS:
            self._wait_for_jobs()

    def _update_side(self) -> None:
        if not self.state.is_stale:
            self.state.set_side(self.state.playback.label)

    def _select_offset(self, offset: int) -> None:
        """Select the first word that ends after character `offset`."""
        if spans := self.state.explanation.spans:
            index = bisect_right(spans, offset, key=itemgetter(1))
            self.state.select_word(min(index, len(spans) - 1))

    def _handle_copy_click(self, _: widgets.Button) -> None:
        if self._poll_time is None:
            self._show_clean_text()

    def _show_clean_text(self) -> None:
        self.playback_panel.clean.value = True
        self.export_controls.show_message("Click the text above, select all, and copy it.")
