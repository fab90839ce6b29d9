"""Shared code enforces the constraints on whatever an editor returns."""

import re

import pytest

import steerlib
from steerlib.editing.editor import EditorOutput
from steerlib.editing.registry import EDITORS, EditorEntry
from steerlib.text.span_edits import SpanEdit
from tests.backends import KeywordClassifier, SubwordClassifier


class UncheckedEditor:
    """Replaces every "bad" from right to left, and ignores all constraints."""

    def __init__(self, model, config):
        self.model = model

    def find_edits(self, task):
        matches = list(re.finditer("bad", task.state.text))[::-1]
        return [SpanEdit(*match.span(), "bad", "great") for match in matches]

    def edit_batch(self, tasks):
        self.model.batch_size = len(tasks)
        return [EditorOutput(self.find_edits(t), unchanged_sentences=["Dull."]) for t in tasks]

    def propose_replacements(self, task, word_index, count):
        return self.find_edits(task)


class UncheckedIterativeEditor(UncheckedEditor):
    def edit_batch(self, tasks):
        return [EditorOutput(state=t.state.apply_edits(self.find_edits(t))) for t in tasks]


@pytest.fixture(autouse=True)
def register_editors(monkeypatch):
    monkeypatch.setitem(EDITORS, "spans", EditorEntry(f"{__name__}:UncheckedEditor"))
    monkeypatch.setitem(EDITORS, "iterative", EditorEntry(f"{__name__}:UncheckedIterativeEditor"))


def test_steer_builds_ordered_edits_with_probabilities_from_span_edits():
    model = KeywordClassifier()
    result = steerlib.steer(model, "bad cast, bad plot", method="spans")
    assert (result.text, result.reached, result.method) == ("great cast, great plot", True, "spans")
    assert [edit.start for edit in result.edits] == [10, 0]
    texts = [steerlib.replay(result.original, result.edits[:count]) for count in range(3)]
    assert result.path == pytest.approx(model.probability(texts, "positive"))
    assert result.unchanged_sentences == ("Dull.",)


@pytest.mark.parametrize("method", ["spans", "iterative"])
def test_steer_enforces_keep_and_budget(method):
    model, text = KeywordClassifier(), "bad cast, bad plot, bad end"
    result = steerlib.steer(model, text, method=method, keep="bad plot")
    assert result.text == "great cast, bad plot, great end"
    result = steerlib.steer(model, text, method=method, budget=1)
    assert (result.text.count("great"), result.reached) == (1, False)


def test_steer_stops_at_the_requested_confidence():
    result = steerlib.steer(KeywordClassifier(), "bad, bad", method="spans", confidence=0.7)
    assert (result.text, result.reached) == ("bad, great", True)


def test_steer_passes_one_batch_with_a_target_for_each_text():
    model = KeywordClassifier()
    results = steerlib.steer(model, ["bad", "", "good"], ["negative", None, None], method="spans")
    assert [result.target for result in results] == ["negative", "positive", "negative"]
    assert model.batch_size == 2
    with pytest.raises(ValueError, match="2 targets for 1 texts"):
        steerlib.steer(model, ["bad"], ["negative", "positive"], method="spans")


def test_keep_must_occur_in_a_single_text_but_not_in_each_of_many():
    model = KeywordClassifier()
    with pytest.raises(ValueError, match="'ridiculus' does not occur"):
        steerlib.steer(model, "A ridiculous, bad film", method="spans", keep="ridiculus")
    keep = ["ridiculus", (0, 4)]
    results = steerlib.steer(model, ["bad", "bad, bad"], method="spans", keep=keep)
    assert [result.text for result in results] == ["bad", "bad, great"]


def test_replacements_and_revise_use_the_selected_editor():
    model = KeywordClassifier()
    (edit,) = steerlib.replacements(model, "a bad film", "bad", method="spans")
    assert (edit.new, edit.probability) == ("great", model.probability("great", "positive"))
    assert steerlib.replacements(model, "a bad film", "bad", method="spans", keep="bad") == []

    result = steerlib.steer(model, "awful cast, bad plot", method="spans")
    revised = steerlib.revise(model, result, [SpanEdit(0, 5, "awful", "not bad")], method="spans")
    assert revised.text == "not bad cast, great plot"
    assert steerlib.replay(revised.original, revised.edits) == revised.text


def test_post_editor_replaces_a_whole_multi_token_word():
    result = steerlib.steer(SubwordClassifier(), "The BADNESS film", "positive", method="post")
    assert result.reached
    assert re.fullmatch("The (GOOD|GREAT) film", result.text)
