"""Selection: the top k, partitions, medians and quantiles."""
