"""Gradient-ranked substitutions and deletions of whole words, for any classifier."""
