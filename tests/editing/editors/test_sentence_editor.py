"""The search that the learned editor and `method="llm"` share, driven by scripted replies."""

import re

import pytest

import steerlib
from steerlib.editing.editors.llm import parse_reply
from steerlib.models.torch_support import import_torch_module
from tests.hub_models import INSTRUCTION_MODEL, get_cached_directory


def steer_with_replies(model, text, replies, **options):
    """Return the result and the prompts. `replies` lists each sentence's replies in order."""
    prompts = []

    def complete_prompt(prompt):
        prompts.append(prompt)
        sentence = prompt.split("Sentence: ")[1].rsplit("\n", 1)[0]
        pending = replies.get(sentence)
        return pending.pop(0) if pending else sentence

    options = dict(method="llm", guide=complete_prompt, **options)
    return steerlib.steer(model, text, "positive", **options), prompts


@pytest.mark.parametrize(
    ("sentence", "reply", "expected"),
    [
        ("It is a terrible film.", "It is a excellent film.", "It is an excellent film."),
        ("AWFUL acting,  “truly” 😀", 'superb acting, "truly" 😀', "SUPERB acting,  “truly” 😀"),
        ("I HATED THIS FILM.", "I loved this film.", "I LOVED THIS FILM."),
        ("It’s awful, avoid it.", "It's great, don't miss it.", "It’s great, don’t miss it."),
        ("A {dull} | awful ~ film", "A {dull} | superb ~ film", "A {dull} | superb ~ film"),
        ("Bad Santa is awful.", "Good Santa is great.", "Bad Santa is great."),
        ("Awful, see bad.com/bad now", "Great, see good.com now", "Great, see bad.com/bad now"),
        (
            "The plot is awful.",
            'Sure! Here:\n"The plot is great." I hope so.',
            "The plot is great.",
        ),
    ],
)
def test_steer_applies_only_the_allowed_words_of_a_reply(model, sentence, reply, expected):
    text = "They drive home.<br /><br />{}"
    result, _ = steer_with_replies(model, text.format(sentence), {sentence: [reply] * 2})
    assert result.text == text.format(expected)
    assert steerlib.replay(result.original, result.edits) == result.text


def test_prompt_names_the_opposed_and_kept_words(model):
    _, prompts = steer_with_replies(model, "The plot is awful.", {}, keep="plot")
    assert "may need to change: awful\n" in prompts[0]
    assert "must not change: plot\n" in prompts[0]


def test_steer_asks_again_when_the_classifier_rejects_a_rewrite(model):
    replies = {"The plot is weak.": ["The plot is awful and horrible.", "The plot is superb."]}
    result, prompts = steer_with_replies(model, "The plot is weak.", replies)
    assert result.text == "The plot is superb."
    assert len(prompts) == 2


def test_steer_lists_a_sentence_with_no_acceptable_rewrite(model):
    replies = {"It is dull.": ["It is superb."], "The music is awful.": ["I cannot help you"] * 9}
    result, _ = steer_with_replies(model, "It is dull. The music is awful.", replies)
    assert result.text == "It is superb. The music is awful."
    assert result.unchanged_sentences == ("The music is awful.",)


def test_steer_edits_around_a_kept_word(model):
    replies = {"It isn't good at all.": ["It is good."]}
    result, _ = steer_with_replies(model, "It isn't good at all.", replies, keep="good")
    assert result.text == "It is good."


def test_steer_spends_its_budget_on_the_strongest_edit(model):
    replies = {"It is long.": ["It is brisk."], "It is awful.": ["It is wonderful."]}
    result, _ = steer_with_replies(model, "It is long. It is awful.", replies, budget=1)
    assert result.text == "It is long. It is wonderful."


@pytest.mark.parametrize("reply", ["", "As a language model I refuse", "The film is good " * 9])
def test_parse_reply_rejects_what_is_not_a_rewrite(reply):
    assert parse_reply("The film is bad.", reply) is None


@pytest.mark.parametrize("guide", [None, "gpt2", lambda prompt: [prompt]])
def test_llm_editor_names_an_invalid_guide(model, guide):
    with pytest.raises(TypeError, match="`guide` must"):
        steerlib.steer(model, "Awful.", method="llm", guide=guide)


def test_llm_editor_keeps_its_constraints_with_a_real_instruction_model(model):
    directory = get_cached_directory(INSTRUCTION_MODEL)
    transformers = import_torch_module("transformers", "this test")
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(directory)
    replies = []

    def complete_prompt(prompt):
        token_ids = network.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=24)
        replies.append(tokenizer.decode(token_ids[0], skip_special_tokens=True))
        return replies[-1]

    text = "The acting was  terrible, see bad.com/bad <br />I hated the ending."
    result = steerlib.steer(
        model, text, "positive", method="llm", guide=complete_prompt, keep="ending"
    )
    assert len(replies) >= 2 and all(replies)
    assert re.search(r"bad\.com/bad <br />.*ending", result.text)
    assert steerlib.replay(text, result.edits) == result.text
    assert result.probability == model.probability(result.text, "positive")
    assert result.reached or result.unchanged_sentences
