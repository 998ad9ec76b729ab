"""Ragged rows: the public functions, which the other families plan."""
