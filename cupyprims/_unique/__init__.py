"""The distinct elements or rows of an array, from the sort."""
