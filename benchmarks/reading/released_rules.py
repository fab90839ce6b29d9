"""Run the rule-based editor of release 0.1.0, from this repository's history, as a baseline."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

COMMIT = "956481c"
_PROGRAM = """
import json, sys, steerlib
model = steerlib.load()
json.dump([steerlib.steer(model, *case).text for case in json.load(sys.stdin)], sys.stdout)
"""


def steer_with_released_rules(texts: Sequence[str], targets: Sequence[str]) -> list[str]:
    archive = subprocess.check_output(
        ["git", "archive", COMMIT, "steerlib"], cwd=Path(__file__).parents[2]
    )
    with tempfile.TemporaryDirectory() as directory:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(directory, filter="data")
        output = subprocess.check_output(
            [sys.executable, "-c", _PROGRAM],
            input=json.dumps(list(zip(texts, targets, strict=True))).encode(),
            cwd=directory,
            env=os.environ | {"PYTHONPATH": directory},
        )
    return json.loads(output)
