"""How each kernel in cuda/reduce tiles a problem. `step` gives None for one that does not suit it."""
