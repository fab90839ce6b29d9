"""The abstract `Classifier` (base.py) and one implementation of it for each backend."""
