"""Counterfactual editing: `steer` and its relatives, the `Editor` protocol, and the editors."""
