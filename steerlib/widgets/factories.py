"""The public functions that create the studio, or one of its sliders alone."""

from steerlib.editing.registry import DEFAULT_EDITOR
from steerlib.editing.result import Steering
from steerlib.models.base import Classifier, validate_classifier
from steerlib.widgets.gradient_panel import GradientPathPanel
from steerlib.widgets.jobs import GradientJob
from steerlib.widgets.playback import Playback
from steerlib.widgets.playback_panel import PlaybackPanel
from steerlib.widgets.settings import Settings
from steerlib.widgets.state import StudioState
from steerlib.widgets.studio import Studio

DEFAULT_TEXT = "This is a ridiculous movie and you should never see it"


def studio(
    model: Classifier,
    text: str = DEFAULT_TEXT,
    target: str | None = None,
    *,
    method: str = DEFAULT_EDITOR,
) -> Studio:
    """Create a widget that explains and steers a text interactively.

    Args:
        model: The classifier. Without gradients, the studio omits only the gradient plot.
        text: The initial text.
        target: The class to steer toward. By default the second likeliest class of each text.
        method: The initial editor, as in `steer`.

    Returns:
        The widget. Its `result` is the displayed `Steering`, up to the sliders' position.

    Raises:
        TypeError: `model` is not a `Classifier`, or `text` is not a string.
        ValueError: `target` is not a class, or `method` is unknown or unusable with `model`.

    Example:
        >>> steerlib.studio(model, "The acting was terrible.").result.target
        'positive'
    """
    return Studio(StudioState(model, Settings(text, target, method=method)))


def sentiment_slider(
    model: Classifier,
    text: str,
    between: tuple[str, str] | None = None,
    *,
    method: str = DEFAULT_EDITOR,
) -> PlaybackPanel:
    """Create a slider that rewrites a text from one class, through the original, to another.

    Args:
        model: The classifier.
        text: One text.
        between: The two classes. By default the two likeliest.
        method: The editor, as in `steer`.

    Returns:
        The widget, with the slider at the original text.

    Raises:
        TypeError: `model` is not a `Classifier`, or `text` is not a string.
        ValueError: `between` is not two different classes, or `method` is invalid.

    Example:
        >>> slider = steerlib.sentiment_slider(model, "An average film.", ("negative", "positive"))
    """
    other, target = between or (None, None)
    state = StudioState(model, Settings(text, target, other, method))
    state.wait_for_rewrite(state.other)
    state.playback.set_position(0)
    return PlaybackPanel(state.playback, has_edit_slider=False).make_root()


def edit_slider(run: Steering) -> PlaybackPanel:
    """Create a slider that steps through a result's edits, with the probability after each.

    Args:
        run: The result of `steer` for one text.

    Returns:
        The widget, with the slider at the last edit.

    Raises:
        TypeError: `run` is not a `Steering`.

    Example:
        >>> slider = steerlib.edit_slider(steerlib.steer(model, "The acting was terrible."))
    """
    if not isinstance(run, Steering):
        raise TypeError(f"`run` must be the result of steer. Received: {type(run).__name__}")
    return PlaybackPanel(Playback({run.target: run}, run.target)).make_root()


def step_slider(
    model: Classifier, text: str, word: str | int, target: str | None = None, *, occurrence: int = 0
) -> GradientPathPanel:
    """Create a slider that moves one word's embedding along its gradient, among its neighbors.

    Args:
        model: A classifier with gradients.
        text: One text.
        word: A word of the text, or its index.
        target: The class that the gradient points toward. The default is that of `explain`.
        occurrence: Which occurrence of `word`, from 0.

    Returns:
        The widget, with the slider at the first other word on the path.

    Raises:
        TypeError: `model` is not a `Classifier`, or `text` is not a string.
        ValueError: `word` is absent or out of vocabulary, or the model has no gradients.

    Example:
        >>> slider = steerlib.step_slider(model, "This is a ridiculous movie", "ridiculous")
    """
    word_index = validate_classifier(model).encode(text).find_word(word, occurrence)

    def show_plane(plane: str) -> None:
        panel.show_layout(GradientJob(text, target, word_index, plane).run(model))

    panel = GradientPathPanel(model, show_plane)
    show_plane(panel.plane.value)
    return panel.make_root()
