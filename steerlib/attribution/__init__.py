"""Word attributions: `explain`, and the methods behind it."""
