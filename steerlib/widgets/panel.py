"""The base class of the studio's panels: event handling, error display and styling."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any, Self

import ipywidgets as widgets
from IPython.display import display

from steerlib.views.html import escape
from steerlib.widgets.bridge import Bridge
from steerlib.widgets.controls import add_classes, create_html

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


class Panel(widgets.VBox):
    """A control runs an action, and then the panel redraws. An error is displayed in `status`."""

    def __init__(self, name: str):
        super().__init__()
        self.status = create_html("status")
        self.bridge: Bridge | None = None
        self._is_drawing = False
        add_classes(self, name, "panel")

    def __repr__(self) -> str:
        return f"<steerlib {type(self).__name__}: it shows in a running notebook>"

    def draw_widgets(self) -> None:
        """Update every child widget from the state. Call it through `refresh_view`."""
        raise NotImplementedError

    def refresh_view(self) -> None:
        """Redraw, without treating the new values of controls as user input."""
        was_drawing, self._is_drawing = self._is_drawing, True
        try:
            self.draw_widgets()
        finally:
            self._is_drawing = was_drawing

    def bind_action(self, control: Any, action: Callable[..., None]) -> None:
        """Call `action` with each value that the user gives `control`, or none for a button."""
        if isinstance(control, widgets.Button):
            control.on_click(lambda _: self.run_action(action))
        else:
            control.observe(lambda change: self.run_action(action, change["new"]), "value")

    def run_action(self, action: Callable[..., None], *arguments: Any) -> None:
        if self._is_drawing:
            return
        error_markup = ""
        for step in (lambda: action(*arguments), self.finish_action):
            try:
                step()
            except Exception as error:
                error_markup = render_error(error)
        self.status.value = error_markup

    def finish_action(self) -> None:
        """Run after every action, whether or not it raised."""
        self.refresh_view()

    def make_root(self) -> Self:
        """Add the style sheet and the bridge, which nested panels share with their root."""
        css = files(__package__).joinpath("studio.css").read_text("utf-8")
        style_sheet = widgets.HTML(f"<style>{css}</style>", layout={"display": "none"})
        self.children: tuple[Any, ...] = (style_sheet, *self.children)
        self.bridge = Bridge(root_class=f"steerlib-{self.model_id}")
        self.add_class(self.bridge.root_class)
        return self

    def _ipython_display_(self) -> None:
        # The bridge is a separate output: as a child, its failure to load would hide the panel.
        display({"text/plain": repr(self), WIDGET_MIME_TYPE: self.get_view_spec()}, raw=True)
        if self.bridge:
            display({WIDGET_MIME_TYPE: self.bridge.get_view_spec()}, raw=True)


def render_error(error: BaseException) -> str:
    """Return an alert. Only an unexpected exception is prefixed with its type."""
    is_expected = isinstance(error, ValueError | OSError | ImportError)
    message = str(error) if is_expected else f"{type(error).__name__}: {error}"
    return f'<div role="alert">⚠ {escape(message)}</div>'
