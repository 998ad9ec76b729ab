"""Order statistics of the regions of a labelled array."""
