"""Build a virtual environment for each peer, in which steerlib's model also loads."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

from benchmarks.peers.records import CACHE_DIRECTORY
from benchmarks.peers.registry import PEERS

PYTHON = "3.12"  # the last with NumPy 1, which LIT needs, and the first that can parse steerlib


def get_interpreter(name: str, log: TextIO) -> Path:
    """Return the Python that runs a peer. Its environment is rebuilt if its requirements change."""
    peer = PEERS[name]
    if not peer.requirements:
        return Path(sys.executable)
    requirements = [
        *peer.requirements,
        f"tensorflow=={peer.tensorflow or version('tensorflow')}",
        f"keras=={version('keras')}",
        "numpy<2.6",  # TensorFlow 2.22 fails to import with NumPy 2.6
        "lazy-loader",
        "regex",
        "scipy",
    ]
    directory, specification = CACHE_DIRECTORY / name, "\n".join([PYTHON, *requirements])
    python, stamp_path = directory / "bin" / "python", directory / "built.txt"
    if python.exists() and stamp_path.exists() and stamp_path.read_text() == specification:
        return python

    uv = os.environ.get("UV") or shutil.which("uv")
    if not uv:
        raise FileNotFoundError("uv is not on the PATH")
    print(f"Building {directory}", file=sys.stderr)
    for arguments in (
        ["venv", "--no-project", "--clear", "--python", PYTHON, str(directory)],
        ["pip", "install", "--python", str(python), *requirements],
    ):
        # From the root, uv would apply steerlib's own overrides to the peer.
        subprocess.run([uv, *arguments], cwd=directory.anchor, stdout=log, stderr=log, check=True)
    stamp_path.write_text(specification)
    return python
