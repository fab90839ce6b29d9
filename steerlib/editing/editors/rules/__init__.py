"""The rule-based editor."""
