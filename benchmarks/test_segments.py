"""`cupyprims.segmented`, the statistics by label, and `sort_indices` under accel."""

import functools

import cupy
import cupyx.scipy.ndimage
import cupyx.scipy.sparse

from benchmarks import cub, ragged
from benchmarks.cases import BEST_PEER, Case, Faster, NearFloor, Operation, SpedUp
from benchmarks.measure import contest, measure, torch
from cupyprims import ndimage, segmented


@functools.lru_cache(maxsize=2)
def with_offsets(size, lengths):
    return cupy.asarray(ragged.offsets(size, lengths))


def two_sorts(tensor, offsets):
    """PyTorch has no segmented sort."""
    numbers = torch.repeat_interleave(offsets.diff(), output_size=len(tensor))
    values, order = tensor.sort()
    return values[numbers[order].argsort(stable=True)]


def of_segments(name, lengths, ours, with_torch, with_cub, essence=None):
    return Operation(
        f"segmented.{name} {lengths}",
        ours,
        None,
        with_torch,
        with_cub,
        operands=lambda a: (a, with_offsets(a.size, lengths)),
        essence=essence,
    )


def argmax(lengths):
    """PyTorch's gives only the values."""

    def maxima(a, found):
        offsets = with_offsets(a.size, lengths)
        values = found if found.dtype == a.dtype else a[offsets[:-1] + found]
        return values[cupy.diff(offsets) > 0]

    def with_torch(tensor, offsets):
        return torch.segment_reduce(tensor, "max", offsets=offsets, unsafe=True)

    return of_segments("argmax", lengths, segmented.argmax, with_torch, cub.argmax_segments, maxima)


def sort(lengths):
    return of_segments("sort", lengths, segmented.sort, two_sorts, cub.sort_segments)


def selection(name, lengths, ours):
    """The peers only sort, and are spared picking the results."""

    def picked(a, found, *_):
        return ours(found, with_offsets(a.size, lengths)) if found.shape == a.shape else found

    return of_segments(name, lengths, ours, two_sorts, cub.sort_segments, picked)


def top_k(lengths, k=10):
    return selection(
        f"top_k k={k}", lengths, lambda a, offsets: segmented.top_k(a, offsets, k).values
    )


def median(lengths):
    return selection("median", lengths, segmented.median)


@functools.lru_cache(maxsize=1)
def with_labels(shape, kind):
    return tuple(map(cupy.asarray, ragged.labels(shape, kind)))


def by_label(name, kind):
    """Positions are compared through the values at them, as CuPy breaks ties in another way."""
    return Operation(
        f"ndimage.{name} {kind}",
        getattr(ndimage, name),
        lambda *operands: getattr(cupyx.scipy.ndimage, name)(*operands),
        operands=lambda a: (a, *with_labels(a.shape, kind)),
        routed=True,
        essence=lambda a, first, *others: cupy.concatenate(
            [first, *others[:1], *(a[tuple(x.T)] for x in others[1:])]
        ),
    )


def unsorted_matrix(data):
    rows, length = data.shape
    indices = cupy.random.default_rng(0).integers(0, rows, data.size, "i4")
    arrays = data.ravel().copy(), indices.copy(), cupy.arange(0, data.size + 1, length, "i4")
    return cupyx.scipy.sparse.csr_matrix(arrays, shape=(rows, rows)), indices


def sort_indices(matrix, unsorted):
    """The time includes putting the indices out of order again, and CuPy's check that they are."""
    matrix.indices[...] = unsorted
    vars(matrix).pop("_has_sorted_indices", None)
    matrix.sort_indices()
    return matrix.indices


SORT_INDICES = Operation("sort_indices", None, sort_indices, operands=unsorted_matrix, routed=True)
IMAGE = (4096, 4096)
CASES = [
    Case(argmax("about15"), "float32", 2**27, NearFloor(2)),
    Case(argmax("about2000"), "float32", 2**27, NearFloor(1.3)),
    Case(argmax("power"), "float32", 2**27, NearFloor(1.6)),
    Case(sort("about15"), "float32", 2**26, Faster(BEST_PEER, 2.5)),
    Case(sort("about2000"), "float32", 2**26, Faster(BEST_PEER, 4)),
    Case(sort("power"), "float32", 2**26, Faster(BEST_PEER, 7)),
    Case(top_k("about2000"), "float32", 2**26, Faster(BEST_PEER, 10)),
    Case(median("power"), "float32", 2**26, Faster(BEST_PEER, 12)),
    Case(by_label("maximum", "cells"), "float32", IMAGE, Faster("CuPy", 200)),
    Case(by_label("extrema", "cells"), "float32", IMAGE, Faster("CuPy", 15)),
    Case(by_label("median", "cells"), "float32", IMAGE, Faster("CuPy", 60)),
    Case(by_label("maximum", "scattered1000"), "float32", IMAGE, Faster("CuPy", 200)),
    Case(SORT_INDICES, "float32", (10**6, 15), SpedUp(30)),
    # Other labels and sizes, where CuPy is at its best or we are at our worst.
    *(
        Case(by_label(name, kind), "float32", shape, Faster("CuPy"))
        for kind, shape in (("scattered2", IMAGE), ("scattered100000", IMAGE), ("cells", (64, 64)))
        for name in ("maximum", "median")
    ),
    Case(SORT_INDICES, "float32", (100, 15), SpedUp(1)),
    Case(SORT_INDICES, "float64", (5000, 3000), SpedUp(1)),
    *(Case(x("about15"), "float32", 1000, Faster(BEST_PEER)) for x in (argmax, sort)),
]


@contest(CASES)
def test_segments(benchmark, case, contender):
    measure(benchmark, case, contender)
