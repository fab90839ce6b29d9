"""Tokenization, span edits and protected spans. This package imports no model."""
