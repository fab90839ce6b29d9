"""A blind reading of edited texts: the benchmark of the editors."""
