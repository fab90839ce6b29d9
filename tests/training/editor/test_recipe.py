"""The editor's recipe from end to end, with a miniature BART that memorizes a few pairs."""

import random
from dataclasses import fields, replace

import pytest

import steerlib
from steerlib.editing.editors.learned.generator import SentenceInput
from steerlib.editing.editors.learned.network import RewritingNetwork
from steerlib.editing.editors.learned.notation import encode_input
from steerlib.models.torch_support import import_torch_module
from steerlib.text.alignment import diff_phrases
from steerlib.text.span_edits import apply_edits
from steerlib.training.editor.config import AugmentationConfig, EditorRecipeConfig, NetworkConfig
from steerlib.training.editor.examples import (
    Example,
    augment_example,
    tag_input_tokens,
    write_examples,
)

EXAMPLES = [
    Example("The plot is dull.", "The plot is fun.", True, (12,)),
    Example("I loved it", "I hated it", False, (2,)),
    Example("They drive home.", "They drive home.", True),
]
NO_AUGMENTATION = AugmentationConfig(*[0] * len(fields(AugmentationConfig)))


@pytest.fixture(scope="module")
def stages(guide_directory):
    return import_torch_module("steerlib.training.editor.stages", "this test")


@pytest.fixture(scope="module")
def config(stages, guide_directory, tmp_path_factory):
    """The pretrained network is random, with GPT-2's merges, which BART shares."""
    import json

    import torch
    import transformers

    gpt2 = transformers.AutoTokenizer.from_pretrained(guide_directory).backend_tokenizer
    bpe = json.loads(gpt2.to_str())["model"]
    tokens = [*stages.networks.SPECIAL_TOKENS, *bpe["vocab"], "<mask>"]
    directory = tmp_path_factory.mktemp("bart")
    vocabulary = {token: index for index, token in enumerate(tokens)}
    merges = list(map(tuple, bpe["merges"]))
    transformers.BartTokenizer(vocab=vocabulary, merges=merges).save_pretrained(directory)
    sizes = dict(layers=2, attention_heads=2, ffn_dim=64)
    sizes = {f"{stack}_{name}": sizes[name] for stack in ("encoder", "decoder") for name in sizes}
    torch.manual_seed(0)
    architecture = transformers.BartConfig(vocab_size=len(tokens), d_model=32, dropout=0.0, **sizes)
    transformers.BartForConditionalGeneration(architecture).save_pretrained(directory)
    student = NetworkConfig(str(directory), 1, False, 150, 16, 5e-3)
    teacher = replace(student, decoder_layer_count=2, inline_output=True)
    return EditorRecipeConfig(student, teacher, NO_AUGMENTATION, 400, edit_biases=(0.0,))


def create_recipe(stages, directory, config):
    directory.mkdir(exist_ok=True)
    for name in ("written", "held_out", "unlabeled"):
        write_examples(directory / f"{name}.jsonl.gz", EXAMPLES)
    return stages.EditorRecipe(directory, config)


def test_recipe_exports_a_student_that_writes_the_teachers_rewrites(
    stages, config, model, tmp_path
):
    recipe = create_recipe(stages, tmp_path, replace(config, written_copies=0))
    network = RewritingNetwork(recipe.export_student())
    inputs = [SentenceInput(e.sentence, e.target, e.opposed) for e in EXAMPLES]
    for example, (hypothesis,) in zip(EXAMPLES, network.generate(inputs, 1), strict=True):
        assert apply_edits(example.sentence, hypothesis.edits) == example.rewrite
    options = dict(method="learned", guide=tmp_path / "editor.zip")
    assert steerlib.steer(
        model, "They drive home.<br />The plot is dull.", "positive", **options
    ).text.endswith("<br />The plot is fun.")


def test_interrupted_training_resumes_to_the_same_weights(stages, config, tmp_path, monkeypatch):
    student = replace(config.student, epochs=6, checkpoint_interval_seconds=0)
    config = replace(config, student=student, teacher=None)
    expected = create_recipe(stages, tmp_path / "whole", config).train_student()
    compute_loss, step_count = stages.trainer.compute_loss, 0

    def interrupt_fourth_step(*arguments):
        nonlocal step_count
        if (step_count := step_count + 1) == 4:
            raise KeyboardInterrupt
        return compute_loss(*arguments)

    monkeypatch.setattr(stages.trainer, "compute_loss", interrupt_fourth_step)
    recipe = create_recipe(stages, tmp_path / "resumed", config)
    with pytest.raises(KeyboardInterrupt):
        recipe.train_student()
    assert recipe.train_student().lm_head.weight.equal(expected.lm_head.weight)
    assert step_count == 7


def test_training_leaves_the_frozen_layers_unchanged(stages, config, tmp_path):
    student = replace(config.student, epochs=3, frozen_layer_count=1)
    recipe = create_recipe(stages, tmp_path, replace(config, student=student, teacher=None))
    trained = recipe.train_student()
    initial = type(trained).from_pretrained(recipe.initialize_network(student))
    layers = zip(initial.model.encoder.layers, trained.model.encoder.layers, strict=True)
    assert [old.fc1.weight.equal(new.fc1.weight) for old, new in layers] == [True, False]
    assert initial.lm_head.weight.equal(trained.lm_head.weight)


def test_tag_input_tokens_tags_the_edited_phrases(stages, config, tmp_path):
    tokenizer = create_recipe(stages, tmp_path, config).tokenizer
    sentence = "The café is not  funny, and 😀 it's dull."
    edits = diff_phrases(sentence, "The café is hilarious, and 😀 it's fun.")
    tokens = encode_input(tokenizer, SentenceInput(sentence, "positive", (12, 35)))
    tags = tag_input_tokens(tokens, sentence, edits)
    tagged = [token for token, tag in zip(tokens, tags, strict=True) if tag]
    assert "".join(tagged).replace("Ġ", "") == "notfunnydull"
    assert tags.count(1) == 2


def test_augment_example_keeps_the_rewrite_and_marks_word_starts():
    rewrite = "It is very fun, and the cast is superb."
    example = Example("It is not fun, and the cast is bad.", rewrite, True, (6, 31))
    config, rng = AugmentationConfig(*[0.3] * 6), random.Random(0)
    for _ in range(200):
        request, edits = augment_example(example, config, rng)
        assert apply_edits(request.sentence, edits).lower() == rewrite.lower()
        for offset in (*request.opposed, *request.required):
            assert request.sentence[offset : offset + 3].lower() in ("not", "bad")
