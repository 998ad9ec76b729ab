"""What the runs of equal elements give: the distinct elements or rows, and ranks."""
