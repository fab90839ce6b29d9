"""The figure, axes and text that every plot function uses. Styles come from `rcParams`."""

import textwrap
import warnings
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import TightLayoutEngine
from wcwidth import wcswidth

from steerlib.views.drawing import FONT_FAMILY

MEAN_CHARACTER_WIDTH = 0.56  # in em
LAYOUT_PADDING = 0.4  # in em
MIN_FULL_SIZE = (28, 18)  # the axes' width and height, in em, below which captions are shortened


class NotebookFigure(Figure):
    """A figure that pyplot does not track: a notebook shows it once, and it needs no closing."""

    def __init__(self, **options: Any):
        super().__init__(**options)
        FigureCanvasAgg(self)

    def savefig(self, *args: Any, **options: Any) -> None:
        with warnings.catch_warnings():
            # A missing glyph is already visible as a box, and would warn once per character.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            super().savefig(*args, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """Render at twice the displayed size, for high-density screens."""
        return render_png(self, 2 * self.dpi), {"width": round(self.bbox.width)}


def render_png(figure: Figure, dpi: float = 200) -> bytes:
    """Return `figure` as a PNG file without version metadata."""
    image = BytesIO()
    figure.savefig(image, format="png", dpi=dpi, metadata={"Software": None})
    return image.getvalue()


def resolve_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new figure of the default size."""
    if ax is None:
        return NotebookFigure(layout=TightLayoutEngine(pad=LAYOUT_PADDING)).add_subplot()
    if not isinstance(ax, Axes):
        raise TypeError(f"`ax` must be one matplotlib Axes. Received: {type(ax).__name__}")
    return ax


def finalize_figure(ax: Axes) -> Figure:
    """Return the root figure. If `ax` is its only subplot, fit its margins to the text."""
    figure, spec = ax.get_figure(root=True), ax.get_subplotspec()
    assert figure is not None
    is_only_subplot = spec and spec.get_topmost_subplotspec().get_geometry()[:2] == (1, 1)
    # The default margins are fractions of the figure's size, and would clip a small one's text.
    if is_only_subplot and ax.figure is figure and figure.get_layout_engine() is None:
        figure.tight_layout(pad=LAYOUT_PADDING)
    return figure


def get_text_options() -> dict[str, Any]:
    """Return `Text` properties that disable TeX, and add a fallback font for symbols such as →."""
    family = list(dict.fromkeys([*mpl.rcParams["font.family"], FONT_FAMILY]))
    return {"parse_math": False, "usetex": False, "family": family}


def measure_axes(ax: Axes, font_size: float | str = "medium") -> tuple[float, float]:
    """Return the width and height of `ax` before layout, in em of `font_size`."""
    pixels_per_em = FontProperties(size=font_size).get_size_in_points() * ax.figure.dpi / 72
    return ax.bbox.width / pixels_per_em, ax.bbox.height / pixels_per_em


def is_compact(ax: Axes) -> bool:
    """Return whether `ax` is too small for full captions."""
    width, height = measure_axes(ax)
    return width < MIN_FULL_SIZE[0] or height < MIN_FULL_SIZE[1]


def get_line_length(ax: Axes, font_size: float | str) -> int:
    """Return the number of characters of `font_size` that fit across `ax` and its margins."""
    return max(int(1.12 * measure_axes(ax, font_size)[0] / MEAN_CHARACTER_WIDTH), 8)


def wrap_text(ax: Axes, text: str, font_size: float | str) -> str:
    """Break each line of `text` to the width of `ax`."""
    line_length = get_line_length(ax, font_size)
    return "\n".join(
        textwrap.fill(line, max(line_length * len(line) // max(wcswidth(line), 1), 1))
        for line in text.splitlines()
    )


def set_title(ax: Axes, title: str, subtitle: str = "") -> None:
    """Set a wrapped title, above an optional smaller `subtitle`."""
    padding = mpl.rcParams["axes.titlepad"]
    if subtitle:
        location, subtitle = mpl.rcParams["axes.titlelocation"], wrap_text(ax, subtitle, "small")
        annotation = ax.annotate(
            subtitle,
            xy=({"left": 0, "center": 0.5, "right": 1}[location], 1),
            xycoords="axes fraction",
            xytext=(0, padding / 2),
            textcoords="offset points",
            ha=location,
            va="bottom",
            size="small",
            **get_text_options(),
        )
        padding += 1.25 * float(annotation.get_fontsize()) * len(subtitle.splitlines())
    title = wrap_text(ax, title, mpl.rcParams["axes.titlesize"])
    ax.set_title(title, pad=padding, **get_text_options())


def set_caption(ax: Axes, caption: str) -> None:
    """Set a wrapped x label in small type."""
    ax.set_xlabel(wrap_text(ax, caption, "small"), size="small", **get_text_options())
