"""Save a `Steering` as a standalone file."""

from pathlib import Path

from steerlib.atomic import PathLike, open_atomic
from steerlib.editing.result import Steering
from steerlib.views.animation import render_gif
from steerlib.views.page import render_page

SUFFIXES = (".html", ".htm", ".gif")


def export(run: Steering, path: PathLike) -> None:
    """Write a steering as a self-contained page or as an animation. The write is atomic.

    Args:
        run: The result of `steer` for one text.
        path: With `.html`, a page with a slider and the edited text to copy or download. With
            `.gif`, one frame per edit.

    Raises:
        TypeError: `run` is not a `Steering`.
        ValueError: `path` has another suffix.
        OSError: The write failed; an existing file is unchanged.

    Example:
        >>> steerlib.export(steerlib.steer(model, "Awful."), "edits.html")
    """
    if not isinstance(run, Steering):
        raise TypeError(f"`run` must be a result of steerlib.steer. Received: {type(run).__name__}")
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"`path` must end with .html or .gif. Received: path={str(path)!r}")
    data = render_gif(run) if suffix == ".gif" else render_page(run).encode()
    with open_atomic(path) as file:
        file.write(data)
