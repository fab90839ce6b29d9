"""LIT's gradient × input, integrated gradients and HotFlip, called with no server between."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from lit_nlp.api import types
from lit_nlp.api.model import BatchedModel
from lit_nlp.components import gradient_maps, hotflip

from benchmarks.peers.records import Job, Tool
from benchmarks.peers.tools.rewriting import replace_words
from steerlib.arrays import Matrix
from steerlib.models.base import Classifier, softmax

type Example = dict[str, Any]


class LitModel(BatchedModel):
    """The classifier as a LIT model. Gradients are toward an example's "class" field."""

    def __init__(self, model: Classifier):
        self.model = model
        token_ids = np.flatnonzero(model.vocabulary.candidate_mask)  # only real words
        self.table = (
            [model.vocabulary.words[token_id] for token_id in token_ids],
            model.embeddings[token_ids],
        )

    def input_spec(self) -> types.Spec:
        return {
            "text": types.TextSegment(),
            "class": types.CategoryLabel(vocab=self.model.labels),
            "tokens": types.Tokens(parent="text", required=False),
            "vectors": types.TokenEmbeddings(align="tokens", required=False),
        }

    def output_spec(self) -> types.Spec:
        return {
            "probabilities": types.MulticlassPreds(vocab=self.model.labels),
            "tokens": types.Tokens(parent="text"),
            "vectors": types.TokenEmbeddings(align="tokens"),
            "gradients": types.TokenGradients(
                align="tokens", grad_for="vectors", grad_target_field_key="class"
            ),
        }

    def get_embedding_table(self) -> tuple[list[str], Matrix]:
        return self.table

    def max_minibatch_size(self) -> int:
        return 32  # all the steps of integrated gradients

    def predict_minibatch(self, inputs: Iterable[Example]) -> list[Example]:
        outputs: list[Example] = []
        for (text, label), group in groupby(inputs, itemgetter("text", "class")):
            outputs += self._predict_variants(text, label, list(group))
        return outputs

    def _predict_variants(
        self, text: str, label: str, examples: list[Example]
    ) -> Iterator[Example]:
        """Yield the outputs for one text, using each example's embeddings if it has any."""
        if "tokens" in examples[0]:
            # HotFlip is trying a candidate. It reads no gradient, so skip the backward pass.
            yield from [{"probabilities": self.model.probabilities(text)}] * len(examples)
            return
        encoding = self.model.encode(text)
        embeddings = self.model.embeddings[encoding.token_ids]
        vectors = np.stack([example.get("vectors", embeddings) for example in examples])
        logits, gradients = self.model.compute_gradients_from_embeddings(
            encoding, vectors, self.model.get_label_index(label)
        )
        for outputs in zip(softmax(logits), vectors, gradients, strict=True):
            named = zip(("probabilities", "vectors", "gradients"), outputs, strict=True)
            yield dict(named, tokens=list(encoding.words))


def create_tools(model: Classifier, job: Job) -> list[Tool]:
    wrapped, flipper = LitModel(model), hotflip.HotFlip()

    def explain(interpreter: Any, text: str, target: int) -> object:
        example = {"text": text, "class": model.labels[target]}
        [salience] = interpreter.run([example], wrapped, dataset=None)
        return salience

    def edit(max_flips: int, text: str, target: int) -> str:
        predicted = model.probabilities(text).argmax()
        if predicted == target:
            return text  # HotFlip takes no target, and would lead away from it
        settings = {
            hotflip.PREDICTION_KEY: "probabilities",
            hotflip.FIELDS_TO_HOTFLIP_KEY: ["tokens"],
            hotflip.NUM_EXAMPLES_KEY: 1,
            hotflip.MAX_FLIPS_KEY: max_flips,
        }
        example = {"text": text, "class": model.labels[predicted]}
        counterfactuals = flipper.generate(example, wrapped, dataset=None, config=settings)
        return (
            replace_words(model.encode(text), counterfactuals[0]["tokens"])
            if counterfactuals
            else text
        )

    gradient_x_input, integrated_gradients = (
        gradient_maps.GradientDotInput(),
        gradient_maps.IntegratedGradients(),
    )
    return [
        Tool("LIT gradient × input", "explain", partial(explain, gradient_x_input)),
        Tool("LIT integrated gradients", "integrate", partial(explain, integrated_gradients)),
        *(
            Tool(f"LIT HotFlip, up to {max_flips} flips", "flip", partial(edit, max_flips))
            for max_flips in (hotflip.MAX_FLIPS_DEFAULT, hotflip.MAX_FLIPPABLE_TOKENS)
        ),
    ]
