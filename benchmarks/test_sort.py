import dataclasses
import functools

import cupy

import cupyprims
from benchmarks import cub
from benchmarks.cases import Case, Faster, Operation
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
SORT_UNSIGNED = dataclasses.replace(SORT, torch=None)  # PyTorch does not sort uint32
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

CUPY = Faster("CuPy")
CASES = [
    *(Case(SORT, "float32", length) for length in (1024, 2**14, 2**17)),
    *(Case(SORT, "float32", length, CUPY) for length in (2**20, 2**24)),
    Case(SORT, "float32", 2**28, Faster("CUB", 1.35)),
    Case(SORT, "float32", 300_000_007, Faster("CUB", 1.35)),
    Case(SORT_UNSIGNED, "uint32", 2**28, Faster("CUB", 1.35)),
    Case(SORT, "int64", 2**27, Faster("CUB", 1.1)),
    Case(SORT, "float64", 2**27, Faster("CUB", 1.1)),
    Case(SORT, "int64", 2**27, Faster("CUB", 2.2), values="below1e6"),
    Case(SORT, "float32", 2**28, CUPY, values="mostly0"),
    Case(SORT, "float32", 2**28, CUPY, values="sorted"),
    Case(SORT_UNSIGNED, "uint32", 2**28, CUPY, values="and3"),
    Case(SORT, "uint8", 2**28, CUPY),
    Case(SORT, "float16", 2**28, CUPY),
    Case(STABLE_SORT, "float32", 2**28, CUPY),
    Case(ARGSORT, "float32", 2**14),
    Case(ARGSORT, "float32", 2**20, CUPY),
    Case(ARGSORT, "float32", 2**27, Faster("CuPy", 1.8)),
    Case(ARGSORT, "float64", 2**26, CUPY),
    Case(ARGSORT, "int64", 2**26, CUPY, values="below1e6"),
]


@contest(CASES)
def test_sort(benchmark, case, contender):
    measure(benchmark, case, contender)
