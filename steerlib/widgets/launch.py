"""Open the studio in a browser, without a notebook."""

from importlib.util import find_spec
from pathlib import Path

from steerlib.extras import format_install_hint
from steerlib.models.loading import load

REQUIRED_PACKAGES = ("voila", "ipykernel")


def launch_studio(model_path: str | None) -> int:
    """Serve the studio on the loopback address, behind a token, until interrupted.

    Raises:
        ImportError: The `studio` extra is not installed.
    """
    if missing := [name for name in REQUIRED_PACKAGES if not find_spec(name)]:
        raise ImportError(
            f"the studio's page needs {' and '.join(missing)}; "
            f"{format_install_hint('studio', missing)}\n"
            "In a notebook, steerlib.studio(model) needs nothing more."
        )
    if model_path is not None:
        load(model_path)  # so that an invalid file fails here, not in the browser
        if (path := Path(model_path).expanduser()).exists():  # otherwise it is a hub name
            model_path = str(path.resolve())
    source = f"import steerlib\nsteerlib.studio(steerlib.load({model_path!r}))"
    from steerlib.widgets.server import serve_cell  # imports Voilà

    serve_cell(source)
    return 0
