"""Create and update standard widgets, using only what ipywidgets 7 and 8 have in common."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets


def add_classes[Widget: widgets.DOMWidget](widget: Widget, *names: str) -> Widget:
    """Add the CSS class `steerlib-<name>` for each of `names`, and return `widget`."""
    for name in names:
        widget.add_class(f"steerlib-{name}")
    return widget


def set_class(widget: widgets.DOMWidget, name: str, is_present: bool) -> None:
    (widget.add_class if is_present else widget.remove_class)(f"steerlib-{name}")


def create_html(*names: str, value: str = "") -> widgets.HTML:
    """Return a widget to update in place, since redrawing an `Output` flickers."""
    return add_classes(widgets.HTML(value), *names)


def create_box(name: str, *children: widgets.Widget) -> widgets.VBox:
    return add_classes(widgets.VBox(children), name)


def create_row(*children: widgets.Widget) -> widgets.HBox:
    return add_classes(widgets.HBox(children), "row")


def create_button(name: str, description: str) -> widgets.Button:
    return add_classes(widgets.Button(description=description), name)


def create_input[Widget: widgets.DOMWidget](
    widget_class: type[Widget], name: str, description: str, **options: Any
) -> Widget:
    """Return an input whose label is as wide as `description`."""
    style = {"description_width": "initial"}
    return add_classes(widget_class(description=description, style=style, **options), name)


def set_range(slider: Any, minimum: int, maximum: int, value: int) -> None:
    """Set a slider's range and value. The front end needs a range wider than zero.

    They are separate messages: given both in one, the front end does not move the handle.
    """
    slider.min = min(slider.min, minimum)
    slider.max = max(maximum, minimum + 1)
    slider.min, slider.value, slider.disabled = minimum, value, minimum == maximum


def set_options(selector: Any, options: Sequence[tuple[str, Any]], value: Any) -> None:
    """Set a list's options and value, sending the options only if they changed."""
    if tuple(selector.options) != tuple(options):
        with selector.hold_sync():
            selector.options = options
            selector.value = value
    selector.value = value
