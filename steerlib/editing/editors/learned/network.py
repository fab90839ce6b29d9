"""Run the rewriting network with CTranslate2."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
from tokenizers import Tokenizer

from steerlib.editing.editors.learned import notation
from steerlib.editing.editors.learned.generator import Hypothesis, SentenceInput, normalize_sentence
from steerlib.text.span_edits import SpanEdit

MAX_OUTPUT_TOKENS = 96
MAX_BATCH_TOKENS = 2048
MAX_CACHED_SENTENCES = 8192


class RewritingNetwork:
    """A `RewriteGenerator` over an archive that `steerlib.training.editor` wrote.

    Outputs are cached by sentence, so that a changed text costs only its changed sentences.
    """

    def __init__(self, path: Path):
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        self.tokenizer = Tokenizer.from_str(files.pop("tokenizer.json").decode())
        self.translator = ctranslate2.Translator(path.name, files=files, compute_type="int8")
        self.cache: dict[tuple[SentenceInput, int], list[Hypothesis]] = {}

    def generate(self, inputs: Sequence[SentenceInput], count: int) -> list[list[Hypothesis]]:
        found = {request: self.cache.get((request, count)) for request in inputs}
        missing = [request for request, hypotheses in found.items() if hypotheses is None]
        found.update(zip(missing, self._decode_inputs(missing, count), strict=True))
        if len(self.cache) + len(missing) > MAX_CACHED_SENTENCES:
            self.cache = {}
        self.cache.update({(request, count): found[request] or [] for request in missing})
        return [found[request] or [] for request in inputs]

    def generate_replacements(
        self, request: SentenceInput, word_end: int, count: int
    ) -> list[Hypothesis]:
        """Return the best rewrites of the sentence, then the best replacements of the word."""
        sentence, start = normalize_sentence(request.sentence), request.required[0]
        word = SpanEdit(start, word_end, sentence[start:word_end], "")
        prefix = notation.format_edits(sentence, [word]).removesuffix(" }")
        (replacements,) = self._decode_inputs(
            [request],
            count,
            target_prefix=[self.tokenizer.encode(prefix).tokens],
            end_token=notation.EDIT_END_TOKEN,
            return_end_token=True,
        )
        return self.generate([request], 2)[0] + replacements

    def _decode_inputs(
        self, inputs: Sequence[SentenceInput], count: int, **options: Any
    ) -> list[list[Hypothesis]]:
        results = self.translator.translate_batch(
            [notation.encode_input(self.tokenizer, request) for request in inputs],
            max_batch_size=MAX_BATCH_TOKENS,
            batch_type="tokens",
            beam_size=count,
            num_hypotheses=count,
            length_penalty=0,
            max_input_length=notation.MAX_TOKENS,
            min_decoding_length=0,
            max_decoding_length=MAX_OUTPUT_TOKENS,
            return_scores=True,
            **options,
        )
        hypotheses = []
        for request, result in zip(inputs, results, strict=True):
            sentence = normalize_sentence(request.sentence)
            outputs = map(self.tokenizer.decoder.decode, result.hypotheses)
            parsed = (notation.parse_edits(sentence, output) for output in outputs)
            hypotheses.append(
                [
                    Hypothesis(tuple(edits), score)
                    for edits, score in zip(parsed, result.scores, strict=True)
                    if edits is not None
                ]
            )
        return hypotheses
