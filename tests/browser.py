"""Real browsers, and real Jupyter servers on the loopback address for them to open."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.metadata import version
from typing import NamedTuple

import nbformat
import pytest

# JupyterLab displays ipywidgets 8. Version 7, which Colab has, needs the classic notebook.
USES_CLASSIC_NOTEBOOK = version("ipywidgets").startswith("7.")
TIMEOUT_SECONDS = 360  # a loaded machine imports TensorFlow slowly
ACTION_TIMEOUT_SECONDS = 90
VIEWPORT = {"width": 1400, "height": 1300}
EXECUTABLES = {
    "Chromium": ("chromium", "chromium-browser", "google-chrome"),
    "Firefox": ("firefox-esr", "firefox"),
}
JUPYTER_DIRECTORY_VARIABLES = (
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "IPYTHONDIR",
)


class Server(NamedTuple):
    url: str
    process: subprocess.Popen


def skip_missing(dependency):
    """Skip the test, or fail it if STEERLIB_REQUIRE_BROWSER is set."""
    if os.environ.get("STEERLIB_REQUIRE_BROWSER"):
        pytest.fail(f"{dependency} is missing, and STEERLIB_REQUIRE_BROWSER is set")
    pytest.skip(f"{dependency} is missing")


def wait_until(condition, timeout=TIMEOUT_SECONDS):
    """Return the first truthy value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout} s"
        time.sleep(0.1)
    return value


def find_executable(name):
    return next(filter(None, map(shutil.which, EXECUTABLES[name])), None) or skip_missing(name)


@contextmanager
def launch_chromium():
    """A process can run only one Playwright at a time, so tests use the `browser` fixture."""
    path = find_executable("Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * ACTION_TIMEOUT_SECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@contextmanager
def launch_firefox(directory):
    """Yield a Marionette session, since Playwright cannot drive Debian's Firefox ESR."""
    path = find_executable("Firefox")
    from marionette_driver.marionette import Marionette

    # The proxy is a socket that accepts no connection, so only loopback requests succeed.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        preferences = {
            "network.proxy.type": 1,
            **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
            **{f"network.proxy.{s}_port": proxy.getsockname()[1] for s in ("http", "ssl")},
        }
        firefox = Marionette(
            bin=path,
            port=find_free_port(),
            headless=True,
            prefs=preferences,
            gecko_log=str(directory / "firefox.log"),
            startup_timeout=TIMEOUT_SECONDS,
        )
        try:
            firefox.start_session()
            firefox.timeout.page_load = firefox.timeout.implicit = TIMEOUT_SECONDS
            yield firefox
        finally:
            firefox.cleanup()


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def create_page(browser, **options):
    """Return a page that can reach only the loopback address."""
    page = browser.new_page(**{"viewport": VIEWPORT} | options)
    page.set_default_timeout(1000 * ACTION_TIMEOUT_SECONDS)
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), lambda route: route.abort())
    return page


@contextmanager
def run_server(directory, *arguments, **variables):
    """Run `python *arguments` without the user's Jupyter settings. Its output goes to `.log`."""
    isolated = {name: str(directory / f".{name}") for name in JUPYTER_DIRECTORY_VARIABLES}
    log_path = directory / ".log"
    with log_path.open("w") as log:
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=directory,
            env=os.environ | isolated | variables,
            stdout=log,
            stderr=log,
        )

    def find_url():
        assert process.poll() is None, log_path.read_text()
        return re.search(r"(http://127\.0\.0\.1:\d+/\S*token=\w+)\s", log_path.read_text())

    try:
        yield Server(wait_until(find_url)[1], process)
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


@contextmanager
def open_notebook(browser, directory, *cells):
    """Yield a page that has started to run `cells` in a real kernel."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
    nbformat.write(notebook, directory / "test.ipynb")
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--ServerApp.port_retries=200"]
    if USES_CLASSIC_NOTEBOOK:
        module, path = "nbclassic", "/nbclassic/notebooks/test.ipynb"
        is_ready = (
            "window.Jupyter?.notebook?.kernel?.widget_manager && Jupyter.notebook._fully_loaded"
        )
        is_ready += " && Jupyter.notebook.kernel.info_reply.status === 'ok'"
        run_cells = "Jupyter.notebook.execute_all_cells()"
    else:
        module, path = "jupyterlab", "/doc/tree/test.ipynb"
        options += [
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.news_url=None",
        ]
        settings = directory / ".JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab"
        for name, content in {
            "apputils-extension/notification": '{"fetchNews": "false"}',
            "notebook-extension/tracker": '{"windowingMode": "none"}',
        }.items():
            (settings / name).parent.mkdir(parents=True)
            (settings / f"{name}.jupyterlab-settings").write_text(content)
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        is_ready = f"{kernel}?.status === 'idle'"
        run_cells = "void jupyterapp.commands.execute('notebook:run-all-cells')"

    with run_server(directory, "-m", module, *options) as server:
        page, frames = create_page(browser), []
        page.on("websocket", lambda ws: ws.on("framereceived", lambda frame: frames.append(frame)))
        page.goto(re.sub(r"(:\d+)/[^?]*", rf"\1{path}", server.url))
        page.wait_for_function(f"Boolean({is_ready})", timeout=1000 * TIMEOUT_SECONDS)
        if USES_CLASSIC_NOTEBOOK:
            # Its widget manager duplicates any widget that is created before it has listed the
            # existing ones. Evaluating in the page lets Playwright dispatch the frame events.
            wait_until(lambda: page.evaluate("true") and "comm_info_reply" in str(frames))
        page.evaluate(run_cells)
        yield page
        page.close()
