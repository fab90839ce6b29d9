"""Make a function from texts to model inputs out of a `tokenizers` or transformers tokenizer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from steerlib.arrays import Ids
from steerlib.models.keras.verification import find_mismatch, select_sample_indices

USE_A_FUNCTION = "or pass your function from a list of texts to the model's inputs as `vectorizer`"


class SubwordFunction:
    """A copy of a `tokenizers.Tokenizer` that pads and truncates to a fixed length.

    Args:
        tokenizer_json: The serialized tokenizer, with its padding and truncation.
        attributes: The attribute of `tokenizers.Encoding` for each input name. If it is empty,
            the function returns only the ids.
        add_special_tokens: As in `Tokenizer.encode`.
    """

    def __init__(
        self, tokenizer_json: str, attributes: Mapping[str, str], add_special_tokens: bool
    ):
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_str(tokenizer_json)
        self.attributes = dict(attributes)
        self.add_special_tokens = add_special_tokens

    def __call__(self, texts: Sequence[str]) -> Any:
        valid = [text.encode(errors="replace").decode() for text in texts]  # no lone surrogates
        encodings = self.tokenizer.encode_batch(valid, add_special_tokens=self.add_special_tokens)
        arrays = {
            name: np.array([getattr(encoding, attribute) for encoding in encodings], np.int32)
            for name, attribute in (self.attributes or {"": "ids"}).items()
        }
        return arrays if self.attributes else arrays[""]

    def get_config(self) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {
            "tokenizer_json": self.tokenizer.to_str(),
            "attributes": self.attributes,
            "add_special_tokens": self.add_special_tokens,
        }


def is_subword_tokenizer(value: object) -> bool:
    """Return whether `value` is a tokenizer of the `tokenizers` or transformers library."""
    libraries = {base.__module__.partition(".")[0] for base in type(value).__mro__}
    return bool(libraries & {"tokenizers", "transformers"})


def build_subword_function(
    tokenizer: Any,
    input_names: Sequence[str],
    length: int | None,
    texts: Sequence[str] | None,
    ids: Ids | None,
) -> SubwordFunction:
    """Return the function that feeds a model from `tokenizer`, which is not modified.

    Args:
        tokenizer: The user's tokenizer.
        input_names: The names of the model's inputs.
        length: The sequence length of the model or of `ids`, if either has one.
        texts: The text of each row of `ids`.
        ids: Padded ids that the user made.

    Raises:
        ValueError: The arguments do not determine the model's inputs.
    """
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if not hasattr(backend, "to_str"):
        raise ValueError(
            f"`vectorizer` must be backed by the tokenizers library, {USE_A_FUNCTION}. "
            f"Received: {type(tokenizer).__name__}"
        )
    attributes = _map_input_names(input_names)
    if backend is tokenizer:
        padding, truncation = dict(backend.padding or {}), dict(backend.truncation or {})
        is_determined = bool(padding)
    else:  # transformers sets padding and truncation in each call
        padding = {"direction": tokenizer.padding_side, "pad_id": tokenizer.pad_token_id or 0}
        truncation = {"direction": tokenizer.truncation_side}
        is_determined = "attention_mask" in attributes.values()
    # Whether special tokens are added is an argument of each call too.
    is_determined = is_determined and not backend.num_special_tokens_to_add(False)
    length = length or padding.get("length")
    if length is None or (ids is None and not is_determined) or (ids is not None and not texts):
        raise ValueError(
            "`vectorizer` does not record how the model's ids were padded, or whether they have "
            f"special tokens. Pass `texts` and their padded `ids`, {USE_A_FUNCTION}"
        )

    function = SubwordFunction(backend.to_str(), attributes, add_special_tokens=True)
    function.tokenizer.enable_padding(**padding | {"length": length})
    max_length = min(truncation.get("max_length", length), length)
    function.tokenizer.enable_truncation(**truncation | {"max_length": max_length})
    if ids is not None and texts:
        # If neither setting reproduces `ids`, the caller's verification reports it.
        indices = select_sample_indices(list(map(len, texts)))
        encodings = function.tokenizer.encode_batch([texts[index] for index in indices])
        rows = [np.array(encoding.ids, np.int32) for encoding in encodings]
        function.add_special_tokens = not find_mismatch(rows, ids, indices)
    return function


def _map_input_names(names: Sequence[str]) -> dict[str, str]:
    if len(names) < 2:
        return {}
    keywords = {"mask": "attention_mask", "segment": "type_ids", "type": "type_ids"}
    attributes = {
        name: next((value for key, value in keywords.items() if key in name.lower()), "ids")
        for name in names
    }
    if list(attributes.values()).count("ids") != 1:
        raise ValueError(
            f"the names of the model's inputs, {list(names)}, do not identify the ids and the "
            f"mask. Name them input_ids and attention_mask, {USE_A_FUNCTION}"
        )
    return attributes
