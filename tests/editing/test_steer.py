import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steerlib
from steerlib.editing.resources.language import get_language_resources
from steerlib.text.tokenization import get_normalized_words

RIDICULOUS = "This is a ridiculous movie and you should never see it"
NEGATIVE_REVIEW = steerlib.demos()[3].text
METHODS = ["fluent", "post"]
WORDS = (
    "not isn't a an awful GREAT Boring but 2/10 film the I loved at all never <br /> . , ’".split()
)
OPTIONS = [{}, {"smallest": True}, {"confidence": 0.5}, {"method": "post", "budget": 2}]
FIXED_LENGTH_MODEL = Path(__file__).parents[1] / "serialization" / "format_1" / "word_index.steer"


def assert_consistent(model, result):
    assert steerlib.replay(result.original, result.edits) == result.text
    assert result.probability == model.probability(result.text, result.target)
    texts = [steerlib.replay(result.original, result.edits[:n]) for n in range(len(result.path))]
    assert result.path == pytest.approx(model.probability(texts, result.target), abs=1e-4)
    assert len(set(texts)) == len(texts)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("demo", steerlib.demos(), ids=lambda demo: demo.name)
def test_steer_reaches_the_target_of_each_demo(model, demo, method):
    result = steerlib.steer(model, demo.text, demo.target, method=method)
    assert result.reached
    assert result.probability >= 0.9
    assert_consistent(model, result)


@settings(max_examples=120)
@given(
    st.lists(st.one_of(st.sampled_from(WORDS), st.text(max_size=4)), max_size=25),
    st.sampled_from([" ", "  ", "\n", "-", ""]),
    st.sampled_from(["positive", "negative"]),
    st.sampled_from(OPTIONS),
)
def test_steer_result_is_consistent_for_any_text(model, words, separator, target, options):
    assert_consistent(model, steerlib.steer(model, separator.join(words), target, **options))


def test_predict_and_make_it_better_replaces_the_most_negative_word(model):
    result = steerlib.predict_and_make_it_better(model, RIDICULOUS, "positive")
    assert [edit.old for edit in result.edits] == ["ridiculous"]
    assert result.probability > result.original_probability
    first = steerlib.steer(model, RIDICULOUS, "positive", method="post").edits[0]
    assert (first.old, first.new) == (result.edits[0].old, result.edits[0].new)
    assert first.probability == pytest.approx(result.probability, abs=1e-6)


@pytest.mark.parametrize(
    ("method", "opinion"),
    [
        ("fluent", "HATED it…  all of it"),
        ("post", "DIDN'T like it…  at all"),
        pytest.param(
            "fluent",
            "DIDN'T like it…  at all",
            marks=pytest.mark.xfail(strict=True, reason="the default editor drops the uppercase"),
        ),
    ],
)
def test_steer_preserves_case_spacing_and_markup(model, method, opinion):
    result = steerlib.steer(model, f"I {opinion}.<br /><br />Awful!", "positive", method=method)
    assert result.reached
    assert "…  " in result.text
    assert ".<br /><br />" in result.text
    assert result.text.split(">")[-1][0].isupper()
    assert result.text.split()[1].isupper()


@pytest.mark.parametrize("options", [{}, {"method": "post"}, {"smallest": True}], ids=str)
@pytest.mark.parametrize("target", ["positive", "negative"])
def test_steer_never_edits_protected_spans(model, options, target):
    protected = [
        "https://example.com/bad",
        "bad@example.com",
        "@terrible_tom",
        '<a href="/best" class="good">',
        "&amp;",
        "1/10",
        "2/10,",
        "1/100",
    ]
    text = "Awful film, see {} or {} , says {} {} great {} seen on {} in room {} flight {}"
    result = steerlib.steer(model, text.format(*protected), target, **options)
    assert re.search(
        ".*".join(rf"(?<!\w){re.escape(item)}(?!\w)" for item in protected), result.text
    )


@pytest.mark.parametrize("method", METHODS)
def test_steer_leaves_a_text_at_its_target_unchanged(model, method):
    result = steerlib.steer(model, "A wonderful film. I loved it.", "positive", method=method)
    assert (result.edits, result.reached, result.flipped) == ((), True, False)


@pytest.mark.parametrize("method", METHODS)
def test_steer_gives_a_reason_when_no_edit_is_possible(model, method):
    result = steerlib.steer(model, "Awful, awful.", "positive", keep="awful", method=method)
    assert (result.edits, result.reached) == ((), False)
    assert "no edit is left" in result.reason


@pytest.mark.parametrize("text", ["", " ", "?!", "😀", "これは映画です"])
def test_steer_gives_a_reason_when_no_word_is_known(model, text):
    result = steerlib.steer(model, text, "positive", confidence=0.5)
    assert (result.text, result.reached) == (text, False)
    assert "nothing known" in result.reason


@pytest.mark.parametrize("method", METHODS)
def test_steer_reports_the_part_that_a_fixed_length_model_read(method):
    model, text = steerlib.load(FIXED_LENGTH_MODEL), "The hotel was awful. " * 10
    result, explanation = steerlib.steer(model, text, method=method), steerlib.explain(model, text)
    assert (result.read, result.note) == (explanation.read, explanation.note)
    assert result.read[0] > 0 and "read only" in result.note
    assert result.edits


@pytest.mark.parametrize("method", METHODS)
def test_steer_writes_only_known_words(model, method):
    result = steerlib.steer(model, "The zxqvy was dreadful", "positive", method=method)
    assert result.reached
    words = get_normalized_words(result.text)
    assert [word for word in words if not model.is_in_vocabulary(word)] == ["zxqvy"]


def test_steer_flips_a_saturated_prediction(model):
    result = steerlib.steer(model, "A wonderful, superb, excellent film. 10/10. " * 12)
    assert result.original_probability < 1e-6
    assert result.reached
    assert_consistent(model, result)


@pytest.mark.parametrize("method", METHODS)
def test_steer_respects_budget(model, method):
    result = steerlib.steer(model, NEGATIVE_REVIEW, "positive", budget=2, method=method)
    assert (len(result.edits), result.reached) == (2, False)
    assert "budget of 2" in result.reason


def test_steer_stops_at_the_first_edit_that_reaches_confidence(model):
    result = steerlib.steer(model, NEGATIVE_REVIEW, "positive", confidence=0.7)
    assert result.reached
    assert result.path[-2] < 0.7 <= result.path[-1]
    assert len(result.edits) < len(steerlib.steer(model, NEGATIVE_REVIEW, "positive").edits)


@pytest.mark.parametrize(
    "text", [RIDICULOUS, NEGATIVE_REVIEW, "A wonderful film with a great cast."], ids=len
)
@pytest.mark.parametrize("target", ["positive", "negative"])
def test_steer_returns_a_neutral_text_for_confidence_one_half(model, text, target):
    result = steerlib.steer(model, text, target, confidence=0.5)
    assert result.reached
    assert result.probability == pytest.approx(0.5, abs=0.05)


def test_steer_smallest_has_no_redundant_edit(model):
    result = steerlib.steer(model, NEGATIVE_REVIEW, smallest=True)
    assert result.flipped
    assert result.reached
    for omitted in result.changes:
        others = [change for change in result.changes if change != omitted]
        assert not steerlib.revise(model, result, others).flipped


@pytest.mark.parametrize("keep", ["TERRIBLE", ["a terrible film"], [(20, 28)]])
@pytest.mark.parametrize("method", METHODS)
def test_steer_respects_keep(model, keep, method):
    result = steerlib.steer(model, NEGATIVE_REVIEW, "positive", keep=keep, method=method)
    assert NEGATIVE_REVIEW[20:28] == "terrible"
    assert not any(change.start < 28 and change.end > 20 for change in result.changes)
    assert " terrible " in result.text.partition(".")[0]
    assert result.reached


def test_steer_fluency_trades_probability_for_language_model_score(model):
    def score_text(result):
        window = [".", ".", *get_normalized_words(result.text)]
        return get_language_resources(model).trigrams.score_windows([window])[0][0]

    low, high = (steerlib.steer(model, NEGATIVE_REVIEW, fluency=value) for value in (0, 1))
    assert score_text(high) > score_text(low)
    assert low.probability > high.probability


@pytest.mark.parametrize("method", METHODS)
def test_alternatives_are_distinct_and_reach_the_target(model, method):
    results = steerlib.alternatives(model, RIDICULOUS, "positive", count=3, method=method)
    assert len({result.text for result in results}) == 3
    assert all(result.reached for result in results)


@pytest.mark.parametrize("method", METHODS)
def test_replacements_have_the_probability_of_the_edited_text(model, method):
    edits = steerlib.replacements(model, RIDICULOUS, "ridiculous", count=5, method=method)
    assert len({edit.new for edit in edits}) == 5
    texts = [steerlib.replay(RIDICULOUS, [edit]) for edit in edits]
    expected = model.probability(texts, "positive")
    assert [edit.probability for edit in edits] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_steer_result_is_independent_of_the_batch(model, method):
    batch = steerlib.steer(model, [NEGATIVE_REVIEW, RIDICULOUS], method=method)
    assert batch[1] == steerlib.steer(model, RIDICULOUS, method=method)


def test_steer_result_is_independent_of_the_hash_seed(model):
    code = "import steerlib as s; print(s.steer(s.load(), input(), 'positive').text)"
    text = "The man walks home. I would not call it a film, and nothing happens. It is dull."
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    output = subprocess.check_output(
        [sys.executable, "-c", code], input=text, env=environment, text=True
    )
    assert output.strip() == steerlib.steer(model, text, "positive").text


def test_steering_to_dict_uses_the_attribute_names(model):
    result = steerlib.steer(model, RIDICULOUS)
    record = json.loads(json.dumps(result.to_dict()))
    assert (record["text"], record["reached"]) == (result.text, True)
    assert record["edits"][0]["old"] == result.edits[0].old


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "`method` must be one of"),
        ({"confidence": 90}, "between 0 and 1"),
        ({"budget": -1}, "must be an integer"),
        ({"keep": [(9, 4)]}, "`keep` span"),
        ({"keep": "ridiculus"}, "'ridiculus' does not occur"),
        ({"fluency": 2}, "from 0 to 1"),
        ({"method": "post", "guide": "gpt2"}, "`guide` needs"),
    ],
)
def test_steer_names_an_invalid_option(model, options, message):
    with pytest.raises(ValueError, match=message):
        steerlib.steer(model, RIDICULOUS, **options)
