"""These use the real distilgpt2 from the Hugging Face cache; .ci/run puts it there."""

import sys

import pytest

import steerlib
from steerlib.editing.language_model.loading import load_language_model
from steerlib.text.span_edits import SpanEdit, apply_edits


def test_gpt2_editor_steers_a_review(model, guide_directory):
    demo = steerlib.demos()[3]
    result = steerlib.steer(model, demo.text, demo.target, guide=guide_directory)
    assert (result.method, result.reached) == ("gpt2", True)
    assert steerlib.replay(demo.text, result.edits) == result.text
    assert result.probability == model.probability(result.text, demo.target)


def test_gpt2_editor_edits_past_the_context_window(model, guide_directory):
    text = "They walk to the station, 😀 and wait. " * 130 + "It is a terrible film."
    assert (
        "terrible"
        not in steerlib.steer(model, text, "positive", guide=guide_directory, budget=3).text
    )


def test_score_edits_and_score_texts_match_a_plain_forward_pass(guide_directory):
    scorer = load_language_model(guide_directory)
    text = "The plot is dull and slow"
    edits = [SpanEdit(12, 16, "dull", word) for word in ("fun", "rich", "table")]
    edits.append(SpanEdit(21, 25, "slow", "long"))

    def compute_loss(variant):
        ids = scorer.tokenizer(scorer.tokenizer.eos_token + variant, return_tensors="pt").input_ids
        return scorer.model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    expected = [compute_loss(text) - compute_loss(apply_edits(text, [edit])) for edit in edits]
    assert scorer.score_edits(text, edits) == pytest.approx(expected, abs=1e-2)
    scores = scorer.score_texts([text, "Short", *(apply_edits(text, [edit]) for edit in edits)])
    assert scores[2:] - scores[0] == pytest.approx(expected, abs=1e-2)


def test_score_edits_depends_on_the_following_words(guide_directory):
    def score_were(text):
        return load_language_model(guide_directory).score_edits(
            text, [SpanEdit(6, 9, "was", "were")]
        )[0]

    assert score_were("There was many good scenes") > 0 > score_were("There was a good scene")


def test_missing_torch_error_gives_the_install_command(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "steerlib.editing.language_model.scorer", raising=False)
    with pytest.raises(ImportError, match=r"pip install .*torch transformers|run --extra torch"):
        steerlib.steer(model, "Awful.", guide="some/other-model")


@pytest.mark.parametrize(
    ("model_type", "options", "is_supported"),
    [
        ("llama", dict(intermediate_size=16), True),
        ("granite", dict(intermediate_size=16, logits_scaling=8.0), False),
        ("bloom", {}, False),
        ("gpt_neo", dict(attention_types=[[["local"], 1]]), False),
    ],
)
def test_scorer_refuses_an_architecture_that_it_would_score_wrongly(
    guide_directory, tmp_path, model_type, options, is_supported
):
    import transformers

    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(guide_directory)
    sizes = dict(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, initializer_range=0.5)
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=len(tokenizer), **sizes, **options
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    if not is_supported:
        with pytest.raises(ValueError, match=rf"unsupported architecture \({model_type}\)"):
            load_language_model(tmp_path)
        return
    scorer = load_language_model(tmp_path)
    before, after = scorer.score_texts(["A dull film", "A good film"])
    (delta,) = scorer.score_edits("A dull film", [SpanEdit(2, 6, "dull", "good")])
    assert delta == pytest.approx(after - before, abs=1e-2)
