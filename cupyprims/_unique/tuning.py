"""The block size of `unique`'s kernels, which is not tuned: they are limited by memory."""

THREADS = 256
