import steerlib
from benchmarks.post_edit import POST_SENTENCE, edit_sentence, read_grades
from steerlib.editing.editors import post
from steerlib.text.tokenization import is_alphabetic
from steerlib.training.evaluation_sets import read_opinion_sentences

REVIEW = (
    "A man drives to the station and waits there for the night train to Paris. "
    "The plot is ridiculous. The acting is terrible. The music is annoying. "
    "He meets his sister on the platform and they talk about their father. "
    "The dialogue is dull. The sets are cheap. The ending is predictable. The jokes are lame."
)


def test_post_edit_turns_the_posts_example_into_praise(model):
    (edit,) = steerlib.predict_and_make_it_better(model, POST_SENTENCE, "positive").edits
    assert (edit.old, edit.new) == ("ridiculous", "brilliant")


def test_recorded_grades_cover_the_shipped_models_edits(model):
    grades = read_grades()
    pairs = [(one.text, edit_sentence(model, one)) for one in read_opinion_sentences()]
    # Rounding on another processor may decide a near tie differently.
    assert sum(pair not in grades for pair in pairs) <= 3


def test_post_editor_continues_past_the_goal_only_without_a_confidence(model):
    stopped = steerlib.steer(model, REVIEW, "positive", method="post", confidence=0.9)
    continued = steerlib.steer(model, REVIEW, "positive", method="post")
    assert stopped.reached and stopped.edits[-2].probability < 0.9
    assert continued.edits[: len(stopped.edits)] == stopped.edits
    assert len(continued.edits) > len(stopped.edits)


def test_post_editor_limits_only_a_long_text_to_frequent_words(model, monkeypatch):
    monkeypatch.setattr(post, "_FREQUENT_CANDIDATE_CACHE", {})
    monkeypatch.setattr(post.PostEditor, "settings", post.PostEditorConfig(frequent_word_count=300))
    frequent_words = [w for w in model.vocabulary.words if is_alphabetic(w)][:300]
    edits = steerlib.steer(model, REVIEW, "positive", method="post").edits
    assert edits and all(edit.new.lower() in frequent_words for edit in edits)
    (edit,) = steerlib.steer(model, POST_SENTENCE, "positive", method="post", budget=1).edits
    assert edit.new == "brilliant" and edit.new not in frequent_words
