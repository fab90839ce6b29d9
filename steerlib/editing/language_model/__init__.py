"""A causal language model, such as GPT-2, as a scorer of edits. It needs torch."""
