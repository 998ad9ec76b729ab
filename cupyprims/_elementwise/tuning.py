"""The elementwise kernels' tuned number, measured on an H100."""

# Blocks of 128 or 512 cost chunks.cu up to 4%, and an ElementwiseKernel's usual 128 cost it up to
# 46%. A thread has one chunk: with 32 bytes it takes up to 17% longer, and more off a boundary.
THREADS = 256
