"""The exported page, in a real browser."""

import pytest

import steerlib
from steerlib.text.span_edits import SpanEdit, apply_edits
from tests.backends import KeywordClassifier
from tests.browser import create_page

ORIGINAL = '\nAn awful </textarea> "plot" &amp; bad café  music for $5 🎬'
EDITS = [
    SpanEdit(ORIGINAL.index(old), ORIGINAL.index(old) + len(old), old, new)
    for old, new in [("awful", "great"), ("bad", "good")]
]
EDITED = apply_edits(ORIGINAL, EDITS)


@pytest.fixture
def page(browser, tmp_path):
    model = KeywordClassifier()
    result = steerlib.revise(model, steerlib.steer(model, ORIGINAL, "positive", budget=0), EDITS)
    steerlib.export(result, tmp_path / "edits.html")
    page = create_page(browser)
    page.goto((tmp_path / "edits.html").as_uri())
    yield page
    page.close()


def paste_clipboard(page):
    page.evaluate("document.body.append(document.createElement('textarea'))")
    text_area = page.locator("textarea").last
    text_area.press("ControlOrMeta+v")
    return text_area.input_value()


def download_text(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download text").click()
    return download.value.path().read_bytes().decode()


def test_play_advances_from_the_original_to_the_edited_text(page):
    page.get_by_role("slider").fill("0")
    assert page.get_by_role("textbox").input_value() == ORIGINAL
    page.get_by_role("button", name="Play").click()
    page.locator("section:visible", has_text="After 2 of 2 edits").wait_for()
    assert page.get_by_role("textbox").input_value() == EDITED


def test_copy_button_copies_the_edited_text(page):
    page.get_by_role("button", name="Copy text").click()
    assert paste_clipboard(page) == EDITED


def test_copying_marked_up_text_omits_deleted_words(page):
    page.locator("section:visible .steerlib-passage").select_text()
    page.keyboard.press("ControlOrMeta+c")
    assert paste_clipboard(page).strip() == EDITED.strip()


def test_download_button_saves_the_text_of_the_current_step(page):
    assert download_text(page) == EDITED
    page.get_by_role("slider").fill("1")
    assert download_text(page) == apply_edits(ORIGINAL, EDITS[:1])
