"""Dask puts a CuPy array that it receives on the device with Numba."""
