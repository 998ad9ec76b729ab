"""Borders: `pad` and `BorderWrap`."""
