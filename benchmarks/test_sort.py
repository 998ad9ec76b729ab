import dataclasses
import functools

import cupy

import cupyprims
from benchmarks import cub
from benchmarks.cases import Case, Faster, Operation, Scales
from benchmarks.distributions import HARD_FOR_SORTS, TIED_OR_FOOLING
from benchmarks.measure import contest, measure

SORT = Operation(
    "sort",
    cupyprims.sort,
    lambda a, axis=-1: cupy.sort(a, axis),
    lambda t, axis=-1: t.sort(axis).values,
    cub.sort,
    cub.sort_rows,
    routed=True,
)
SORT_WITHOUT_TORCH = dataclasses.replace(SORT, torch=None)  # for uint32, and 2**31 keys
STABLE_SORT = dataclasses.replace(
    SORT, name="stable sort", ours=functools.partial(cupyprims.sort, stable=True)
)
ARGSORT = Operation(
    "argsort",
    cupyprims.argsort,
    cupy.argsort,
    lambda t, axis=-1: t.argsort(dim=axis, stable=True),
    cub.argsort,
    routed=True,
)

HEADLINE = Case(SORT, "float32", 2**28, Faster("CUB", 1.8))
CASES = [
    Case(SORT, "float32", 1024, Faster("CuPy", 2)),
    *(Case(SORT, "float32", 2**bits, Faster("CUB", 1.2)) for bits in (14, 17, 20, 22)),
    Case(SORT, "float32", 2**24, Faster("CUB", 1.5)),
    HEADLINE,
    Case(SORT, "float32", 300_000_007, Faster("CUB", 1.8)),
    Case(SORT_WITHOUT_TORCH, "float32", 2**31, Scales(HEADLINE, 1.35)),
    Case(SORT_WITHOUT_TORCH, "uint32", 2**28, Faster("CUB", 1.8)),
    Case(SORT, "int64", 2**27, Faster("CUB", 2)),
    Case(SORT, "float64", 2**27, Faster("CUB", 2)),
    Case(SORT, "int64", 2**27, Faster("CUB", 2.5), values="below1e6"),
    Case(SORT, "float32", 2**28, Faster("CUB", 1.3), values="mostly0"),
    Case(SORT, "float32", 2**28, Faster("CUB", 4), values="sorted"),
    Case(SORT_WITHOUT_TORCH, "uint32", 2**28, Faster("CUB", 1.3), values="and3"),
    Case(SORT, "uint8", 2**28, Faster("CUB", 4)),
    Case(SORT, "float16", 2**28, Faster("CUB", 4)),
    Case(STABLE_SORT, "float32", 2**28, Faster("CUB")),
    *(Case(ARGSORT, "float32", 2**bits, Faster("CUB", 1.2)) for bits in (14, 20)),
    Case(ARGSORT, "float32", 2**27, Faster("CuPy", 1.9)),
    Case(ARGSORT, "float64", 2**26, Faster("CuPy", 2.5)),
    Case(ARGSORT, "int64", 2**26, Faster("CuPy", 2.5), values="below1e6"),
]


def against_cub(operation, dtype, length, names):
    operation = dataclasses.replace(operation, cupy=None, torch=None, routed=False)
    return [Case(operation, dtype, length, Faster("CUB"), values=name) for name in names]


DECLINED = ("few", "fooling")  # by the sample, and by the count
DISTRIBUTIONS = [
    *(
        case
        for dtype, names in HARD_FOR_SORTS.items()
        for case in against_cub(SORT, dtype, 2**30 // cupy.dtype(dtype).itemsize, names)
    ),
    # The trial of buckets weighs most on short arrays, and beside the slower passes of other sorts.
    *against_cub(SORT, "float32", 2**24, DECLINED),
    *against_cub(SORT, "float64", 2**22, DECLINED),
    *against_cub(STABLE_SORT, "float32", 2**24, DECLINED),
    *against_cub(STABLE_SORT, "float64", 2**22, DECLINED),
    *against_cub(STABLE_SORT, "float32", 2**28, DECLINED),
    *against_cub(STABLE_SORT, "float64", 2**27, DECLINED),
    *against_cub(ARGSORT, "float64", 2**26, TIED_OR_FOOLING),
]


@contest(CASES)
def test_sort(benchmark, case, contender):
    measure(benchmark, case, contender)


@contest(DISTRIBUTIONS)
def test_distributions(benchmark, case, contender):
    measure(benchmark, case, contender)
