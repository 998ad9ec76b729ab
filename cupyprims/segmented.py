"""Order statistics of ragged rows: segment i of ``a`` is ``a[offsets[i]:offsets[i + 1]]``."""

from cupyprims._segmented.api import (
    argsort,
    median,
    quantile,
    sort,
    sort_by_key,
    sort_with_indices,
    top_k,
)
from cupyprims._segmented.extremes import (
    argmax,
    argmin,
    max,
    max_with_indices,
    min,
    min_with_indices,
    minmax,
    minmax_with_indices,
)

__all__ = [
    "argmax",
    "argmin",
    "argsort",
    "max",
    "max_with_indices",
    "median",
    "min",
    "min_with_indices",
    "minmax",
    "minmax_with_indices",
    "quantile",
    "sort",
    "sort_by_key",
    "sort_with_indices",
    "top_k",
]
