"""A search as plain values."""

import functools
from typing import NamedTuple

import numpy

from cupyprims._core.dtypes import FORMATS, DType, Format


class Dtypes(NamedTuple):
    """The parameters of cuda/search/common_keys.cuh."""

    stored: Format
    asked: Format
    common: Format

    @property
    def key_size(self) -> int:
        return max(self.common.size, 4)

    @property
    def parameters(self) -> dict[str, str]:
        return dict(Stored=self.stored.cuda, Asked=self.asked.cuda, Common=self.common.cuda)


@functools.cache
def dtypes_of(stored: DType, asked: DType, finds_members: bool) -> Dtypes:
    """NumPy searches in the promotion of the two dtypes, but its ``==`` is exact for integers."""
    if stored != asked and "V" in (stored.kind, asked.kind):  # bfloat16 has few promotions
        common = numpy.result_type(*("f4" if x.kind == "V" else x for x in (stored, asked)))
    else:
        common = numpy.result_type(stored, asked)
    if finds_members and common.kind == "f" and {stored.kind, asked.kind} == {"i", "u"}:
        common = numpy.dtype(f"{stored.kind}8")
    return Dtypes(FORMATS[stored], FORMATS[asked], FORMATS[common])


class Request(NamedTuple):
    """The flags are those of cuda/search/job.cuh."""

    dtypes: Dtypes
    passes_ties: bool = False
    sorter_size: int = 0
    may_fall: bool = False
    finds_members: bool = False
    inverts: bool = False
