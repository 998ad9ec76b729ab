"""Radix sort."""
