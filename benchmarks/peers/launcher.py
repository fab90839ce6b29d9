"""Run each peer in a subprocess, and interleave their tools text by text."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from tqdm.auto import tqdm

from benchmarks.peers.environments import get_interpreter
from benchmarks.peers.records import CACHE_DIRECTORY, ROOT, Job, Run
from benchmarks.peers.registry import PEERS


def run_interleaved(jobs: Sequence[Job], timeouts: Mapping[str, float]) -> list[Run]:
    """Give each request to every tool in turn, so that the machine's drift affects all alike.

    A tool stops once its total time exceeds its peer's entry in `timeouts`.
    """
    runs, connections = [], {}
    with ExitStack() as stack:
        for job in jobs:
            try:
                connections[job.peer] = stack.enter_context(_start_worker(job))
                runs += [Run(job.peer, *tool) for tool in connections[job.peer].recv()]
            except (EOFError, OSError, subprocess.CalledProcessError) as error:
                peer, message = PEERS[job.peer], _describe_error(job.peer, error)
                tasks = [task for task in peer.tasks if task in job.tasks]
                runs += [Run(job.peer, peer.title, task, error=message) for task in tasks]
        for index, request in enumerate(tqdm(jobs[0].requests, leave=False, disable=None)):
            for run in runs:
                remaining_seconds = timeouts[run.peer] - sum(run.seconds)
                if run.error or len(run.seconds) < index or remaining_seconds <= 0:
                    continue
                try:
                    connections[run.peer].send((run.title, request, remaining_seconds))
                    result = connections[run.peer].recv()
                except (EOFError, OSError) as error:
                    run.error = _describe_error(run.peer, error)
                    continue
                if result:
                    run.outputs.append(result[0])
                    run.seconds.append(result[1])
                elif not run.seconds:
                    run.error = f"no text completed in {timeouts[run.peer]:g} s"
    return runs


@contextmanager
def _start_worker(job: Job) -> Iterator[Connection]:
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    log_path = _get_log_path(job.peer)
    print(f"Starting {PEERS[job.peer].title}; its output goes to {log_path}", file=sys.stderr)
    with log_path.open("w") as log:
        interpreter = get_interpreter(job.peer, log)
        local, remote = Pipe()
        command = [str(interpreter), "-m", "benchmarks.peers.worker", str(remote.fileno())]
        process = subprocess.Popen(
            command, cwd=ROOT, stdout=log, stderr=log, pass_fds=[remote.fileno()]
        )
        remote.close()
        with process, local:  # closing `local` ends the worker
            local.send(job)
            yield local


def _get_log_path(peer: str) -> Path:
    return CACHE_DIRECTORY / f"{peer}.log"


def _describe_error(peer: str, error: Exception) -> str:
    last_line = _get_log_path(peer).read_text(errors="replace").strip().rpartition("\n")[2]
    return last_line or str(error)
