"""Edit texts until the model assigns them another class."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Unpack, overload

from steerlib.editing.config import EditConfig, EditOptions
from steerlib.editing.editor import create_editor
from steerlib.editing.editors.post import PostEditor
from steerlib.editing.pipeline import create_task, create_tasks, run_editor
from steerlib.editing.result import Steering
from steerlib.models.base import Classifier, chunk_texts
from steerlib.text.grammar import normalize_phrase
from steerlib.text.validation import to_text_list

type Targets = str | Iterable[str | None] | None

MAX_TEXTS_PER_BATCH = 256  # bounds the gradients and candidates that an editor holds at once


@overload
def steer(  # type: ignore[overload-overlap]
    model: Classifier, text: str, target: str | None = None, **options: Unpack[EditOptions]
) -> Steering: ...
@overload
def steer(
    model: Classifier, text: Iterable[str], target: Targets = None, **options: Unpack[EditOptions]
) -> list[Steering]: ...
def steer(
    model: Classifier,
    text: str | Iterable[str],
    target: Targets = None,
    **options: Unpack[EditOptions],
) -> Steering | list[Steering]:
    """Edit a text until the model assigns it the class `target`.

    URLs, addresses, handles, markup, dates and identifiers are never edited.

    Args:
        model: The classifier.
        text: One text, or a list, array or Series of texts, which are edited in batches.
        target: The class, or one class for each text. By default the second likeliest class.
        method: The editor: "fluent" (the default), "post", or another listed in docs/api.md.
        confidence: Stop as soon as the target has this probability; 0.5 requests a neutral text.
            By default every opinion against the target is inverted, and 0.9 counts as reached.
        budget: The maximum number of edits. By default 10, plus 1 for every 3 words.
        keep: Words, phrases or `(start, end)` character spans to leave unchanged. With many
            texts, each item applies to the texts that contain it.
        fluency: From 0, which favors the change in probability, to 1, which favors natural
            English. 0.5 by default.
        smallest: Make as few edits as flip the prediction, or reach `confidence` if given.
        guide: The language model of an editor that takes one. Alone, it selects "gpt2".

    Returns:
        A `Steering` for one text, and a list of them for many. Check its `reached` attribute:
        a text that cannot be steered is a result, not an error.

    Raises:
        TypeError: `model` is not a `Classifier`, or a text is not a string.
        ValueError: An option or `target` is invalid, `keep` does not occur in a single text, or
            the editor needs gradients that the model does not provide.

    Example:
        >>> result = steerlib.steer(model, "The acting was terrible.", "positive")
        >>> result.reached
        True
    """
    config = EditConfig(**options)
    editor, texts = create_editor(model, config), to_text_list(text)
    is_shared = isinstance(target, str) or not isinstance(target, Iterable)
    targets = [target] * len(texts) if is_shared else list(target)  # type: ignore[arg-type]
    if len(targets) != len(texts):
        raise ValueError(
            f"`target` must be one class, or one for each text. Received: {len(targets)} targets "
            f"for {len(texts)} texts"
        )
    labels = iter(
        [None if t is None else model.labels[model.get_label_index(str(t))] for t in targets]
    )
    results = []
    for chunk in chunk_texts(texts, MAX_TEXTS_PER_BATCH):
        chunk_labels = list(islice(labels, len(chunk)))
        tasks = create_tasks(model, chunk, chunk_labels, config, strict_keep=isinstance(text, str))
        results += run_editor(editor, tasks, config)
    return results[0] if isinstance(text, str) else results


def predict_and_make_it_better(model: Classifier, text: str, target: str | None = None) -> Steering:
    """Make the post's single edit: move the most opposing word to its next nearest neighbor.

    As in the post, the edit is made however likely the target already is.

    Args:
        model: A classifier with gradients.
        text: One text.
        target: The class. By default the second likeliest class.

    Returns:
        A `Steering` with at most one edit.

    Raises:
        TypeError: `model` is not a `Classifier`, or `text` is not a string.
        ValueError: `target` is not a class, or the model has no gradients.

    Example:
        >>> steerlib.predict_and_make_it_better(model, "A ridiculous movie").edits[0].old
        'ridiculous'
    """
    config = EditConfig(method="post", budget=1)
    editor = PostEditor(model, config, ignores_goal=True)
    return run_editor(editor, [create_task(model, text, target, config)], config)[0]


def alternatives(
    model: Classifier,
    text: str,
    target: str | None = None,
    count: int = 3,
    **options: Unpack[EditOptions],
) -> list[Steering]:
    """Steer one text several times, so that no two results make the same substitution.

    Args:
        model: The classifier.
        text: One text.
        target: The class. By default the second likeliest class.
        count: The maximum number of results.
        **options: As in `steer`.

    Returns:
        From one to `count` results with distinct texts. The first is that of `steer`.

    Raises:
        TypeError: As in `steer`.
        ValueError: As in `steer`, or `count` is less than 1.

    Example:
        >>> len(steerlib.alternatives(model, "The acting was terrible.", count=2))
        2
    """
    if count < 1:
        raise ValueError(f"`count` must be at least 1. Received: count={count}")
    config = EditConfig(**options)
    editor, task = create_editor(model, config), create_task(model, text, target, config)
    excluded: defaultdict[str, set[str]] = defaultdict(set)
    constraints = replace(task.state.constraints, excluded_substitutions=excluded)
    task = replace(task, state=replace(task.state, constraints=constraints))
    results: list[Steering] = []
    for _ in range(count):
        (result,) = run_editor(editor, [task], config)
        if results and (not result.edits or result.text in {other.text for other in results}):
            break
        results.append(result)
        for edit in result.edits:
            excluded[normalize_phrase(edit.old)].add(normalize_phrase(edit.new))
    return results
