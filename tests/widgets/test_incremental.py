import pytest
from hypothesis import given
from hypothesis import strategies as st

import steerlib
from steerlib.editing.editors.post import PostEditor
from steerlib.text.span_edits import SpanEdit
from steerlib.widgets.incremental import Rewrite, steer_changed_sentences
from tests.backends import KeywordClassifier

TEXT = "The plot is awful. It rained. The music is bad."
MODEL = KeywordClassifier()


def build_rewrite(text, *substitutions):
    edits = [SpanEdit(text.index(a), text.index(a) + len(a), a, b) for a, b in substitutions]
    return Rewrite(
        steerlib.revise(MODEL, steerlib.steer(MODEL, text, "positive", budget=0), edits), ()
    )


PREVIOUS = build_rewrite(TEXT, ("bad", "good, I think"), ("awful", "truly great"))


def test_unchanged_sentences_keep_their_edits_in_order():
    result = steer_changed_sentences(MODEL, PREVIOUS, TEXT.replace("rained", "snowed all day"), ())
    assert result.text == "The plot is truly great. It snowed all day. The music is good, I think."
    assert [edit.old for edit in result.edits] == ["bad", "awful"]
    assert result.flipped and result.reason.startswith("reached")


def test_missed_goal_or_crossing_edit_requires_whole_rewrite():
    start = TEXT.index("awful")
    assert steer_changed_sentences(MODEL, PREVIOUS, TEXT, ((start, start + 5),)) is None
    crossing = build_rewrite(TEXT, ("awful. It", "great great great, and it"))
    assert steer_changed_sentences(MODEL, crossing, f"{TEXT} Yes.", ()) is None


SENTENCES = ["The plot is awful.", "It rained.", "The music is bad.", "So bad!", "A good cast."]


@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=5), st.booleans())
def test_result_replays_and_respects_kept_span(sentences, keeps_last_word):
    text = " ".join(sentences)
    kept_spans = ((text.rindex(" ") + 1, len(text) - 1),) * keeps_last_word
    if result := steer_changed_sentences(MODEL, PREVIOUS, text, kept_spans):
        assert steerlib.replay(text, result.edits) == result.text
        assert result.probability == pytest.approx(MODEL.probability(result.text, "positive"))
        assert not any(c.start < b and a < c.end for c in result.changes for a, b in kept_spans)


def test_studio_steers_only_changed_sentence_until_redo_all(model, monkeypatch):
    editable_words, edit_batch = {}, PostEditor.edit_batch

    def record_batch(editor, tasks):
        state = tasks[0].state
        words = zip(state.encoding.words, state.editable_mask, strict=True)
        editable_words[model.labels[state.target]] = [word for word, mask in words if mask]
        return edit_batch(editor, tasks)

    monkeypatch.setattr(PostEditor, "edit_batch", record_batch)
    studio = steerlib.studio(model, TEXT, "positive", method="post")
    before = studio.result
    studio.text.value = f"{TEXT} It is great."
    assert studio.result.changes[: len(before.changes)] == before.changes
    assert editable_words["positive"] == ["It", "is", "great", "."]
    assert studio.apply.description == "Redo all"
    studio.apply.click()
    assert "plot" in editable_words["positive"]
    assert studio.result == steerlib.steer(model, studio.text.value, "positive", method="post")
