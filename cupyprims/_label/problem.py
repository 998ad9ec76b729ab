"""A call on a labelled array as plain values; see cuda/label/job.cuh."""

from typing import NamedTuple

from cupyprims._core.dtypes import DType

#: Slots have 32 bits, for two sides, and the hash table has two places for each.
INDEX_LIMIT = 1 << 30


class Request(NamedTuple):
    dtype: DType
    label_dtype: DType
    has_index_array: bool  # otherwise the wanted labels count up from a first
    takes_positive: bool  # whether there is no index at all
    signs_differ: bool  # see ``Results`` in cuda/label/write_regions.cu
