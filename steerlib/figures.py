"""The posts' three figures. Each function runs the model, then passes the result to a view."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from steerlib.embedding_space.neighborhood import compute_neighborhood
from steerlib.embedding_space.sentence import compute_embedding_chain, compute_gradient_grid
from steerlib.models.base import Classifier
from steerlib.views.figure import finalize_figure, resolve_axes
from steerlib.views.gradient_plot import draw_neighborhood
from steerlib.views.sentence_plots import draw_embedding_chain, draw_gradient_grid


def plot_gradient(
    model: Classifier,
    text: str,
    word: str | int,
    target: str | None = None,
    *,
    occurrence: int = 0,
    neighbours: int = 12,
    plane: str = "pca",
    ax: Axes | None = None,
) -> Figure:
    """Plot a word's gradient, the first word that it reaches, and the words near both ends.

    Each word is colored by the change in the target's log-odds if it replaces `word`.

    Args:
        model: A classifier with gradients.
        text: One text.
        word: A word of `text`, or its index.
        target: The class that the arrow points toward. The default is as in `explain`.
        occurrence: Which occurrence of `word`, from 0.
        neighbours: How many neighbors to label, at most 60. A label that does not fit is omitted.
        plane: "pca" for the first two principal components, or "gradient" for a plane that
            contains the whole arrow.
        ax: The axes to draw on. The default is a new figure.

    Returns:
        The figure that contains the plot.

    Raises:
        ValueError: `word` is absent, out of vocabulary or has a zero gradient; `neighbours` is
            negative; `plane` is unknown; or the model has no gradients.

    Example:
        >>> steerlib.plot_gradient(model, "A ridiculous movie", "ridiculous").savefig("walk.png")
    """
    if neighbours < 0:
        raise ValueError(f"`neighbours` must be at least 0. Received: neighbours={neighbours}")
    ax = resolve_axes(ax)
    neighborhood = compute_neighborhood(
        model, text, word, target, occurrence=occurrence, plane=plane
    )
    draw_neighborhood(ax, neighborhood, neighbours)
    return finalize_figure(ax)


def plot_dimensions(
    model: Classifier,
    text: str,
    target: str | None = None,
    *,
    dimensions: int = 24,
    ax: Axes | None = None,
) -> Figure:
    """Plot a grid of words by embedding dimensions, with an arrow for the gradient in each cell.

    Args:
        model: A classifier with gradients.
        text: One text. If its words do not all fit, those with the largest gradients are shown.
        target: The class that the gradient points toward. The default is as in `explain`.
        dimensions: How many dimensions to show; those with the largest gradients are selected.
        ax: The axes to draw on. The default is a new figure.

    Returns:
        The figure that contains the plot.

    Raises:
        ValueError: `dimensions` is below 1, the text is mostly unknown to the model, or the model
            has no gradients.

    Example:
        >>> steerlib.plot_dimensions(model, "I hate this film", "positive")
    """
    ax = resolve_axes(ax)
    draw_gradient_grid(ax, compute_gradient_grid(model, text, target, dimensions))
    return finalize_figure(ax)


def plot_sentence(
    model: Classifier, text: str, target: str | None = None, *, ax: Axes | None = None
) -> Figure:
    """Plot a text's word embeddings end to end, each colored by its attribution.

    Args:
        model: A classifier with gradients.
        text: One text.
        target: The class that the colors refer to. The default is as in `explain`.
        ax: The axes to draw on. The default is a new figure.

    Returns:
        The figure that contains the plot.

    Raises:
        ValueError: The text is mostly unknown to the model, or the model has no gradients.

    Example:
        >>> steerlib.plot_sentence(model, "I loved this film, but the main actor sucks.")
    """
    ax = resolve_axes(ax)
    draw_embedding_chain(ax, compute_embedding_chain(model, text, target))
    return finalize_figure(ax)
