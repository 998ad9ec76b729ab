"""How each kernel in cuda/reduce tiles a problem. A `step` is None where its kernel is unfit."""
