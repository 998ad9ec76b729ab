"""Searches: where values belong in a sorted array, and whether they are in a set."""
