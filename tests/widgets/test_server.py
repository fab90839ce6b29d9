"""`steerlib studio`, in Firefox and Chromium. The tests share one server, which the last stops."""

from importlib.util import find_spec

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser import (
    TIMEOUT_SECONDS,
    USES_CLASSIC_NOTEBOOK,
    create_page,
    launch_firefox,
    run_server,
    skip_missing,
    wait_until,
)
from tests.widgets.pages import REVIEW

pytestmark = pytest.mark.skipif(USES_CLASSIC_NOTEBOOK, reason="Colab runs no local server")
GET_SHUTDOWN_PATH = """() => {
  const { baseUrl, kernelId } = JSON.parse(document.getElementById("jupyter-config-data").text);
  return `${baseUrl}voila/api/shutdown/${kernelId}`;
}"""


@pytest.fixture(scope="module")
def server_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(model, server_directory):
    if not find_spec("voila"):
        skip_missing("Voilà")
    model.save(server_directory / "it's mine.steer")
    command = ["-m", "steerlib", "studio", "--model", "it's mine.steer"]
    # This "browser" only prints the address that it is given.
    with run_server(server_directory, *command, BROWSER="echo opened %s") as server:
        yield server


def get_kernel_ids(server):
    return {child.pid for child in psutil.Process(server.process.pid).children()}


def test_command_opens_browser_with_token(server, server_directory):
    wait_until(lambda: f"opened {server.url}" in (server_directory / ".log").read_text())


def test_main_flow_in_firefox(server, tmp_path):
    from marionette_driver.keys import Keys

    with launch_firefox(tmp_path) as firefox:

        def find_element(selector):
            return firefox.find_element("css selector", f".steerlib-{selector}")

        def wait_for_text(selector, expected):
            script = "return document.querySelector(arguments[0])?.textContent.trim()"
            wait_until(
                lambda: firefox.execute_script(script, [f".steerlib-{selector}"]) == expected
            )

        def click_word(word):
            find_element(f"scores [data-offset='{REVIEW.index(word)}']").click()
            wait_for_text("scores .steerlib-selected", word)

        firefox.set_window_rect(width=1400, height=1300)
        firefox.navigate(server.url)
        find_element("plot svg")
        find_element("text textarea").clear()
        find_element("text textarea").send_keys(REVIEW)
        wait_for_text("scores", REVIEW)
        click_word("boring")
        find_element("keep").click()
        wait_for_text("edited .steerlib-kept", "boring")
        click_word("awful")
        find_element("custom input").send_keys("first-rate" + Keys.ENTER)
        wait_for_text("edited .steerlib-replaced ins", "first-rate")
        find_element("copy").click()
        wait_for_text("export-message", "Copied the edited text.")
        find_element("edits .noUi-handle").send_keys(Keys.HOME)
        wait_for_text("edited", REVIEW)
        firefox.navigate("about:blank")


def test_reloads_stop_kernels_and_page_reports_stopped_server(browser, server, server_directory):
    page = create_page(browser)
    page.goto(server.url, timeout=1000 * TIMEOUT_SECONDS)
    page.locator(".steerlib-plot svg").wait_for()
    post_without_xsrf = "path => fetch(path, { method: 'POST' }).then(response => response.status)"
    assert page.evaluate(post_without_xsrf, page.evaluate(GET_SHUTDOWN_PATH)) == 403

    seen = get_kernel_ids(server)
    for _ in range(10):  # all but the first interrupt a page that is still loading
        page.goto(page.url, wait_until="commit")
        seen |= wait_until(lambda seen=seen: get_kernel_ids(server) - seen)
    page.locator(".steerlib-plot svg").wait_for(timeout=1000 * TIMEOUT_SECONDS)
    wait_until(lambda: len(get_kernel_ids(server)) == 1, timeout=60)
    log = (server_directory / ".log").read_text()
    assert log.count("_xsrf") <= 2 and "DeadKernelError" not in log

    server.process.terminate()
    expect(page.get_by_role("alert").filter(has_text="server has stopped")).to_be_visible()
