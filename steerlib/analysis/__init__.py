"""Analyses of a model over a whole data set."""
