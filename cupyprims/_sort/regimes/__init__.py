"""For each way to sort rows: when it fits, and its launches."""
