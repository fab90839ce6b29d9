import pytest

import steerlib
from steerlib.text.span_edits import SpanEdit
from steerlib.widgets.settings import Settings
from steerlib.widgets.state import StudioState

MIXED_REVIEW = "The acting is awful and the plot is boring, but the music is wonderful."


def finish_jobs(state):
    while state.run_pending_job(timeout=None):
        pass
    return state


def override_word(state, word, new):
    state.select_word(word)
    state.set_override(SpanEdit(*state.selected_span, word, new))


@pytest.fixture
def state(model):
    return finish_jobs(StudioState(model, Settings(MIXED_REVIEW, "positive")))


def test_initial_result_equals_steer(model, state):
    assert state.compute_result() == steerlib.steer(model, MIXED_REVIEW, "positive")


def test_playback_runs_from_one_class_through_original_to_other(model, state):
    minimum, maximum = state.playback.bounds
    assert minimum < 0 < maximum
    for position in range(minimum, maximum + 1):
        state.playback.set_position(position)
        state.set_side(state.playback.label)
        result = state.compute_result()
        assert (state.playback.position, len(result.edits)) == (position, abs(position))
        assert result.target == ("negative" if position < 0 else "positive")
        assert result.text == state.playback.text == steerlib.replay(MIXED_REVIEW, result.edits)
        expected = model.probability(result.text, result.target)
        assert result.probability == pytest.approx(expected, abs=1e-4)
        assert result.reached == (expected >= 0.9)


def test_set_target_keeps_class_order_on_slider(state):
    state.set_target("negative")
    assert state.playback.labels == ("negative", "positive") and state.playback.position < 0


def test_set_step_stays_on_displayed_side(state):
    state.playback.set_position(-1)
    state.playback.set_step(0)
    state.playback.set_step(1)
    assert state.playback.position == -1


def test_default_target_is_other_class_of_each_text(model):
    state = StudioState(model, Settings("An awful, boring film."))
    assert state.target == "positive"
    state.set_text("I loved it: superb and moving.")
    assert state.compute_result().target == "negative"


def test_demo_target_applies_until_text_is_replaced(state):
    demo = next(demo for demo in steerlib.demos() if demo.target == "positive")
    state.open_demo(demo)
    state.set_text(f"{demo.text} It is superb, moving and wonderful.")
    assert state.target == "positive"
    state.set_text("I loved it: superb and moving.")
    assert state.target == "negative"


def test_set_text_updates_scores_and_defers_rewrite(state):
    state.set_text("A dull film")
    assert state.explanation.text == "A dull film" and state.is_stale
    assert state.compute_result().original == "A dull film" and not state.is_stale


def test_toggle_keep_locks_one_occurrence(model):
    state = StudioState(model, Settings("The acting is awful. The music is awful.", "positive"))
    state.select_word("awful", occurrence=1)
    state.toggle_keep()
    text = state.compute_result().text
    assert "awful" in text[20:] and not text.startswith("The acting is awful")
    state.toggle_keep()
    assert "awful" not in state.compute_result().text


def test_set_override_preserves_other_edits(model, state):
    before = state.compute_result()
    override_word(state, "awful", "first-rate")
    after = state.compute_result()
    assert "first-rate" in after.text and "awful" not in after.text
    assert {c for c in before.changes if c.start > state.selected_span[1]} <= set(after.changes)
    assert after.probability == pytest.approx(model.probability(after.text, "positive"))
    state.set_override(None)
    assert state.compute_result() == before


def test_toggle_keep_removes_only_that_words_override(state):
    override_word(state, "awful", "first-rate")
    state.select_word("boring")
    state.toggle_keep()
    assert {"first-rate", "boring,"} <= set(state.compute_result().text.split())
    state.select_word("awful")
    state.toggle_keep()
    assert "awful" in state.compute_result().text


def test_kept_words_and_overrides_survive_typing_and_target_changes(state):
    override_word(state, "awful", "first-rate")
    state.select_word("boring")
    state.toggle_keep()
    for typed in ("s", "so", "so "):  # until the space, the kept word is part of another
        state.set_text(" " + MIXED_REVIEW.replace("boring", f"{typed}boring"))
    state.set_target("negative")
    assert "first-rate" not in state.compute_result().text
    state.set_target("positive")
    assert {"first-rate", "boring,"} <= set(state.compute_result().text.split())


def test_keep_and_replacements_apply_to_displayed_side(state):
    state.set_side("negative")
    state.select_word("wonderful")
    deltas = finish_jobs(state).runner.get_result(state.get_replacements_job())
    before = state.model.probability(MIXED_REVIEW, "negative")
    edit, delta = next(iter(deltas.items()))
    assert delta > 0
    assert state.model.probability(steerlib.replay(MIXED_REVIEW, [edit]), "negative") > before
    state.select_word("acting")
    state.toggle_keep()
    assert state.compute_result().target == "negative" and state.playback.position < 0


def test_undo_reverts_consecutive_keystrokes_as_one_action(state):
    first = state.compute_result()
    state.toggle_keep()
    second = state.compute_result()
    for text in ("A d", "A dull", "A dull film"):
        state.set_text(text)
    state.undo_action()
    assert state.compute_result() == second
    state.undo_action()
    assert state.compute_result() == first and not state.can_undo


def test_failed_action_changes_nothing(state):
    settings = state.settings
    with pytest.raises(ValueError, match="must be one of"):
        state.set_method("magic")
    assert state.settings is settings and not state.can_undo and not state.is_stale


@pytest.mark.parametrize("text", ["", "  ", "?!", "🎬", "фильм"])
def test_text_without_known_words_has_no_selection(state, text):
    state.set_text(text)
    state.toggle_keep()
    assert finish_jobs(state).selected_index is None
    assert state.compute_result().text == text and state.playback.bounds == (0, 0)


def test_slider_runs_between_any_two_classes(topic_model):
    state = StudioState(topic_model, Settings("we talked about soup and bread", "sport"))
    assert state.playback.labels == ("food", "sport")
    state.set_other("weather")
    playback = finish_jobs(state).playback
    for position, label in zip(playback.bounds, ["sport", "weather"], strict=True):
        playback.set_position(position)
        assert topic_model.probability(playback.text, label) > 0.5
    state.set_other("sport")
    assert (state.target, state.other) == ("weather", "sport")
