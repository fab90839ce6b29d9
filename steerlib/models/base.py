"""The interface through which attribution and editing use a model. It depends on NumPy only.

A backend subclasses `Classifier` and implements `_encode` and `compute_logits`. A backend with
token embeddings and gradients subclasses `DifferentiableClassifier` instead.
"""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, overload

import numpy as np

from steerlib.arrays import Ids, Mask, Matrix, Vector, make_read_only
from steerlib.atomic import PathLike, open_atomic
from steerlib.models.report import Report
from steerlib.serialization.archive import Archive, write_archive
from steerlib.text.coverage import is_mostly_unknown
from steerlib.text.span_edits import SpanEdit, apply_edits
from steerlib.text.tokenization import Span, get_word_spans, is_word, normalize_word, split_words
from steerlib.text.validation import iterate_texts, validate_text
from steerlib.text.vocabulary import Vocabulary

# For each input, in any order: its index, its logits, and an array with one row per token.
type IndexedResults = Iterator[tuple[int, Vector, Matrix]]

MAX_TEXTS_PER_CALL = 4096  # bound the encodings that are held in memory at once
MAX_CHARACTERS_PER_CALL = 4_000_000
KERAS_SUFFIXES = (".keras", ".h5", ".hdf5")


def softmax(logits: Matrix) -> Matrix:
    """Convert logits to float64 probabilities along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=-1, keepdims=True)


def compute_log_odds(logits: Matrix, target: int) -> Vector:
    """Return log(p / (1 - p)) of class `target`, computed from logits so it never saturates."""
    if logits.shape[-1] == 2:
        return logits[..., target] - logits[..., 1 - target]
    others = np.delete(logits, target, axis=-1)
    return logits[..., target] - np.logaddexp.reduce(others, axis=-1)


@dataclass(frozen=True, eq=False)
class Encoding:
    """A text as the user's words, and as the model's tokens. A word may be several tokens.

    Attributes:
        text: The user's string.
        words: The words and punctuation as typed, in order. Scores and edits apply to these.
        token_ids: Shape (token_count,). Empty for a backend that exposes no tokens.
        known: Shape (word_count,). False for an out-of-vocabulary word.
        read: The indices of the words that reach the model: all, unless it truncates.
        word_indices: Shape (token_count,): each token's word, or -1 for a special token.
            None means that token `i` is word `i`.
        word_spans: The words' character spans. None means `get_word_spans(text)`, on demand.
        vocabulary_words: The model's words, which tell a typo from a word of another language.
    """

    text: str
    words: tuple[str, ...]
    token_ids: Ids
    known: Mask
    read: range
    word_indices: Ids | None = None
    word_spans: tuple[Span, ...] | None = field(default=None, repr=False)
    vocabulary_words: Container[str] = field(default=(), repr=False)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Return the encoding for a backend without tokens: every word is known and read."""
        words, empty = tuple(split_words(text)), np.empty(0, np.int32)
        return cls(text, words, empty, np.ones(len(words), bool), range(len(words)), empty)

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        """The `(start, end)` of each word in `text`."""
        return tuple(get_word_spans(self.text)) if self.word_spans is None else self.word_spans

    @property
    def read_span(self) -> Span:
        """The characters of `text` that reach the model."""
        read = self.read
        start = self.spans[read.start][0] if read and read.start else 0
        end = self.spans[read.stop - 1][1] if 0 < read.stop < len(self.words) else len(self.text)
        return start, end

    @cached_property
    def is_classifiable(self) -> bool:
        """Whether the model knows enough of the text for its prediction to be meaningful."""
        if not any(self.known[index] and is_word(self.words[index]) for index in self.read):
            return False
        read = slice(self.read.start, self.read.stop)
        if np.count_nonzero(self.known[read]) > 0.9 * len(self.read):  # the common case
            return True
        words = zip(self.spans[read], self.known[read].tolist(), strict=True)
        return not is_mostly_unknown(self.text, words, self.vocabulary_words)

    @property
    def note(self) -> str:
        """A caveat on the prediction, for the user; usually empty."""
        if not self.is_classifiable:
            known = [bool(self.known[index]) for index in self.read if is_word(self.words[index])]
            if not any(known):
                return "Nothing known here: the model has no vector for any word of this text."
            count = known.count(False)
            return (
                f"Too little known here: {count:,} of {len(known):,} words "
                f"({count / len(known):.0%}) are unknown to the model."
            )
        if len(self.read) < len(self.words):
            first, last = self.read.start + 1, self.read.stop
            return f"The model read only tokens {first}–{last} of {len(self.words)}."
        return ""

    def find_word(self, word: str | int, occurrence: int = 0) -> int:
        """Return the index of an occurrence of `word`, which may itself be an index.

        Raises:
            ValueError: The text has no such word, occurrence or index.
        """
        if not isinstance(word, str):
            if not -len(self.words) <= word < len(self.words):
                raise ValueError(f"`word`={word} is out of range: the text has {len(self.words)}")
            return int(word) % len(self.words)
        normalized = normalize_word(word)
        indices = [i for i, typed in enumerate(self.words) if normalize_word(typed) == normalized]
        if not indices:
            raise ValueError(f"{word!r} is not a word of the text")
        if not -len(indices) <= occurrence < len(indices):
            raise ValueError(
                f"no occurrence {occurrence} of {word!r}: the text has {len(indices)}, from 0"
            )
        return indices[occurrence]

    def get_token_indices(self, word_index: int) -> list[int]:
        """Return the indices into `token_ids` of one word's tokens."""
        if self.word_indices is None:
            return [word_index]
        return np.flatnonzero(self.word_indices == word_index).tolist()

    def get_deletion_edit(self, word_index: int) -> SpanEdit:
        """Return the edit that deletes one word."""
        text, (start, end) = self.text, self.spans[word_index]
        before, after = text[start - 1 : start], text[end : end + 1]
        # Keep the neighbors apart, without leaving two spaces: some tokenizers encode them.
        separator = " " * (before.isalnum() and after.isalnum() and (before + after).isascii())
        if before == " " and not after.isalnum():
            start -= 1
        elif not before and after == " ":
            end += 1
        return SpanEdit(start, end, text[start:end], separator)

    def sum_by_word(self, token_values: Matrix) -> Matrix:
        """Sum an array of shape (token_count, ...) to (word_count, ...), without special tokens."""
        if self.word_indices is None:
            return token_values
        sums = np.zeros((len(self.words) + 1, *token_values.shape[1:]), token_values.dtype)
        np.add.at(sums, self.word_indices, token_values)  # index -1 is the extra last row
        return sums[:-1]


class Classifier(ABC):
    """A text classifier. `steerlib.load`, `train` and the `from_*` functions return one.

    Attributes:
        labels: The class names, in the order of the logits.
        metadata: JSON values that record how the model was made. Saved with it.
        attachments: Opaque files that are saved with the model, such as an editor's resources.
    """

    backend: ClassVar[str] = ""  # its key in `loading.BACKENDS`, if it can be saved
    is_expensive = False  # true if a pass costs so much that searches must make fewer

    def __init__(
        self,
        labels: Sequence[str],
        *,
        metadata: Mapping[str, Any] | None = None,
        attachments: Mapping[str, bytes] | None = None,
    ):
        self.labels = tuple(labels)
        self.metadata = dict(metadata or {})
        self.attachments = dict(attachments or {})

    def __repr__(self) -> str:
        return f"<steerlib.Classifier of {', '.join(self.labels)}>"

    @abstractmethod
    def _encode(self, text: str) -> Encoding:
        """Tokenize a validated text."""

    @abstractmethod
    def compute_logits(self, encodings: Sequence[Encoding]) -> Matrix:
        """Return logits of shape (len(encodings), class_count); `encodings` may be empty.

        The backend splits the inputs into batches. No result may depend on the other inputs.
        """

    def encode(self, text: str) -> Encoding:
        """Validate and tokenize one text."""
        return self._encode(validate_text(text))

    def encode_batch(self, texts: Iterable[str]) -> list[Encoding]:
        """Tokenize validated texts. A backend with a batched tokenizer overrides this."""
        return list(map(self._encode, texts))

    def compute_text_logits(self, texts: Iterable[str]) -> Matrix:
        """Return logits of shape (text_count, class_count) for validated texts, in flat memory."""
        logits = [np.empty((0, len(self.labels)), np.float32)]
        logits += [self.compute_logits(self.encode_batch(chunk)) for chunk in chunk_texts(texts)]
        return np.concatenate(logits)

    def compute_edit_logits(
        self, encoding: Encoding, edits: Sequence[SpanEdit], *, cumulative: bool = False
    ) -> Matrix:
        """Return logits of shape (len(edits), class_count) for variants of one text.

        Args:
            encoding: The text. Every edit's span indexes `encoding.text`.
            edits: Row `i` is for the text with only `edits[i]` applied.
            cumulative: If true, row `i` is for the text with `edits[: i + 1]` applied.
        """
        return self.compute_text_logits(
            apply_edits(encoding.text, edits[0 if cumulative else index : index + 1])
            for index in range(len(edits))
        )

    @property
    def caches_edited_texts(self) -> bool:
        """Whether a text needs no further pass once cumulative `compute_edit_logits` scored it."""
        return False

    def compute_deletion_logits(self, encoding: Encoding) -> Matrix:
        """Return logits of shape (len(encoding.read), class_count): one row per deleted word."""
        deletions = list(map(encoding.get_deletion_edit, encoding.read))
        return self.compute_edit_logits(encoding, deletions)

    def is_in_vocabulary(self, word: str) -> bool:
        """Return whether the model reads `word` as anything other than unknown."""
        return bool(self._encode(word).known.all())

    @property
    def default_attribution_method(self) -> str:
        """The method that `explain` uses if none is given, unless the model is expensive."""
        return "leave_one_out"

    @property
    def report(self) -> Report | None:
        """The metrics on held-out texts, if `steerlib.train` made this model."""
        confusion = self.metadata.get("confusion")
        return Report(self.labels, tuple(map(tuple, confusion))) if confusion else None

    def get_label_index(self, label: str) -> int:
        """Return the index of `label` in `labels`, ignoring case if there is no exact match."""
        name = str(label)
        if name in self.labels:
            return self.labels.index(name)
        for index, candidate in enumerate(self.labels):
            if candidate.casefold() == name.strip().casefold():
                return index
        raise ValueError(f"no class {label!r}: this model has {', '.join(self.labels)}")

    def probabilities(self, texts: str | Iterable[str]) -> Matrix:
        """Predict the probability of every class.

        Args:
            texts: One text, or a list, array or Series of texts.

        Returns:
            Shape (class_count,) for one text and (text_count, class_count) for many.

        Raises:
            TypeError: An item of `texts` is not a string.
            ValueError: A text has more than 1,000,000 characters.

        Example:
            >>> model.probabilities(["Superb.", "Dull."]).shape
            (2, 2)
        """
        probabilities = softmax(self.compute_text_logits(iterate_texts(texts)))
        return probabilities[0] if isinstance(texts, str) else probabilities

    @overload
    def probability(self, texts: str, label: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def probability(self, texts: Iterable[str], label: str) -> Vector: ...
    def probability(self, texts: str | Iterable[str], label: str) -> float | Vector:
        """Predict the probability of one class.

        Args:
            texts: One text, or a list, array or Series of texts.
            label: One of `labels`.

        Returns:
            A float for one text, and shape (text_count,) for many.

        Raises:
            TypeError: An item of `texts` is not a string.
            ValueError: `label` is not a class, or a text is too long.

        Example:
            >>> model.probability("Superb.", "positive") > 0.5
            True
        """
        index = self.get_label_index(label)
        selected = self.probabilities(texts)[..., index]
        return float(selected) if isinstance(texts, str) else selected

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `steerlib.load` opens. The write is atomic.

        Args:
            path: The destination, by convention with the suffix `.steer`.

        Raises:
            ValueError: `path` has a Keras suffix.
            TypeError: This kind of model cannot be saved.
            OSError: The write failed; an existing file is unchanged.

        Example:
            >>> model.save("copy.steer")
        """
        if Path(path).suffix.lower() in KERAS_SUFFIXES:
            raise ValueError(
                f"`path` must not have a Keras suffix {KERAS_SUFFIXES}, because Keras cannot open "
                f"a steerlib model; use .steer. Received: path={str(path)!r}"
            )
        data = self.to_bytes()
        self._verify_saved_bytes(data)
        with open_atomic(path) as file:
            file.write(data)

    def to_bytes(self) -> bytes:
        """Return the contents of the model's archive."""
        config, members = self._serialize()
        manifest = dict(
            backend=self.backend, labels=self.labels, config=config, metadata=self.metadata
        )
        return write_archive(manifest, members, self.attachments)

    @classmethod
    def from_archive(cls, archive: Archive, custom_objects: Mapping[str, Any]) -> Self:
        """Rebuild a model from what `_serialize` returned."""
        raise NotImplementedError

    def _serialize(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the manifest's `config` and the archive members by name."""
        raise TypeError(
            f"a {type(self).__name__} cannot be saved; save the underlying model with its own "
            "library, and wrap it again after loading"
        )

    def _verify_saved_bytes(self, data: bytes) -> None:  # noqa: B027
        """Raise if `data` would not load. A backend whose serialization can fail overrides this."""


class DifferentiableClassifier(Classifier):
    """A classifier with a token embedding matrix and gradients with respect to its rows.

    Gradients are those of the target's log-odds. They are antiparallel to the gradient of the
    cross-entropy loss toward the target, but do not vanish when the probability saturates.

    Attributes:
        vocabulary: The token of each row of `embeddings`.
        embeddings: Shape (vocabulary_size, embedding_dim), read-only.
    """

    tokens_per_batch = 4096  # small enough that a batch's activations stay in the CPU cache

    def __init__(
        self,
        labels: Sequence[str],
        vocabulary: Vocabulary,
        embeddings: Matrix,
        *,
        metadata: Mapping[str, Any] | None = None,
        attachments: Mapping[str, bytes] | None = None,
    ):
        super().__init__(labels, metadata=metadata, attachments=attachments)
        self.vocabulary = vocabulary
        self.embeddings: Matrix = make_read_only(np.array(embeddings, np.float32))

    def __repr__(self) -> str:
        return f"<steerlib.Classifier of {', '.join(self.labels)}; {len(self.vocabulary):,} words>"

    @abstractmethod
    def compute_gradients(self, encodings: Sequence[Encoding], target: int) -> IndexedResults:
        """Yield each input's index, logits and gradients of shape (token_count, embedding_dim)."""

    @abstractmethod
    def compute_gradients_from_embeddings(
        self, encoding: Encoding, embeddings: Matrix, target: int
    ) -> tuple[Matrix, Matrix]:
        """Run one text with its token embeddings replaced.

        Args:
            encoding: The text.
            embeddings: Shape (variant_count, token_count, embedding_dim).
            target: The class index.

        Returns:
            Logits of shape (variant_count, class_count), and gradients shaped like `embeddings`.
        """

    def compute_gradient_x_input(
        self, encodings: Sequence[Encoding], target: int
    ) -> IndexedResults:
        """Yield each input's index, logits and gradient · embedding, of shape (token_count,)."""
        for index, logits, gradients in self.compute_gradients(encodings, target):
            yield index, logits, np.vecdot(gradients, self.embeddings[encodings[index].token_ids])

    def compute_scaled_gradient_x_input(
        self, encoding: Encoding, scales: Vector, target: int
    ) -> tuple[Matrix, Matrix]:
        """Run one text with its words' embeddings `w` multiplied by each of `scales`.

        Returns:
            Logits of shape (len(scales), class_count), and gradient · `w` of shape
            (len(scales), token_count). A special token is not scaled, and its product is zero.
        """
        embeddings = self.embeddings[encoding.token_ids]  # (token_count, embedding_dim)
        word_indices = encoding.word_indices
        is_special = np.zeros(len(embeddings), bool) if word_indices is None else word_indices < 0
        inputs = scales[:, None, None].astype(np.float32) * embeddings
        inputs[:, is_special] = embeddings[is_special]
        logits, gradients = self.compute_gradients_from_embeddings(encoding, inputs, target)
        return logits, np.vecdot(gradients, embeddings) * ~is_special

    def compute_word_gradients(self, encoding: Encoding, target: int) -> Matrix:
        """Return shape (word_count, embedding_dim): the sum of each word's token gradients."""
        return encoding.sum_by_word(next(self.compute_gradients([encoding], target))[2])

    def get_word_embeddings(self, encoding: Encoding) -> Matrix:
        """Return shape (word_count, embedding_dim): the mean of each word's token embeddings."""
        sums = encoding.sum_by_word(self.embeddings.take(encoding.token_ids, axis=0))
        if encoding.word_indices is None:
            return sums
        counts = encoding.sum_by_word(np.ones((len(encoding.token_ids), 1), np.float32))
        return sums / np.maximum(counts, 1)

    @cached_property
    def embedding_norms(self) -> Vector:
        """Shape (vocabulary_size,)."""
        return np.sqrt(np.vecdot(self.embeddings, self.embeddings))

    @cached_property
    def default_attribution_method(self) -> str:
        """The post's score if embeddings have unit norm, where it equals gradient × input.

        An embedding trained from random initialization encodes a word's strength in its norm.
        The post's score divides by the norm, and would rate "room" as highly as "great".
        """
        norms = self.embedding_norms[self.embedding_norms > 0]
        return "post" if np.all(abs(norms - 1) < 1e-3) else "gradient_x_input"


def validate_classifier(model: object) -> Classifier:
    """Return `model`, or raise a `TypeError` that names the function that wraps it."""
    if not isinstance(model, Classifier):
        raise TypeError(
            f"`model` must be a steerlib.Classifier. Received: {type(model).__name__}. Wrap it "
            "with steerlib.from_keras, steerlib.from_huggingface or steerlib.from_function, or "
            "open a saved model with steerlib.load"
        )
    return model


def require_gradients(model: Classifier, feature: str) -> DifferentiableClassifier:
    """Return `model`, or raise a `ValueError` saying that `feature` needs gradients."""
    if not isinstance(validated := validate_classifier(model), DifferentiableClassifier):
        raise ValueError(
            f"{feature} needs token embeddings and their gradients, which this model does not "
            "provide; steerlib.from_keras and steerlib.from_huggingface provide both"
        )
    return validated


def chunk_texts(texts: Iterable[str], max_texts: int = MAX_TEXTS_PER_CALL) -> Iterator[list[str]]:
    """Group `texts` in order, within `max_texts` and about `MAX_CHARACTERS_PER_CALL`."""
    chunk: list[str] = []
    character_count = 0
    for text in texts:
        chunk.append(text)
        character_count += len(text)
        if len(chunk) == max_texts or character_count >= MAX_CHARACTERS_PER_CALL:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk
