"""Describe a model's input tensors, and derive all of them from token ids and a padding mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from steerlib.arrays import Ids
from steerlib.models.tokenizer import PaddedSequence


class InputField(NamedTuple):
    """One input tensor, of shape (batch, length)."""

    name: str = ""  # its key, if the inputs are a dictionary
    role: str = "ids"  # "ids", "mask", "inverse_mask" or "zeros" (segment ids)
    dtype: str = "int32"

    def derive_value(self, ids: Any, mask: Any) -> Any:
        """Return the field's values, for NumPy or TensorFlow `ids` and boolean `mask`."""
        return {"ids": ids, "mask": mask, "inverse_mask": ~mask, "zeros": ids * 0}[self.role]


@dataclass(frozen=True)
class InputSpec:
    """The tensors that a model takes, and their container: "single", "list" or "dict"."""

    container: str = "single"
    fields: tuple[InputField, ...] = (InputField(),)

    @classmethod
    def from_config(cls, container: str, fields: Sequence[Sequence[str]]) -> Self:
        """Return the spec whose `dataclasses.asdict` was saved as JSON."""
        return cls(container, tuple(InputField(*field) for field in fields))

    @property
    def has_mask(self) -> bool:
        return any(field.role.endswith("mask") for field in self.fields)

    def pack_inputs(self, values: Sequence[Any]) -> Any:
        """Put one value per field into the container."""
        if self.container == "dict":
            return {field.name: value for field, value in zip(self.fields, values, strict=True)}
        return list(values) if self.container == "list" else values[0]


SINGLE_INPUT = InputSpec()


@dataclass(frozen=True)
class PaddingConfig:
    """How token ids are padded and truncated for the network.

    A position that an explicit mask hides has the id `token_id - vocabulary_size`. That indexes
    the same embedding, and its sign carries the mask to the network.
    """

    length: int | None  # None if each text keeps its own length
    min_length: int = 1  # the shortest sequence that the network accepts
    padding: str = "post"
    truncating: str = "post"
    start_id: int | None = None  # prepended to every sequence
    padding_id: int = 0

    def pad(self, token_ids: Ids) -> PaddedSequence:
        """Return the network input for `token_ids`, as `keras.utils.pad_sequences` makes it."""
        prefix = [] if self.start_id is None else [self.start_id]
        total = len(prefix) + len(token_ids)
        length = self.length or max(total, self.min_length)
        if total > length and self.truncating == "pre":
            prefix, read = [], slice(len(token_ids) - length, len(token_ids))
        else:
            read = slice(0, min(total, length) - len(prefix))
        count = read.stop - read.start
        first = length - count if self.padding == "pre" else len(prefix)
        padded = np.full(length, self.padding_id, np.int32)
        padded[first - len(prefix) : first] = prefix
        padded[first : first + count] = token_ids[read]
        return PaddedSequence(padded, slice(first, first + count), read)
