"""The widgets, driven from Python as they behave without the bridge, unless a test polls."""

import base64
import re
from dataclasses import replace
from io import BytesIO

import ipywidgets
import pytest
from PIL import Image

import steerlib
from steerlib.editing.registry import EDITORS
from steerlib.text.span_edits import SpanEdit
from steerlib.text.validation import MAX_CHARACTERS
from steerlib.widgets.markup import Annotations, render_edited_text
from tests.backends import KeywordClassifier, SubwordClassifier
from tests.browser import wait_until

REVIEW = "This is a ridiculous movie and you should never see it"


@pytest.fixture
def studio(model):
    return steerlib.studio(model)


def apply_text(studio, text):
    studio.text.value = text
    studio.apply.click()


def poll_until_idle(studio):
    wait_until(
        lambda: studio.handle_message({"type": "poll"}) or not studio.state.get_pending_job()
    )


def record_values(widget):
    values = []
    widget.observe(lambda change: values.append(change["new"]), "value")
    return values


def download_file(studio, suffix):
    controls = studio.export_controls
    controls.format.value = next(name for name in controls.format.options if suffix in name)
    controls.download.click()
    return base64.b64decode(re.search(r'base64,([^"]*)"', controls.message.value)[1])


def test_demo_sets_text_and_target_and_stays_selected(studio):
    for demo in steerlib.demos():
        studio.demo.value = demo
        assert (studio.text.value, studio.target.value) == (demo.text, demo.target)
        assert studio.demo.value == demo and studio.result.edits and not studio.status.value
    studio.text.value = "A dull film"
    assert studio.demo.label == "none (your text)"


def test_sliders_and_play_stay_synchronized(studio):
    panel = studio.playback_panel
    panel.sentiment.value = 0
    assert (panel.edits.value, panel.play.value, studio.result.text) == (0, 0, REVIEW)
    panel.play.value = 1
    assert (panel.edits.value, panel.sentiment.value, len(studio.result.edits)) == (1, 1, 1)


def test_slider_moves_never_call_model():
    model = KeywordClassifier()
    studio = steerlib.studio(model, "The film is bad and the plot is awful")
    call_count = model.call_count
    for position in range(studio.playback_panel.sentiment.max + 1):
        studio.playback_panel.sentiment.value = position
    assert position > 0 and model.call_count == call_count


def test_typing_updates_scores_and_offers_apply(studio):
    studio.text.value = "I loved this superb film"
    assert "positive" in studio.verdict.value and "superb" in studio.scores.value
    assert "Out of date" in studio.progress.value and studio.export_controls.copy.disabled
    progress_values = record_values(studio.progress)
    studio.apply.click()
    assert any("rewriting toward negative" in value for value in progress_values)
    assert "loved" in studio.playback_panel.text.value and studio.apply.disabled


def test_scores_follow_typing_while_rewrite_is_running(model, gate_path):
    studio = steerlib.studio(model, method="gated")
    studio.handle_message({"type": "poll"})
    gate_path.touch()
    for text in ("A dull", "A dull film"):
        studio.text.value = text
        assert f"{text}&quot;" in studio.scores.value and "rewriting" in studio.progress.value
    gate_path.unlink()
    poll_until_idle(studio)
    assert "dull" in studio.playback_panel.text.value and studio.result.method == "gated"


def test_rejected_text_stays_in_box_with_error(studio):
    too_long = "a " * MAX_CHARACTERS
    studio.text.value = too_long
    studio.word_controls.word.index = 1
    assert studio.text.value == too_long and "the limit is" in studio.progress.value
    with pytest.raises(ValueError, match="the limit is"):
        _ = studio.result
    studio.undo.click()
    assert studio.text.value == studio.result.original == REVIEW


def test_editor_error_is_displayed_and_apply_retries(model, monkeypatch):
    entry = EDITORS["post"]
    monkeypatch.setitem(EDITORS, "post", entry._replace(factory="absent_package:Editor"))
    studio = steerlib.studio(model)
    studio.editor.value = "post"
    assert "absent_package" in studio.progress.value and studio.export_controls.copy.disabled
    monkeypatch.setitem(EDITORS, "post", entry)
    studio.apply.click()
    assert "by the post editor" in studio.progress.value and studio.result.method == "post"


def test_progress_names_pending_download(model, monkeypatch):
    pytest.importorskip("huggingface_hub")
    monkeypatch.setitem(EDITORS, "post", EDITORS["post"]._replace(default_guide="test/uncached"))
    studio = steerlib.studio(model)
    progress_values = record_values(studio.progress)
    studio.editor.value = "post"
    assert any("Downloading test/uncached" in value for value in progress_values)


def test_undo_restores_text_that_demo_replaced(studio):
    studio.text.value = "My own dull review"
    studio.demo.index = 1
    studio.undo.click()
    assert studio.text.value == "My own dull review"


def test_replacement_can_be_chosen_written_and_reverted(studio):
    apply_text(studio, "An awful film")
    controls, initial = studio.word_controls, studio.result
    controls.replacement.index = 2
    assert controls.replacement.value in studio.result.changes
    controls.custom.value = "unforgettable"
    assert "unforgettable" in studio.result.text and "unforgettable" in controls.replacement.label
    assert "steerlib-replaced" in studio.scores.value
    controls.replacement.index = 0
    assert studio.result == initial


def test_unknown_word_explains_missing_plot(studio):
    apply_text(studio, "The zxqvy was dreadful")
    studio.word_controls.word.value = 1
    assert "unknown to the model" in studio.gradient_panel.plot.value and not studio.status.value
    studio.word_controls.word.value = 3
    assert "<svg" in studio.gradient_panel.plot.value


@pytest.mark.parametrize("text", ["", "Esta película es maravillosa, no me canso de verla."])
def test_unclassifiable_text_has_note_and_no_prediction(studio, text):
    apply_text(studio, text)
    assert "known here" in studio.verdict.value and not studio.status.value
    assert "positive" not in studio.verdict.value + studio.playback_panel.heading.value


def test_copy_without_bridge_shows_clean_text(studio):
    studio.export_controls.copy.click()
    assert f">\n{studio.result.text}</textarea>" in studio.playback_panel.text.value


def test_downloads_are_current_and_valid(studio):
    studio.text.value = "A dull café film"
    assert download_file(studio, ".txt").decode() == studio.result.text != studio.text.value
    assert "café" in download_file(studio, ".html").decode()
    assert Image.open(BytesIO(download_file(studio, ".gif"))).format == "GIF"
    assert Image.open(BytesIO(download_file(studio, ".png"))).format == "PNG"
    studio.playback_panel.edits.value = 0
    assert not studio.export_controls.message.value


def test_actions_create_no_widgets(studio):
    created, callback = [], ipywidgets.Widget._widget_construction_callback
    ipywidgets.Widget.on_widget_constructed(created.append)
    try:
        apply_text(studio, "A dull film")
        studio.gradient_panel.step.value = 5
        studio.playback_panel.edits.value = 0
    finally:
        ipywidgets.Widget.on_widget_constructed(callback)
    assert not created


@pytest.mark.parametrize("backend", [KeywordClassifier, SubwordClassifier])
def test_studio_supports_minimal_backends(backend):
    studio = steerlib.studio(backend(), "the film awful")
    has_gradients = backend is SubwordClassifier
    assert ("post" in studio.editor.options) == has_gradients
    assert ("<svg" in studio.gradient_panel.plot.value) == has_gradients
    assert studio.result.edits and studio.word_controls.word.value == 2
    studio.word_controls.custom.value = "great"
    assert studio.result.text == "the film great" and studio.result.reached
    assert "alert" not in studio.status.value + studio.progress.value


def test_studio_supports_three_classes(topic_model):
    studio = steerlib.studio(topic_model, "we talked about soup and bread")
    for target in topic_model.labels:
        studio.target.value = target
        assert studio.result.target == target != studio.other.value
        assert "<svg" in studio.gradient_panel.plot.value and not studio.status.value
    assert len(studio.demo.options) == 1  # the demos' targets are not among its classes


@pytest.mark.parametrize("factory", [steerlib.studio, steerlib.sentiment_slider])
def test_factory_raises_for_unusable_method(factory):
    with pytest.raises(ValueError, match="gradients"):
        factory(KeywordClassifier(), "awful", method="post")


def test_step_slider_keeps_labels_in_place(model):
    panel = steerlib.step_slider(model, REVIEW, "ridiculous")
    panel.neighbor_count.value = 3
    labels = set(re.findall(r"<text.*?</text>", panel.plot.value))
    panel.step.value, panel.neighbor_count.value = panel.step.max, 40
    assert len(labels) > 3 and all(label in panel.plot.value for label in labels)


def test_standalone_sliders_replay_steer_result(model):
    result = steerlib.steer(model, REVIEW, "positive", method="post")
    panel = steerlib.sentiment_slider(model, REVIEW, method="post")
    assert "<ins" not in panel.text.value
    panel.sentiment.value = panel.sentiment.max
    assert panel.playback.text == result.text
    panel = steerlib.edit_slider(result)
    panel.edits.value = 0
    assert panel.playback.text == REVIEW


def test_edit_slider_shows_note_and_unchanged_sentences(model):
    result = steerlib.steer(model, REVIEW)
    result = replace(result, note="Read in part.", unchanged_sentences=("<b>Dull</b>.",))
    outcome = steerlib.edit_slider(result).outcome.value
    assert "Read in part." in outcome and "&lt;b&gt;Dull" in outcome


def test_render_edited_text_marks_current_insertion_or_deletion():
    model, text = KeywordClassifier(), "not good at all, so bad"
    edits = [
        SpanEdit(17, 17, "", "never "),
        SpanEdit(0, 4, "not ", ""),
        SpanEdit(8, 15, " at all", ""),
    ]
    result = steerlib.revise(model, steerlib.steer(model, text, budget=0), edits)
    for step, edit in enumerate(edits, 1):
        markup = render_edited_text(result, step, Annotations(), "current")
        assert re.findall(r'data-offset="(\d+)" class="steerlib-current', markup) == [
            str(edit.start)
        ]
