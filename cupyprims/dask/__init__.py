"""Order statistics and sorts of Dask arrays whose chunks are CuPy arrays. See docs/dask.md."""

try:
    import dask.array as _array  # noqa: F401
    import distributed as _distributed  # noqa: F401
except ImportError as _error:
    raise ImportError(
        "cupyprims.dask needs Dask and distributed. Install the extra: cupyprims[dask]."
    ) from _error

from cupyprims.dask import ndimage
from cupyprims.dask._extremes import (
    argmax,
    argmin,
    max,
    max_with_indices,
    min,
    min_with_indices,
    minmax,
    minmax_with_indices,
    nanargmax,
    nanargmin,
    nanmax,
    nanmin,
)
from cupyprims.dask._plugin import AccelPlugin
from cupyprims.dask._quantiles import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)
from cupyprims.dask._sort import argsort, sort
from cupyprims.dask._top_k import top_k
from cupyprims.dask._unique import unique

__all__ = [
    "AccelPlugin",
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
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanquantile",
    "ndimage",
    "percentile",
    "quantile",
    "sort",
    "top_k",
    "unique",
]
