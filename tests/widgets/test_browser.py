"""The studio in Chromium. All tests share one notebook server, kernel and page."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import steerlib
from tests.browser import TIMEOUT_SECONDS, VIEWPORT, open_notebook
from tests.widgets.pages import REVIEW, StudioPage

DEMO = steerlib.demos()[-1]
LONG_REVIEW = " ".join([DEMO.text] * 4)
CELLS = (
    f"""
import pathlib, sys
sys.path.append({str(Path(__file__).parent)!r})
import steerlib
from gated_editor import register_gated_editor
register_gated_editor(pathlib.Path("gate"))
model = steerlib.load()
steerlib.studio(model)
""",
    'steerlib.edit_slider(steerlib.steer(model, "The acting is awful and the plot is boring."))',
    """
from steerlib.widgets.bridge import Bridge
Bridge._esm = "throw new Error('the bridge is unavailable')"
steerlib.studio(model)
""",
)
FIND_OVERLAPS = """elements => {
  const boxes = elements.map(element => [element, element.getBoundingClientRect()]);
  return boxes.flatMap(([one, a], index) => boxes.slice(0, index)
    .filter(([, b]) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
                    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1)
    .map(([other]) => [one.textContent.slice(0, 40), other.textContent.slice(0, 40)]));
}"""
IS_UNCLIPPED = "pane => pane.scrollHeight <= pane.clientHeight"
IS_CURRENT_EDIT_VISIBLE = """pane => {
  const outer = pane.getBoundingClientRect();
  const inner = pane.querySelector(".steerlib-current").getBoundingClientRect();
  return inner.top >= outer.top && inner.bottom <= outer.bottom;
}"""


@pytest.fixture(scope="module")
def notebook_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def page(browser, notebook_directory):
    with open_notebook(browser, notebook_directory, *CELLS) as page:
        plot, traceback = StudioPage(page, 1).locate("plot", "svg"), page.get_by_text("Traceback (")
        plot.or_(traceback).first.wait_for(timeout=1000 * TIMEOUT_SECONDS)
        assert not traceback.count(), traceback.first.text_content()
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        yield page


@pytest.fixture
def studio(page):
    """The first studio, with `REVIEW`, the automatic target, and no kept or replaced word."""
    studio = StudioPage(page)
    studio.select_option("demo", "neutral to positive")
    expect(studio.textarea).to_have_value(steerlib.demos()[0].text)
    studio.enter_text(REVIEW)
    return studio


def test_main_flow(studio):
    """Paste a review, keep one word, replace another, and go back to the original."""
    studio.enter_text(REVIEW)
    studio.click_word("boring")
    studio.locate("keep").click()
    expect(studio.locate("edited", ".steerlib-kept")).to_have_text("boring")
    studio.click_word("awful", pane="edited")
    studio.locate("custom", "input").fill("first-rate")
    studio.locate("custom", "input").press("Enter")
    expect(studio.locate("edited", ".steerlib-replaced ins")).to_have_text("first-rate")
    assert {"first-rate", "boring,"} <= set(studio.read_clean_text().split())
    studio.drag_slider("edits", 0)
    expect(studio.locate("edited")).to_have_text(REVIEW)


def test_typing_loses_no_key_and_escapes_markup(studio):
    text = "A dreadful <b>$5 or $10</b>"
    studio.textarea.fill("")
    studio.textarea.press_sequentially(text, delay=15)
    expect(studio.locate("scores")).to_have_text(text)
    expect(studio.textarea).to_have_value(text)
    expect(studio.locate("legend")).to_contain_text("away from positive dreadful")
    expect(studio.locate("edited")).to_contain_text("<b>$5 or $10</b>")


def test_pasted_review_is_steered_toward_other_class(studio):
    studio.select_option("demo", DEMO.name)
    expect(studio.textarea).to_have_value(DEMO.text)
    expect(studio.locate("demo", "option:checked")).to_have_text(DEMO.name)
    studio.enter_text("I loved it: superb and moving.")
    expect(studio.locate("verdict")).to_contain_text("positive")
    expect(studio.locate("progress")).to_contain_text("toward negative")
    expect(studio.locate("demo", "option:checked")).to_contain_text("your text")


def test_every_control_has_accessible_name(studio):
    expect(studio.root.get_by_role("heading")).to_have_text("steerlib studio")
    controls = studio.root.locator(
        "select, textarea, input, button, .noUi-handle, .ui-slider-handle"
    )
    for control in controls.filter(visible=True).all():
        expect(control).to_have_accessible_name(re.compile(r"\w"))


def test_clicked_word_gets_plot_and_replacements(studio):
    studio.click_word("boring")
    expect(studio.locate("plot", "svg")).to_have_attribute("aria-label", re.compile("boring"))
    option = studio.locate("replacement", "option").filter(has_text=re.compile(r"^boring\s→")).last
    new = re.search(r"→\s(\S+)", option.text_content())[1]
    option.click()
    expect(studio.locate("edited", ".steerlib-replaced ins")).to_contain_text(new)
    expect(studio.locate("scores", ".steerlib-replaced")).to_have_text("boring")
    studio.locate("undo").click()
    expect(studio.locate("replaced")).to_have_count(0)


def test_keyboard_selects_keeps_and_slides(studio):
    studio.click_word("awful")
    studio.locate("scores").press("ArrowRight")
    expect(studio.locate("scores", ".steerlib-selected")).to_have_text("and")
    studio.locate("keep").press("Enter")
    expect(studio.locate("scores", ".steerlib-kept")).to_have_text("and")
    studio.wait_for_rewrite()
    studio.locate_handle("edits").press("Home")
    expect(studio.locate("edited")).to_have_text(REVIEW)


def test_kept_word_survives_typing_and_target_change(studio):
    studio.click_word("boring")
    studio.locate("keep").click()
    expect(studio.locate("kept")).to_have_count(2)
    studio.enter_text(f"Well. {REVIEW} ")
    studio.select_option("target", "negative")
    expect(studio.locate("progress")).to_contain_text("Rewritten toward negative")
    expect(studio.locate("kept")).to_have_text(["boring", "boring"])


def test_keep_and_replace_follow_slider_to_non_target_side(studio):
    studio.drag_slider("sentiment", 0)
    expect(studio.locate("edited", "del").filter(has_text="wonderful")).to_have_count(1)
    expect(studio.locate("replacement")).to_contain_text("toward negative")
    studio.click_word("acting")
    studio.locate("keep").click()
    expect(studio.locate("edited", ".steerlib-kept")).to_have_text("acting")
    expect(studio.locate("step-heading")).to_have_text(re.compile("^After .* negative"))
    studio.wait_for_rewrite()
    studio.drag_slider("sentiment", 1)
    expect(studio.locate("edited", "del").filter(has_text="awful")).to_have_count(1)


def test_play_runs_from_original_to_last_edit(studio):
    final_text = studio.locate("edited").text_content()
    studio.drag_slider("edits", 0)
    expect(studio.locate("edited")).to_have_text(REVIEW)
    studio.root.get_by_role("button", name="Play").click()
    expect(studio.locate("edited")).to_have_text(final_text)
    expect(studio.locate("outcome")).to_contain_text("Reached")
    studio.root.get_by_role("button", name="Stop").click()


def test_scores_follow_keys_during_slow_rewrite(studio, notebook_directory):
    gate_path = notebook_directory / "gate"
    gate_path.touch()
    try:
        studio.select_option("editor", "gated")
        expect(studio.locate("progress")).to_contain_text("Out of date")
        studio.textarea.fill("")
        studio.textarea.press_sequentially("A superb film")
        expect(studio.locate("scores")).to_have_text("A superb film")
        expect(studio.locate("progress")).to_contain_text("Out of date: rewriting toward negative")
        expect(studio.locate("playback")).to_have_css("opacity", "0.4")
        expect(studio.locate("apply")).to_be_enabled()
    finally:
        gate_path.unlink()
    expect(studio.locate("edited", "del").first).to_contain_text("superb")
    studio.select_option("editor", "fluent")
    expect(studio.locate("progress")).to_contain_text("by the fluent editor")


def test_copy_selection_and_download_give_clean_text(studio, page):
    expected = studio.read_clean_text()
    assert "awful" not in expected
    studio.locate("copy").click()
    expect(studio.locate("export-message")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == expected
    select_text = "text => (getSelection().selectAllChildren(text), getSelection().toString())"
    assert studio.locate("diff").evaluate(select_text).strip() == expected
    page.evaluate("getSelection().removeAllRanges()")

    for prefix, header in [("web", b"<!doctype"), ("gradient", b"\x89PNG"), ("edited", b"")]:
        studio.select_option("format", prefix)
        with page.expect_download() as download:
            studio.locate("download").click()
        assert (data := download.value.path().read_bytes()).startswith(header)
    assert data.decode() == expected


def test_step_and_neighbor_sliders_move_no_label_onto_another(studio):
    studio.click_word("awful")
    studio.drag_slider("step", 0)
    expect(studio.locate("gradient")).to_contain_text("Nearest word: awful")
    studio.drag_slider("step", 1)
    expect(studio.locate("gradient")).not_to_contain_text("Nearest word: awful")
    studio.drag_slider("neighbors", 1)
    labels = studio.locate("plot", "text")
    expect(labels.nth(42)).to_be_attached()
    assert not labels.evaluate_all(FIND_OVERLAPS)
    studio.drag_slider("neighbors", 0.2)


def test_panes_grow_to_fit_demo_and_single_sentence(studio, page):
    studio.enter_text(DEMO.text)
    panes = page.locator(".steerlib-pane").all()  # including that of `edit_slider`
    assert len(panes) == 5 and all(pane.evaluate(IS_UNCLIPPED) for pane in panes)


def test_long_text_scrolls_to_current_edit_without_overflow(studio, page):
    studio.enter_text(LONG_REVIEW)
    pane = studio.locate("edited")
    assert not pane.evaluate(IS_UNCLIPPED)
    studio.locate_handle("edits").press("Home")
    expect(studio.locate("step-heading")).to_contain_text("Original text")
    for step in range(1, 6):
        pane.evaluate("(pane, step) => { pane.scrollTop = (step % 2) * pane.scrollHeight }", step)
        studio.locate_handle("edits").press("ArrowRight")
        expect(studio.locate("step-heading")).to_contain_text(f"After {step} of")
        page.wait_for_function(IS_CURRENT_EDIT_VISIBLE, arg=pane.element_handle())
    for width in (700, VIEWPORT["width"]):
        page.set_viewport_size({**VIEWPORT, "width": width})
        fits = "root => root.scrollWidth <= root.clientWidth && root.clientWidth < innerWidth"
        page.wait_for_function(fits, arg=studio.root.element_handle())
        controls = studio.root.locator(".widget-inline-hbox, .widget-button")
        assert not controls.evaluate_all(FIND_OVERLAPS)


def test_standard_widgets_suffice_if_bridge_fails_to_load(page):
    studio = StudioPage(page, 1)
    studio.textarea.fill(REVIEW)
    expect(studio.locate("scores")).to_have_text(REVIEW)
    expect(studio.locate("progress")).to_contain_text("press Apply")
    studio.locate("apply").click()
    studio.wait_for_rewrite()
    studio.select_option("word", "boring")
    studio.locate("keep").click()
    expect(studio.locate("edited", ".steerlib-kept")).to_have_text("boring")
    studio.locate("copy").click()
    text = studio.root.get_by_label("Edited text").input_value()
    studio.locate("download").click()
    with page.expect_download() as download:
        studio.root.get_by_role("link", name="Download edited.txt").click()
    assert download.value.path().read_text("utf-8") == text != REVIEW
