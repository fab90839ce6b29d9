"""The messages between the benchmark and a peer's process. They hold no NumPy values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

ROOT = Path(__file__).parent.parent.parent
CACHE_DIRECTORY = ROOT / ".cache" / "peers"

# Each task has one steerlib tool, with which the peers' tools for that task are compared.
type Task = Literal["explain", "integrate", "flip", "rewrite"]
type Request = tuple[str, int]  # a text, and the class to explain or to edit it toward


class Tool(NamedTuple):
    title: str
    task: Task
    # It returns the edited text, or for "integrate" the sum of the attributions in log-odds.
    run: Callable[[str, int], object]


class Job(NamedTuple):
    peer: str
    model: bytes | str  # pickled, and loaded after the peer is imported; or a Hugging Face name
    tasks: list[Task]
    requests: list[Request]
    warmup_requests: list[Request]  # other texts, to keep caches cold; the first is short
    probabilities: list[list[float]]  # expected for the requests' texts


@dataclass
class Run:
    """One tool's results for the first `len(seconds)` requests."""

    peer: str
    title: str
    task: Task
    seconds: list[float] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    error: str = ""
