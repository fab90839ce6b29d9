"""Wrap a trained Keras model, and fit the editors' resources to its texts."""

from collections.abc import Iterable
from typing import Any

import keras
from numpy.typing import ArrayLike

from steerlib.models.base import Classifier
from steerlib.models.keras.wrapping import wrap_model
from steerlib.text.validation import to_text_list
from steerlib.training.language import learn_language


def from_keras(
    model: keras.Model,
    labels: Iterable[Any] | None = None,
    *,
    vectorizer: object = None,
    texts: Iterable[str] | None = None,
    ids: ArrayLike | None = None,
    embedding: keras.Layer | str | None = None,
    output: str | None = None,
) -> Classifier:
    """Wrap a Keras 3 text classifier, and verify that the wrapper gives its probabilities.

    Args:
        model: The trained model. It is not modified, and its weights are copied.
        labels: The classes in the order of the outputs; for one sigmoid or logit, the class of 0
            and then that of 1. By default "0", "1" and so on.
        vectorizer: For a model that takes ids: its `TextVectorization` layer, your function from
            a list of texts to the model's inputs, a `tokenizers` or transformers tokenizer, a
            legacy Keras `Tokenizer`, or a `WordIndex`. By default, a keras-hub preprocessor.
        texts: Texts of the model's domain, from which the editor learns which words fit.
        ids: The padded ids that you made, one row for each of `texts`, against which
            `vectorizer` is verified. Required if `vectorizer` does not record its padding.
        embedding: The layer that looks up token vectors, or its name, if not an `Embedding`.
        output: "probabilities" or "logits", if the last layer does not determine it.

    Returns:
        The classifier, with embeddings and gradients.

    Raises:
        TypeError: `model`, `labels` or `vectorizer` has an unsupported type.
        ValueError: The wrapper could differ from `model`. The message says what to pass.

    Example:
        >>> model = steerlib.from_keras(keras_model, ["ham", "spam"], texts=texts)
        >>> model = steerlib.from_keras(id_model, vectorizer=tokenizer, texts=texts, ids=x_train)
    """
    text_list = None if texts is None else to_text_list(texts)
    if text_list is not None and (isinstance(texts, str) or not any(map(str.strip, text_list))):
        raise ValueError("`texts` must be many texts, such as those the model was trained on")
    return wrap_model(
        model,
        labels,
        vectorizer=vectorizer,
        texts=text_list,
        ids=ids,
        embedding=embedding,
        output=output,
        attachments=learn_language(text_list).to_attachments() if text_list else None,
    )
