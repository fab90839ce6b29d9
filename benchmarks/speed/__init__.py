"""Time every feature, from one short text to long texts and large batches."""
