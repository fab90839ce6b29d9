"""Call the user's function from texts to model inputs, and infer the role of each array."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from steerlib.arrays import Ids, Mask
from steerlib.models.keras.inputs import InputField, InputSpec
from steerlib.models.keras.introspection import list_input_names

type Rows = list[np.ndarray]  # one array per text

TEXTS_PER_CALL = 512
_ID_KEYS = ("input_ids", "token_ids")


@dataclass(frozen=True, eq=False)
class IdFunction:
    """A function from a list of texts to an array of ids, or to a list or dictionary of arrays."""

    function: Callable[..., Any]
    input_spec: InputSpec

    @classmethod
    def from_sample(cls, function: Callable[..., Any], model: keras.Model, text: str) -> Self:
        """Infer the `InputSpec` from the outputs for an empty text and for `text`."""
        try:
            container, arrays = _call_function(function, ["", text])
        except Exception as error:  # the user's function may raise anything
            raise ValueError(
                "`vectorizer` must map a list of N texts to N rows of ids, or to a list or "
                f"dictionary of such arrays. Received: {type(error).__name__}: {error!s:.300}"
            ) from error
        ids_key = next(
            (key for key in _ID_KEYS if key in arrays),
            max(arrays, key=lambda key: len(np.unique(arrays[key][1]))),
        )
        names = list_input_names(model)
        if container == "dict" and names:
            if len(names) > 1 and not set(names) <= set(arrays):
                raise ValueError(f"`model` takes {names}, but `vectorizer` returns {list(arrays)}")
            arrays = {key: arrays[key] for key in (names if len(names) > 1 else [ids_key])}
        if names and len(names) != len(arrays):
            raise ValueError(
                f"`model` takes {len(names)} inputs, but `vectorizer` returns {len(arrays)}"
            )
        fields = [
            InputField(key, _infer_role(key, rows, arrays[ids_key]), rows[1].dtype.name)
            for key, rows in arrays.items()
        ]
        return cls(function, InputSpec(container, tuple(fields)))

    def compute_rows(self, texts: Sequence[str]) -> list[tuple[Ids, Mask]]:
        """Return the ids and the mask of each text, as the function pads them in batches.

        Raises:
            ValueError: Another input is not the function of these that `input_spec` records.
        """
        results, fields = [], self.input_spec.fields
        for batch in batched(texts, TEXTS_PER_CALL, strict=False):
            _, arrays = _call_function(self.function, batch)
            for values in zip(*(arrays[field.name] for field in fields), strict=True):
                by_role = {field.role: row for field, row in zip(fields, values, strict=True)}
                ids = by_role["ids"].astype(np.int32)
                mask = by_role.get("mask", by_role.get("inverse_mask", ids * 0) == 0) != 0
                for field, row in zip(fields, values, strict=True):
                    if not np.array_equal(field.derive_value(ids, mask), row):
                        raise _make_input_error(field.name)
                results.append((ids, mask))
        return results

    def compute_model_inputs(self, text: str) -> Any:
        """Return the function's own arrays for a batch of one text."""
        _, arrays = _call_function(self.function, [text])
        return self.input_spec.pack_inputs(
            [tf.constant(arrays[field.name][0][None]) for field in self.input_spec.fields]
        )


def _call_function(
    function: Callable[..., Any], texts: Sequence[str]
) -> tuple[str, dict[str, Rows]]:
    """Return the container type of the output, and its arrays by key or position."""
    output = function(tf.constant(texts) if isinstance(function, keras.Layer) else list(texts))
    if isinstance(output, Mapping):
        container, items = "dict", dict(output)
    elif isinstance(output, list | tuple) and len(output[0]) and np.ndim(output[0][0]):
        container, items = "list", {str(index): item for index, item in enumerate(output)}
    else:
        container, items = "single", {"": output}
    arrays = {
        key: list(map(np.asarray, item if isinstance(item, list) else _to_numpy(item)))
        for key, item in items.items()
    }
    for rows in arrays.values():
        if len(rows) != len(texts) or any(row.dtype.kind not in "biuf" for row in rows):
            raise ValueError(f"`vectorizer` did not return {len(texts)} rows of numbers")
    return container, arrays


def _to_numpy(array: Any) -> Any:
    return array.numpy() if hasattr(array, "numpy") else array


def _infer_role(key: str, rows: Rows, id_rows: Rows) -> str:
    values, ids = np.concatenate(rows), np.concatenate(id_rows)
    if np.array_equal(values, ids):
        return "ids"
    if values.shape != ids.shape or not np.isin(values, (0, 1)).all():
        raise _make_input_error(key)
    if not values.any():
        return "zeros"
    # The second text has more tokens than the first, which is empty.
    return "mask" if rows[1].sum() >= rows[0].sum() else "inverse_mask"


def _make_input_error(key: str) -> ValueError:
    return ValueError(
        f"input {key!r} from `vectorizer` must be the token ids, a padding mask or zero segment "
        "ids; for a model with other features, use steerlib.from_function"
    )
