"""The backend for Hugging Face sequence classifiers. It needs the `torch` extra."""
