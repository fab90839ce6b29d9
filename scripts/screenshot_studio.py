"""Retake the studio's screenshot for the README and the docs. It needs Chromium and Voilà.

python -m scripts.screenshot_studio [--output PATH]
"""

import argparse
import tempfile
from pathlib import Path

from steerlib.atomic import open_atomic
from tests.browser import TIMEOUT_SECONDS, create_page, launch_chromium, run_server

DEFAULT_OUTPUT = Path(__file__).resolve().parent.parent / "docs" / "figures" / "studio.png"


def take_screenshot() -> bytes:
    with (
        tempfile.TemporaryDirectory() as directory,
        launch_chromium() as browser,
        run_server(Path(directory), "-m", "steerlib", "studio", BROWSER="true") as server,
    ):
        page = create_page(browser)
        page.goto(server.url, timeout=1000 * TIMEOUT_SECONDS)
        page.locator(".steerlib-plot svg").wait_for()
        return page.locator(".steerlib-studio").screenshot()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--output", type=Path, default=DEFAULT_OUTPUT, metavar="PATH")
    output_path, image = parser.parse_args().output, take_screenshot()
    with open_atomic(output_path) as file:
        file.write(image)
