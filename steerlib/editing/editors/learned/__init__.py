"""The learned editor: a small network rewrites each sentence, led by the gradient."""
