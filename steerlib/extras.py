"""Tell the user how to install an optional dependency, in the way that steerlib was installed."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path


def format_install_hint(extra: str, packages: Sequence[str]) -> str:
    """Return an instruction, with a command, that provides the `packages` of an `extra`."""
    launcher = Path(sys.prefix).parent / "run"
    if "UV" in os.environ and launcher.is_file():  # `uv run` sets UV
        return f"put --extra {extra} before your command: {launcher} --extra {extra} …"
    if find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install", *packages]
    else:
        command = ["uv", "pip", "install", "--python", sys.executable, *packages]
    join_arguments = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"install with: {join_arguments(command)}"
