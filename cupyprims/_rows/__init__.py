"""What the sort and the selection share: an axis as rows, and how rows fit on chip."""
