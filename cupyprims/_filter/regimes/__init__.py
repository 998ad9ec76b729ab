"""For each kernel: when it fits a problem, and how it tiles that."""
