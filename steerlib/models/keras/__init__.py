"""A user's own Keras model behind the `Classifier` interface."""
