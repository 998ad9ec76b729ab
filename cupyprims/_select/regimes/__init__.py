"""One module for each way to select: when it suits, and how it is launched."""
