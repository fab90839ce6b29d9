"""Run jobs on a worker thread, so that the kernel can handle keys during a slow rewrite.

The worker never updates a widget, because Colab delivers no updates from background threads. The
kernel's own thread collects each result while it handles a message from the page.
"""

import copy
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from functools import lru_cache
from threading import Event, Lock
from typing import Any, NamedTuple, Protocol

from steerlib.models.base import Classifier

MAX_CACHED_RESULTS = 64
MODEL_METHOD_PREFIXES = ("compute_", "encode", "is_in_vocabulary")

# One worker and one lock for all studios, since editors' caches and backends are not thread-safe.
_EXECUTOR = ThreadPoolExecutor(max_workers=1, thread_name_prefix="steerlib-studio")
_MODEL_LOCK = Lock()
_cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)


class Job[Result](Hashable, Protocol):
    def run(self, model: Classifier) -> Result: ...


class _Submission(NamedTuple):
    job: Job[Any]
    future: Future[Any]
    cancellation: Event


class JobRunner:
    """Runs one job at a time, and caches the outcomes of the most recently used jobs.

    Attributes:
        model: A proxy for the classifier that either thread may call.
    """

    def __init__(self, model: Classifier):
        self.model = _create_model_proxy(model)
        self._finished: dict[Job[Any], Future[Any]] = {}  # least recently used first
        self._running: _Submission | None = None

    def is_finished(self, job: Job[Any]) -> bool:
        return job in self._finished

    def get_result[Result](self, job: Job[Result]) -> Result | None:
        """Return the result of `job`, or None if it is unfinished or failed."""
        if (future := self._finished.pop(job, None)) is None:
            return None
        self._finished[job] = future
        return None if future.exception() else future.result()

    def get_error(self, job: Job[Any]) -> BaseException | None:
        return self._finished[job].exception() if job in self._finished else None

    def clear_errors(self) -> None:
        """Forget the failed jobs, so that they run again."""
        self._finished = {job: f for job, f in self._finished.items() if not f.exception()}

    def discard_result(self, job: Job[Any]) -> None:
        self._finished.pop(job, None)

    def run_job(self, job: Job[Any], timeout: float | None) -> bool:
        """Start `job` unless it is running, and return whether it finishes within `timeout`."""
        if self._running is None or self._running.job != job:
            self.cancel_job()
            cancellation = Event()
            future = _EXECUTOR.submit(self._execute_job, job, cancellation)
            self._running = _Submission(job, future, cancellation)
        if not wait([self._running.future], timeout).done:
            return False
        self._finished[job], self._running = self._running.future, None
        if len(self._finished) > MAX_CACHED_RESULTS:
            del self._finished[next(iter(self._finished))]
        return True

    def cancel_job(self) -> None:
        """Stop the running job at its next call to the model."""
        if self._running:
            self._running.cancellation.set()
            self._running.future.cancel()
            self._running = None

    def _execute_job(self, job: Job[Any], cancellation: Event) -> Any:
        _cancellation.set(cancellation)
        return job.run(self.model)


@lru_cache(maxsize=1)  # editors cache their resources by the identity of the model
def _create_model_proxy(model: Classifier) -> Classifier:
    proxy = copy.copy(model)
    for name in dir(type(model)):
        if name.startswith(MODEL_METHOD_PREFIXES) and callable(method := getattr(model, name)):
            setattr(proxy, name, _synchronize_method(method))
    return proxy


def _synchronize_method(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a classifier's method to hold the lock, and to raise if its job has been cancelled."""

    def consume_iterator(value: Any) -> Any:
        return iter(list(value)) if isinstance(value, Iterator) else value

    def call_method(*args: Any, **kwargs: Any) -> Any:
        if (cancellation := _cancellation.get()) and cancellation.is_set():
            raise CancelledError
        # A lazy argument may call the proxy itself, and a lazy result would run without the lock.
        args = tuple(map(consume_iterator, args))
        with _MODEL_LOCK:
            return consume_iterator(method(*args, **kwargs))

    return call_method
