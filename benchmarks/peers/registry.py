"""The table of compared libraries. Each key is a module of `tools`."""

from typing import NamedTuple

from benchmarks.peers.records import Task


class Peer(NamedTuple):
    title: str
    tasks: tuple[Task, ...]
    timeout_seconds: float  # for each of its tools
    requirements: tuple[str, ...] = ()  # with none, it runs in steerlib's own environment
    tensorflow: str | None = None  # its version, if that cannot be steerlib's
    backends: tuple[str, ...] = ("tensorflow",)  # of the models that its tools take


PEERS = {
    "steerlib": Peer(
        "steerlib",
        ("explain", "integrate", "flip", "rewrite"),
        timeout_seconds=3600,
        backends=("tensorflow", "torch"),
    ),
    "floor": Peer("the floor", ("explain",), timeout_seconds=20),
    "post": Peer("the post", ("explain", "rewrite"), timeout_seconds=25),
    # LIT needs NumPy 1, under which TensorFlow 2.22 crashes.
    "lit": Peer(
        "LIT",
        ("explain", "integrate", "flip"),
        timeout_seconds=120,
        requirements=("lit-nlp==1.3.1",),
        tensorflow="2.20.0",
    ),
    "lime": Peer("LIME", ("explain",), timeout_seconds=25, requirements=("lime==0.2.0.1",)),
    # Unconstrained, the resolver selects an old flair whose dependencies no longer build.
    "textattack": Peer(
        "TextAttack",
        ("flip",),
        timeout_seconds=120,
        requirements=("textattack==0.3.11", "flair>=0.15.1"),
        backends=("tensorflow", "torch"),
    ),
    "captum": Peer(
        "Captum",
        ("integrate",),
        timeout_seconds=600,
        requirements=("captum", "torch", "transformers"),
        backends=("torch",),
    ),
}
