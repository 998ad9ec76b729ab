"""What a sparse matrix's `sort_indices` calls."""

import cupy
import numpy


def csrsort(x):
    rows = numpy.repeat(numpy.arange(x.indptr.size - 1), numpy.diff(x.indptr.get()))
    order = numpy.lexsort((x.indices.get(), rows))
    x.indices[...], x.data[...] = (cupy.asarray(a.get()[order]) for a in (x.indices, x.data))


def cscsort(x):
    _csrsort(x)


_csrsort = csrsort
