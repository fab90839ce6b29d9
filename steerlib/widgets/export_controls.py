"""The controls that copy the edited text, and download it, its export or the gradient plot."""

from base64 import b64encode
from collections.abc import Callable
from typing import NamedTuple

import ipywidgets as widgets

from steerlib.figures import plot_gradient
from steerlib.views.animation import render_gif
from steerlib.views.figure import render_png
from steerlib.views.page import render_page
from steerlib.widgets.controls import (
    add_classes,
    create_button,
    create_html,
    create_input,
    create_row,
)
from steerlib.widgets.panel import Panel
from steerlib.widgets.state import StudioState


class FileFormat(NamedTuple):
    file_name: str
    mime_type: str
    render: Callable[[], bytes]


class ExportControls(widgets.VBox):
    """Part of the studio. A download is a link, which the bridge clicks for the user."""

    def __init__(self, parent: Panel, state: StudioState, get_neighbor_count: Callable[[], int]):
        super().__init__()
        self.state, self._get_neighbor_count = state, get_neighbor_count
        formats = {
            "edited text (.txt)": FileFormat("edited.txt", "text/plain", self._render_text),
            "web page (.html)": FileFormat("edits.html", "text/html", self._render_page),
            "animation (.gif)": FileFormat("edits.gif", "image/gif", self._render_animation),
        }
        if state.has_gradients:
            figure = FileFormat("gradient.png", "image/png", self._render_figure)
            formats["gradient plot (.png)"] = figure
        self._formats = formats
        self._message_key: object = None
        self.copy = create_button("copy", "Copy text")
        self.format = create_input(widgets.Dropdown, "format", "File", options=list(formats))
        self.download = create_button("download", "Download")
        self.message = create_html("export-message", "line")
        parent.bind_action(self.download, self._create_link)
        self.children = (create_row(self.copy, self.format, self.download), self.message)
        add_classes(self, "export-controls")

    def show_message(self, markup: str) -> None:
        """Display `markup` until the exported content changes."""
        self.message.value, self._message_key = markup, self._get_content_key()

    def draw_widgets(self) -> None:
        if self._message_key != self._get_content_key():
            self.message.value = ""

    def _get_content_key(self) -> object:
        state = self.state
        return state.settings, state.side, state.playback.step, state.plane

    def _create_link(self) -> None:
        name, mime_type, render = self._formats[self.format.value]
        self.message.value = f"Preparing {name} to download…"
        try:
            data = render()
        finally:
            self.message.value = ""
        url = f"data:{mime_type};base64,{b64encode(data).decode()}"
        size = f"{len(data) / 1000:,.1f} kB"
        self.show_message(f'<a download="{name}" href="{url}">Download {name}</a> ({size})')

    def _render_text(self) -> bytes:
        return self.state.compute_result().text.encode()

    def _render_page(self) -> bytes:
        self.state.wait_for_rewrite(self.state.side)
        return render_page(self.state.playback.steering).encode()

    def _render_animation(self) -> bytes:
        self.state.wait_for_rewrite(self.state.side)
        return render_gif(self.state.playback.steering)

    def _render_figure(self) -> bytes:
        if (job := self.state.get_gradient_job()) is None:
            raise ValueError("the gradient plot needs a selected word")
        figure = plot_gradient(
            self.state.model,
            job.text,
            job.word_index,
            job.target,
            neighbours=self._get_neighbor_count(),
            plane=job.plane,
        )
        return render_png(figure)
