"""Peak memory and time per row of a batch through the command line, at two sizes.

python benchmarks/batches.py [--rows 10000 100000] [--commands explain steer]
"""

import argparse
import csv
import itertools
import os
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

# Read without importing TensorFlow: a child's peak memory starts from its parent's.
SENTENCES_PATH = files("steerlib.training").joinpath("data", "short_sentences.tsv")


def write_rows(path: Path, row_count: int) -> None:
    """Append a unique number to each text, so that no cache can hold its result."""
    rows = csv.DictReader(SENTENCES_PATH.read_text("utf-8").splitlines(), delimiter="\t")
    texts = itertools.cycle(row["text"] for row in rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "review"])
        writer.writerows((n, f"{next(texts)} ({n})") for n in range(row_count))


def measure_command(command: str, path: Path, row_count: int) -> tuple[float, float]:
    """Return the peak memory in MB, and the milliseconds per row excluding startup."""
    argv = [sys.executable, "-m", "steerlib", command, "--input", str(path)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        assert process.stdout
        timestamps = [time.perf_counter() for _ in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status or len(timestamps) != row_count:
        raise SystemExit(f"{command} gave {len(timestamps):,} of {row_count:,} rows")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return megabytes, 1000 * (timestamps[-1] - timestamps[0]) / (row_count - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--commands", nargs="+", default=["explain", "steer"])
    options = parser.parse_args()
    print("| command | rows | peak memory | against the first | time per row | against the first |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "reviews.csv")
        for command in options.commands:
            baseline = None
            for row_count in options.rows:
                write_rows(path, row_count)
                memory, row_ms = measure_command(command, path, row_count)
                baseline = baseline or (memory, row_ms)
                print(
                    f"| `{command}` | {row_count:,} | {memory:,.0f} MB "
                    f"| ×{memory / baseline[0]:.2f} "
                    f"| {row_ms:.2f} ms | ×{row_ms / baseline[1]:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
