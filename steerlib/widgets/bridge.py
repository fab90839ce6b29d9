"""The Python side of `bridge.js`, which adds to the standard widgets what they cannot do."""

from importlib.resources import files

import anywidget
import traitlets


class Bridge(anywidget.AnyWidget):
    """An invisible widget that relays clicks, polls for jobs, scrolls, copies and saves files.

    It is optional: every action is also possible with the panel's standard widgets.

    Attributes:
        root_class: The CSS class that identifies the panel's element in the page.
    """

    _esm = files(__package__).joinpath("bridge.js").read_text("utf-8")
    root_class = traitlets.Unicode().tag(sync=True)
