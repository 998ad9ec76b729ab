"""Order statistics over windows and labelled regions, with `scipy.ndimage`'s names and answers."""

from cupyprims._filter.api import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)
from cupyprims._label.api import (
    extrema,
    maximum,
    maximum_position,
    median,
    minimum,
    minimum_position,
)

__all__ = [
    "extrema",
    "maximum",
    "maximum_filter",
    "maximum_filter1d",
    "maximum_position",
    "median",
    "median_filter",
    "minimum",
    "minimum_filter",
    "minimum_filter1d",
    "minimum_position",
    "percentile_filter",
    "rank_filter",
]
