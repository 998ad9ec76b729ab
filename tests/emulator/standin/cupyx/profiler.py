def benchmark(function, args, n_repeat):
    return "No GPU: this ran on the CPU emulator, so there are no times."
