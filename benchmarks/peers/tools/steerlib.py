"""steerlib, through its public functions: one tool for each task."""

from functools import partial
from typing import Any

import steerlib
from benchmarks.peers.records import Job, Tool
from steerlib.models.base import Classifier


def create_tools(model: Classifier, job: Job | None) -> list[Tool]:
    def explain(text: str, target: int, method: str | None = None) -> float:
        return float(steerlib.explain(model, text, model.labels[target], method=method).pull.sum())

    def steer(text: str, target: int, **options: Any) -> str:
        return steerlib.steer(model, text, model.labels[target], **options).text

    integrate = partial(explain, method="integrated_gradients")
    return [
        Tool("steerlib `explain`", "explain", explain),
        Tool("steerlib `explain`, integrated gradients", "integrate", integrate),
        Tool("steerlib `steer`, smallest", "flip", partial(steer, smallest=True)),
        Tool("steerlib `steer`", "rewrite", steer),
    ]


def create_transformer_tools(name: str) -> list[Tool]:
    return create_tools(steerlib.from_huggingface(name, device="cpu"), None)
