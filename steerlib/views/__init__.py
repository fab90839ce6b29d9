"""Render results as HTML, terminal text, records and figures. A view never runs the model."""
