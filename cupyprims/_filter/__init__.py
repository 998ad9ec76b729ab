"""Median, rank, minimum and maximum filters; see cuda/filter."""
