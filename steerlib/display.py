"""The display methods of results. The package root selects the renderer that implements them."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Renderer(Protocol):
    """Converts a result to each output format."""

    def render_text(self, result: object) -> str: ...
    def render_html(self, result: object) -> str: ...
    def to_record(self, result: object) -> dict[str, Any]: ...
    def plot_result(self, result: object, **options: Any) -> "Figure": ...


_renderer_name = ""


def set_renderer(name: str) -> None:
    """Select the `Renderer` by its import path. It is imported when a result is first displayed."""
    global _renderer_name
    _renderer_name = name


def _get_renderer() -> Renderer:
    return resolve_name(_renderer_name)


class DisplayMixin:
    """Gives a result its text, HTML, dictionary and figure representations."""

    def __repr__(self) -> str:
        return _get_renderer().render_text(self)

    def _repr_html_(self) -> str:
        return _get_renderer().render_html(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as JSON-serializable values."""
        return _get_renderer().to_record(self)

    def plot(self, **options: Any) -> "Figure":
        """Return the result as a matplotlib figure. `options` go to its plot function."""
        return _get_renderer().plot_result(self, **options)
