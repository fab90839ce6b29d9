"""Build word embeddings in which the class of a word is its own direction."""
