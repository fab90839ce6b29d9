"""`method="llm"`: the user's own function from a prompt to text rewrites each sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from steerlib.editing.config import EditConfig
from steerlib.editing.editors.learned.editor import SentenceEditor
from steerlib.editing.editors.learned.generator import Hypothesis, SentenceInput, normalize_sentence
from steerlib.models.base import Classifier
from steerlib.text.alignment import diff_phrases
from steerlib.text.sentences import find_sentence_spans
from steerlib.text.tokenization import split_words

MIN_RETAINED_SHARE = 0.3  # of a sentence's words; a reply with fewer is not a rewrite of it
MIN_CHECKED_WORDS = 4  # a shorter sentence may be replaced entirely


@dataclass(frozen=True)
class PromptGenerator:
    """A `RewriteGenerator` that calls `complete_prompt` once for each request."""

    complete_prompt: Callable[[str], str]

    def generate(self, inputs: Sequence[SentenceInput], count: int) -> list[list[Hypothesis]]:
        """The search asks for several rewrites only after a failure, so `count` marks a retry."""
        return [self._request_rewrite(request, is_retry=count > 1) for request in inputs]

    def generate_replacements(
        self, request: SentenceInput, word_end: int, count: int
    ) -> list[Hypothesis]:
        return self._request_rewrite(request, is_retry=False)

    def _request_rewrite(self, request: SentenceInput, is_retry: bool) -> list[Hypothesis]:
        reply = self.complete_prompt(build_prompt(request, is_retry))
        if not isinstance(reply, str):
            raise TypeError(f"`guide` must return a string. Received: {type(reply).__name__}")
        sentence = normalize_sentence(request.sentence)
        rewrite = parse_reply(sentence, reply)
        return [] if rewrite is None else [Hypothesis(tuple(diff_phrases(sentence, rewrite)), 0.0)]


def build_prompt(request: SentenceInput, is_retry: bool) -> str:
    def list_words(offsets: Sequence[int]) -> str:
        return ", ".join(split_words(request.sentence[start:])[0] for start in sorted(offsets))

    lines = [
        f"Rewrite the sentence so that it reads as {request.target}. Change as few words as good "
        "grammar allows, and keep names, titles and facts. If nothing in it goes against that, "
        "repeat it unchanged. Reply with the sentence alone."
    ]
    if is_retry:
        lines.append(f"An earlier attempt did not read as {request.target}, or changed too much.")
    if request.opposed:
        lines.append(f"Words that may need to change: {list_words(request.opposed)}")
    if request.required:
        lines.append(f"Words that must change: {list_words(request.required)}")
    if request.locked:
        lines.append(f"Text that must not change: {', '.join(request.locked)}")
    return "\n".join([*lines, f"Sentence: {request.sentence}", "Rewritten sentence:"])


def parse_reply(sentence: str, reply: str) -> str | None:
    """Return the sentence of `reply` that is most like `sentence`, or None if none is like it.

    That leaves out a preamble, a comment, and any sentence that the reply adds.
    """
    reply = normalize_sentence(reply.replace("\n", "<br>"))
    words = split_words(sentence.lower())

    def compute_similarity(rewrite: str) -> float:
        return SequenceMatcher(None, words, split_words(rewrite.lower()), False).ratio()

    rewrites = []
    for start, end in find_sentence_spans(reply):
        rewrite = reply[start:end]
        if ":" not in sentence:
            rewrite = rewrite.rpartition(": ")[2]
        rewrites.append(rewrite.strip("".join(c for c in '"* ' if c not in sentence) + " "))
    best = max(filter(None, rewrites), key=compute_similarity, default=None)
    if best is None or len(split_words(best)) > 2 * len(words) + MIN_CHECKED_WORDS:
        return None
    is_similar = len(words) < MIN_CHECKED_WORDS or compute_similarity(best) >= MIN_RETAINED_SHARE
    return best if is_similar else None


def create_llm_editor(model: Classifier, config: EditConfig) -> SentenceEditor:
    if not callable(config.guide):
        raise TypeError(
            "`guide` must be a function from a prompt to text for method='llm'. "
            f"Received: guide={config.guide!r}"
        )
    return SentenceEditor(model, config, PromptGenerator(config.guide))
