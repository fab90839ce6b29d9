"""Nearest neighbors, the gradient path, and 2D projections of word embeddings."""
