"""The posts' four demos, on texts written for this project."""

import json
from importlib.resources import files
from typing import NamedTuple


class Demo(NamedTuple):
    name: str
    text: str
    target: str


def demos() -> list[Demo]:
    """A neutral phrase steered each way, and a full review steered each way."""
    listed = json.loads(files("steerlib").joinpath("samples.json").read_text("utf-8"))
    return [Demo(**demo) for demo in listed]
