"""Time the command line from a cold start, against importing TensorFlow and Keras."""

import subprocess
import sys
from functools import partial

import numpy as np

from benchmarks.measures import format_table, time_call

SENTENCE = "This is a ridiculous movie and you should never see it"
COMMANDS = {
    "import tensorflow, keras": ["-c", "import tensorflow, keras"],
    "steerlib --help": ["-m", "steerlib", "--help"],
    "steerlib explain": ["-m", "steerlib", "explain", SENTENCE],
    "steerlib steer --smallest": ["-m", "steerlib", "steer", SENTENCE, "--smallest"],
    "steerlib steer": ["-m", "steerlib", "steer", SENTENCE],
}
ROUND_COUNT = 3


def benchmark_cold_start() -> str:
    """Return each command's median time, and its median ratio to the import of the same round."""
    run = partial(subprocess.run, check=True, capture_output=True)
    commands = [[sys.executable, *arguments] for arguments in COMMANDS.values()]
    seconds = np.array([[time_call(run, c)[1] for c in commands] for _ in range(ROUND_COUNT)])
    medians, ratios = np.median([seconds, seconds / seconds[:, :1]], axis=1)
    rows = [
        [f"`{name}`", f"{median:.2f}", f"{ratio:.2f}"]
        for name, median, ratio in zip(COMMANDS, medians, ratios, strict=True)
    ]
    return format_table(["a sentence, from a cold start", "s", "ratio"], rows)
