from cupy._machine import CPointer

__all__ = ["CPointer"]
