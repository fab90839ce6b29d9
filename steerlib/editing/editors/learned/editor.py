"""Rewrite each sentence: the gradient marks, a generator writes, and the classifier verifies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from steerlib.editing.config import EditConfig
from steerlib.editing.editor import EditorOutput, EditTask
from steerlib.editing.editors.learned.generator import RewriteGenerator
from steerlib.editing.editors.learned.markers import MarkedSentence, mark_sentences
from steerlib.editing.editors.learned.sentence import Candidate, Sentence
from steerlib.editing.sentiment import get_label_polarity
from steerlib.models.base import Classifier, compute_log_odds
from steerlib.text.sentences import find_sentence_spans
from steerlib.text.span_edits import SpanEdit, apply_edits, shift_edit
from steerlib.text.tokenization import is_word


@dataclass(frozen=True)
class SearchConfig:
    """Thresholds are in log-odds of the target, for a sentence that is classified alone.

    Attributes:
        beam_size: The number of hypotheses for a sentence whose first rewrite fails.
        max_loss: A rewrite is rejected if it lowers the log-odds by more than this, and leaves
            them negative. It need not raise them: the generator finds opinions that the
            classifier misses.
        opposed_log_odds: A sentence below this still opposes the target.
        sufficient_log_odds: Log-odds above this earn a candidate no more score.
        classifier_weight: The generator's nats that one unit of log-odds is worth.
        forced_weights: The same for each round that follows while the goal is unmet. In these
            the most opposed word of a sentence must change.
        max_forced_sentences: How many sentences of a text such a round rewrites, per 20.
    """

    beam_size: int = 4
    max_loss: float = 0.5
    opposed_log_odds: float = -1.5
    sufficient_log_odds: float = 2.0
    classifier_weight: float = 0.7
    forced_weights: tuple[float, ...] = (1.5, 4.0)
    max_forced_sentences: int = 4


class SentenceEditor:
    """An `Editor` that inverts every opinion against the target, with any `RewriteGenerator`."""

    def __init__(
        self,
        model: Classifier,
        config: EditConfig,
        generator: RewriteGenerator,
        search: SearchConfig = SearchConfig(),
    ):
        self.model, self.config, self.generator, self.search = model, config, generator, search
        # `fluency` scales the classifier's say: by 16 at 0, by 1 at 0.5, and by 1/16 at 1.
        self.weight_scale = 16 ** (1 - 2 * config.fluency)
        # Below the default `fluency`, sentences that are already on the target's side are retried.
        self.extra_log_odds = 16 * max(0.5 - config.fluency, 0)

    def edit_batch(self, tasks: Sequence[EditTask]) -> Iterator[EditorOutput]:
        texts = self._split_texts(tasks)
        sentences = [sentence for text in texts for sentence in text]
        self._rewrite_sentences(sentences, 1)
        threshold = self.search.opposed_log_odds + self.extra_log_odds
        failed = [s for s in sentences if s.has_rejected_rewrite or s.marks.log_odds < threshold]
        self._rewrite_sentences(failed, self.search.beam_size, self.search.classifier_weight)

        pending = list(zip(tasks, texts, strict=True))
        for weight in self.search.forced_weights:
            pending = self._select_unmet(pending)
            forced = [sentence for _, text in pending for sentence in self._select_forced(text)]
            self._rewrite_sentences(forced, self.search.beam_size, weight, is_forced=True)
        return map(self._build_output, texts)

    def propose_replacements(self, task: EditTask, word_index: int, count: int) -> list[SpanEdit]:
        start, end = task.state.encoding.spans[word_index]
        spans = [
            span for span in find_sentence_spans(task.state.text) if span[0] <= start < span[1]
        ]
        if not spans:
            return []
        (sentence,) = self._build_sentences([(task, *spans[0])])
        start, end = start - sentence.start, end - sentence.start
        request = sentence.build_input((start,))
        edits = dict.fromkeys(
            edit
            for hypothesis in self.generator.generate_replacements(request, end, 2 * count)
            for edit in sentence.build_candidate(hypothesis).edits
            if (edit.start < end and start < edit.end) or (not edit.old and edit.end == start - 1)
        )
        gains = self._compute_gains(sentence, list(edits))
        return [shift_edit(e, sentence.start) for e, g in zip(edits, gains, strict=True) if g > 0]

    def _split_texts(self, tasks: Sequence[EditTask]) -> list[list[Sentence]]:
        spans = [
            []
            if self.config.stops_at_goal and task.state.satisfies(task.goal)
            else [
                (task, start, end)
                for start, end in find_sentence_spans(task.state.text)
                if is_word(sentence := task.state.text[start:end]) or "*" in sentence
            ]
            for task in tasks
        ]
        sentences = iter(self._build_sentences([span for text in spans for span in text]))
        return [list(islice(sentences, len(text))) for text in spans]

    def _build_sentences(self, spans: Sequence[tuple[EditTask, int, int]]) -> list[Sentence]:
        texts = [task.state.text[start:end] for task, start, end in spans]
        marked = mark_sentences(self.model, texts, [task.state.target for task, *_ in spans])
        return [
            Sentence(task.state, start, end, self._get_target_name(task.state.target), marks)
            for (task, start, end), marks in zip(spans, marked, strict=True)
        ]

    def _get_target_name(self, target: int) -> str:
        polarity = get_label_polarity(self.model, target)
        return {1: "positive", -1: "negative"}.get(polarity, self.model.labels[target])

    def _rewrite_sentences(
        self, sentences: Sequence[Sentence], count: int, weight: float = 0, is_forced: bool = False
    ) -> None:
        """Generate `count` rewrites of each sentence's current text, and adopt the best."""
        if not sentences:
            return
        inputs = [s.build_input(s.marks.opposed[:1] if is_forced else ()) for s in sentences]
        groups = [
            list(map(sentence.build_candidate, hypotheses))
            for sentence, hypotheses in zip(
                sentences, self.generator.generate(inputs, count), strict=True
            )
        ]
        keys = dict.fromkeys(
            (candidate.text, sentence.state.target)
            for sentence, group in zip(sentences, groups, strict=True)
            for candidate in group
            if candidate.text != sentence.current.text
        )
        marked = mark_sentences(self.model, [key[0] for key in keys], [key[1] for key in keys])
        marks = dict(zip(keys, marked, strict=True))
        for sentence, group in zip(sentences, groups, strict=True):
            scored = [
                (c, marks.get((c.text, sentence.state.target), sentence.marks)) for c in group
            ]
            accepted = [
                pair for pair in scored if self._is_acceptable(sentence, *pair, count, is_forced)
            ]
            if accepted:
                best = max(accepted, key=lambda pair: self._compute_score(pair[0], pair[1], weight))
                sentence.current, sentence.marks = best
            elif not is_forced:
                sentence.has_rejected_rewrite = True

    def _is_acceptable(
        self,
        sentence: Sentence,
        candidate: Candidate,
        marks: MarkedSentence,
        count: int,
        is_forced: bool,
    ) -> bool:
        gain = marks.log_odds - sentence.marks.log_odds
        if candidate.is_partial:  # wait for the beam, which may satisfy the constraints in full
            return count > 1 and gain > 0
        if is_forced:
            return gain > self.search.max_loss
        return gain > -self.search.max_loss or marks.log_odds > 0

    def _compute_score(self, candidate: Candidate, marks: MarkedSentence, weight: float) -> float:
        log_odds = min(marks.log_odds, self.search.sufficient_log_odds + self.extra_log_odds)
        return candidate.log_probability + weight * self.weight_scale * log_odds

    def _select_unmet(
        self, pending: Sequence[tuple[EditTask, list[Sentence]]]
    ) -> list[tuple[EditTask, list[Sentence]]]:
        """Return the texts whose current rewrite falls short of the goal."""
        rewrites = [
            apply_edits(
                task.state.text, [shift_edit(e, s.start) for s in text for e in s.current.edits]
            )
            for task, text in pending
        ]
        logits = self.model.compute_text_logits(rewrites)
        return [
            (task, text)
            for (task, text), row in zip(pending, logits, strict=True)
            if task.goal.compute_remaining_margin(row) > 0
        ]

    def _select_forced(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        marked = sorted((s for s in sentences if s.marks.opposed), key=lambda s: s.marks.log_odds)
        return marked[: self.search.max_forced_sentences * (1 + len(sentences) // 20)]

    def _compute_gains(self, sentence: Sentence, edits: Sequence[SpanEdit]) -> list[float]:
        """Return the change in the sentence's log-odds under each edit alone."""
        logits = self.model.compute_text_logits(apply_edits(sentence.original, [e]) for e in edits)
        log_odds = compute_log_odds(logits, sentence.state.target)
        return list(log_odds - sentence.initial.log_odds)

    def _build_output(self, sentences: Sequence[Sentence]) -> EditorOutput:
        """Order the edits by sentence, the largest gain first, so that a prefix reads well."""
        edits = []
        for sentence in sorted(sentences, key=lambda s: s.initial.log_odds - s.marks.log_odds):
            own = sentence.current.edits
            gains = self._compute_gains(sentence, own) if len(own) > 1 else [0.0] * len(own)
            order = np.argsort(np.negative(gains), kind="stable")
            edits += [shift_edit(own[index], sentence.start) for index in order]
        unchanged = [
            sentence.original
            for sentence in sentences
            if not sentence.current.edits
            and (
                sentence.has_rejected_rewrite
                or sentence.marks.log_odds < self.search.opposed_log_odds
            )
        ]
        return EditorOutput(edits, unchanged_sentences=unchanged)
