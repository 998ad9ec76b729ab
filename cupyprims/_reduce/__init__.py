"""Minima and maxima, with their indices."""
