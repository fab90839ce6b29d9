"""The model archive format and its migrations. This package imports no model."""
