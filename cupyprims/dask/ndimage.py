"""`cupyprims.ndimage` for Dask arrays whose chunks are CuPy arrays. See docs/dask.md."""

from cupyprims.dask._filters import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)
from cupyprims.dask._labels import (
    extrema,
    maximum,
    maximum_position,
    minimum,
    minimum_position,
)

__all__ = [
    "extrema",
    "maximum",
    "maximum_filter",
    "maximum_filter1d",
    "maximum_position",
    "median_filter",
    "minimum",
    "minimum_filter",
    "minimum_filter1d",
    "minimum_position",
    "percentile_filter",
    "rank_filter",
]
