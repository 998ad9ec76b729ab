"""Window filters: medians, ranks, minima and maxima."""
