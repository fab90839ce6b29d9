"""The shipped weights."""

from pathlib import Path

# The shipped network on ordinary embeddings, for comparison: see `train_imdb_baseline`.
BASELINE_PATH = Path(__file__).parent / "imdb-baseline.steer"
