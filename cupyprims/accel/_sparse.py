"""The server for what `sort_indices` of a CSR or CSC matrix calls."""

from typing import Any

from cupyprims import segmented
from cupyprims._core import arrays


def sort_indices(x: Any) -> None:
    """In place, as other matrices may share the arrays. Duplicates keep their order."""
    indices, data = segmented.sort_by_key(x.indices, x.data, x.indptr)
    arrays.copy_bits(x.indices, indices)
    arrays.copy_bits(x.data, data)


def indices_of(x: Any) -> Any:
    return getattr(x, "indices", None)
