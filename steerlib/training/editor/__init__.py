"""The recipe of the learned editor. It needs the `editor` extra."""
