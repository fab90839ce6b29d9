"""The step-size slider, which moves a word's embedding along its gradient among its neighbors."""

from collections.abc import Callable

import ipywidgets as widgets

from steerlib.embedding_space.neighborhood import (
    PATH_LENGTH_FACTOR,
    STEPS_TO_REPLACEMENT,
    PathPoint,
    evaluate_path_point,
)
from steerlib.models.base import Classifier
from steerlib.views import formatting
from steerlib.views.gradient_plot import GradientLayout
from steerlib.views.html import escape
from steerlib.views.svg import render_svg
from steerlib.widgets.controls import create_html, create_input, create_row
from steerlib.widgets.panel import Panel

DEFAULT_NEIGHBOR_COUNT, MAX_NEIGHBOR_COUNT = 8, 40
PLANE_OPTIONS = (("PCA", "pca"), ("with the arrow", "gradient"))


class GradientPathPanel(Panel):
    """Displays a `GradientLayout`. Its owner computes another one in `on_plane_change`."""

    def __init__(self, model: Classifier, on_plane_change: Callable[[str], None]):
        super().__init__("gradient")
        self.model = model
        self._layout: GradientLayout | None = None
        self._point: PathPoint | None = None
        self.step = create_input(
            widgets.IntSlider,
            "step",
            "Step size",
            max=PATH_LENGTH_FACTOR * STEPS_TO_REPLACEMENT,
            value=STEPS_TO_REPLACEMENT,
            readout=False,
        )
        self.neighbor_count = create_input(
            widgets.IntSlider,
            "neighbors",
            "Neighbours",
            max=MAX_NEIGHBOR_COUNT,
            value=DEFAULT_NEIGHBOR_COUNT,
        )
        self.plane = create_input(widgets.Dropdown, "plane", "Plane", options=PLANE_OPTIONS)
        self.heading, self.caption = create_html("heading"), create_html("line")
        self.plot = create_html("plot")

        self.bind_action(self.step, lambda _: None)
        self.bind_action(self.neighbor_count, lambda _: None)
        self.bind_action(self.plane, on_plane_change)
        self.children = (
            create_row(self.step),
            self.heading,
            self.caption,
            self.plot,
            create_row(self.neighbor_count, self.plane),
            self.status,
        )

    def show_layout(self, layout: GradientLayout) -> None:
        if layout is not self._layout:
            self._layout, self._point = layout, None
            self.refresh_view()

    def show_message(self, message: str) -> None:
        """Display `message` instead of a plot."""
        self._layout = None
        self.refresh_view()
        self.plot.value = f'<div class="steerlib-empty">{escape(message)}</div>'

    def draw_widgets(self) -> None:
        for control in (self.step, self.neighbor_count, self.plane):
            control.disabled = self._layout is None
        if self._layout is None:
            self.heading.value = self.caption.value = ""
            return
        neighborhood = self._layout.neighborhood
        if self._point is None or self._point.step_index != self.step.value:
            self._point = evaluate_path_point(self.model, neighborhood, self.step.value)
        point = self._point
        heading, caption = formatting.format_path_point(neighborhood, point)
        self.heading.value, self.caption.value = escape(heading), escape(caption)
        drawing = self._layout.build_drawing(self.neighbor_count.value, point.step_index)
        self.plot.value = render_svg(drawing)
