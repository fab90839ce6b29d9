"""`method="mlm"`: edits that a masked language model proposes and checks."""
