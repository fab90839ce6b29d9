"""Time one peer's tools on request. This runs in the peer's environment.

It opens a steerlib model with the checkout's own code, so every tool gets the same tokenizer and
the same compiled, batched network as steerlib does.
"""

import pickle
import signal
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import numpy as np

from benchmarks.measures import clear_model_cache, time_call
from benchmarks.peers.records import Job, Request, Tool

WARMUP_SECONDS = 2


class TimeoutInterrupt(BaseException):
    """Not an Exception, so that no peer catches it."""


def _raise_timeout(*_: object) -> NoReturn:
    raise TimeoutInterrupt


def time_request(tool: Tool, request: Request, timeout_seconds: float) -> tuple[Any, float] | None:
    """Return the tool's output and duration, or None after the timeout."""
    signal.signal(signal.SIGALRM, _raise_timeout)
    with suppress(TimeoutInterrupt):
        # The timer repeats, because a finalizer may catch the first interrupt.
        signal.setitimer(signal.ITIMER_REAL, timeout_seconds, 1)
        try:
            output, seconds = time_call(tool.run, *request)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return output if isinstance(output, str | float) else None, seconds
    return None


def create_warm_tools(job: Job) -> tuple[list[Tool], object]:
    """Return the tools, and their model if it is a steerlib model."""
    module = import_module(f"benchmarks.peers.tools.{job.peer}")
    if isinstance(job.model, str):
        model, tools = None, module.create_transformer_tools(job.model)
    else:
        model, texts = pickle.loads(job.model), [text for text, _ in job.requests]
        if not np.allclose(model.probabilities(texts), job.probabilities, atol=1e-4):
            raise RuntimeError("the model gives other probabilities in this environment")
        tools = module.create_tools(model, job)
    tools = [tool for tool in tools if tool.task in job.tasks]
    for tool in tools:
        tool.run(*job.warmup_requests[0])  # loading and tracing have no timeout
        remaining_seconds = WARMUP_SECONDS
        for request in job.warmup_requests[1:]:
            result = time_request(tool, request, remaining_seconds)
            if not result or (remaining_seconds := remaining_seconds - result[1]) <= 0:
                break
    return tools, model


def main(descriptor: str) -> None:
    connection = Connection(int(descriptor))
    warm_tools, model = create_warm_tools(connection.recv())
    tools = {tool.title: tool for tool in warm_tools}
    connection.send([(tool.title, tool.task) for tool in tools.values()])
    with suppress(EOFError):
        while True:
            title, request, timeout_seconds = connection.recv()
            clear_model_cache(model)
            connection.send(time_request(tools[title], request, timeout_seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
