"""Handwritten CUDA primitives for CuPy, with NumPy's answers."""

try:
    import cupy as _cupy  # noqa: F401
except ModuleNotFoundError as _error:
    if _error.name != "cupy":
        raise
    raise ModuleNotFoundError(
        "cupyprims needs CuPy. Install it with the extra for your driver: "
        "cupyprims[cuda12] or cupyprims[cuda13].",
        name="cupy",
    ) from None

from cupyprims import _setup, float4, intrinsics, ndimage, segmented
from cupyprims._border.api import pad
from cupyprims._border.borders import Border
from cupyprims._border.wrap import BorderWrap
from cupyprims._elementwise.api import bitwise_count
from cupyprims._headers import device_source
from cupyprims._reduce.api import (
    amax,
    amin,
    argmax,
    argmin,
    max,
    max_with_indices,
    min,
    min_with_indices,
    minmax,
    minmax_buffer_size,
    minmax_with_indices,
    nanargmax,
    nanargmin,
    nanmax,
    nanmin,
    ptp,
)
from cupyprims._results import (
    KeysValues,
    MinMax,
    MinMaxIndices,
    UniqueAll,
    UniqueCounts,
    UniqueInverse,
    ValuesIndices,
)
from cupyprims._search.api import digitize, isin, searchsorted
from cupyprims._select.api import argpartition, partition, top_k
from cupyprims._select.statistics import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)
from cupyprims._setup import precompile, show_config
from cupyprims._sort.api import argsort, sort, sort_by_key, sort_with_indices
from cupyprims._sort.lexsort import lexsort
from cupyprims._unique.api import unique, unique_all, unique_counts, unique_inverse, unique_values
from cupyprims._unique.ranks import rankdata
from cupyprims._version import __version__

# Last, because it is built on the names above. It patches nothing until it is asked to.
from cupyprims import accel  # isort: skip

__all__ = [
    "Border",
    "BorderWrap",
    "KeysValues",
    "MinMax",
    "MinMaxIndices",
    "UniqueAll",
    "UniqueCounts",
    "UniqueInverse",
    "ValuesIndices",
    "__version__",
    "accel",
    "amax",
    "amin",
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "bitwise_count",
    "device_source",
    "digitize",
    "float4",
    "intrinsics",
    "isin",
    "lexsort",
    "max",
    "max_with_indices",
    "median",
    "min",
    "min_with_indices",
    "minmax",
    "minmax_buffer_size",
    "minmax_with_indices",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanquantile",
    "ndimage",
    "pad",
    "partition",
    "percentile",
    "precompile",
    "ptp",
    "quantile",
    "rankdata",
    "searchsorted",
    "segmented",
    "show_config",
    "sort",
    "sort_by_key",
    "sort_with_indices",
    "top_k",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

_setup.compile_at_import()
