"""The commands about a whole model: `train`, `evaluate` and `studio`."""

import json
import os
from argparse import Namespace
from pathlib import Path

from steerlib.cli.arguments import READ_OPTIONS, get_given_options, get_read_options
from steerlib.cli.startup import load_model, start_tensorflow
from steerlib.io.paths import check_writable, infer_input_format
from steerlib.io.reading import read_labelled

_OWN_DATA_OPTIONS = (*READ_OPTIONS, "label_column", "vectors")
_TRAINING_OPTIONS = ("network", "seed")


def run_train(options: Namespace) -> int:
    data = _get_data_path(options)
    check_writable(options.output, inputs=[data, options.vectors])
    is_file = data and not Path(data).expanduser().is_dir()
    if data and is_file and infer_input_format(data) not in ("tar", "tgz"):
        return _train_own(data, options)
    for name in get_given_options(options, _OWN_DATA_OPTIONS):
        raise ValueError(f"`{name}` needs --data to name a table or JSON file")
    return _train_imdb(data, options)


def _train_own(data: str, options: Namespace) -> int:
    texts, labels = read_labelled(
        data, label_column=options.label_column, **get_read_options(options)
    )
    start_tensorflow()
    from steerlib.training import user_data

    vectors = None if options.vectors == "none" else options.vectors or "shipped"
    model = user_data.train(
        texts, labels, vectors=vectors, **get_given_options(options, _TRAINING_OPTIONS)
    )
    model.save(options.output)
    assert model.report
    if options.json:
        print(json.dumps({"output": options.output, **model.report.to_dict()}))
    else:
        print(f"{model.report}\n\nsaved {options.output}")
    return 0


def _train_imdb(data: str | None, options: Namespace) -> int:
    from steerlib.training.corpus import read_corpus

    corpus = read_corpus(data)
    start_tensorflow()
    from steerlib.training.checkpoints import remove_checkpoints
    from steerlib.training.imdb import train_imdb

    checkpoint_directory = Path(f"{options.output}.checkpoints").expanduser()
    model = train_imdb(
        corpus,
        checkpoint_directory=checkpoint_directory,
        **get_given_options(options, _TRAINING_OPTIONS),
    )
    model.save(options.output)
    remove_checkpoints(checkpoint_directory)
    metrics = {}
    for name, reviews in (("validation", corpus.validation), ("test", corpus.test)):
        if reviews:
            texts, labels = zip(*reviews, strict=True)
            is_correct = model.probabilities(texts).argmax(axis=1) == labels
            metrics[f"{name}_accuracy"] = float(is_correct.mean())
            if not options.json:
                print(f"{name} accuracy: {is_correct.mean():.2%} of {len(reviews):,} reviews")
    saved = {"output": options.output, **metrics}
    print(json.dumps(saved) if options.json else f"saved {options.output}")
    return 0


def run_evaluate(options: Namespace) -> int:
    model = load_model(options.model, options.labels)
    from steerlib.training import evaluation
    from steerlib.training.corpus import read_corpus

    result = evaluation.evaluate(model, read_corpus(_get_data_path(options)))
    print(json.dumps(result.to_dict()) if options.json else result)
    return 0


def run_studio(options: Namespace) -> int:
    if options.model:
        start_tensorflow()  # `launch_studio` loads the file to validate it
    from steerlib.widgets.launch import launch_studio

    return launch_studio(options.model)


def _get_data_path(options: Namespace) -> str | None:
    return options.data or os.environ.get("STEERLIB_DATA") or None
