import dataclasses
import functools

import cupy

import cupyprims
from benchmarks import cub
from benchmarks.cases import Case, Faster, Operation, Scales
from benchmarks.distributions import HARD_FOR_SORTS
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

SORT_BY_KEY = Operation(
    "sort_by_key",
    lambda keys, values: cupyprims.sort_by_key(keys, values).values,
    None,
    cub=cub.sort_by_key,
    operands=lambda keys: (keys, cupy.arange(keys.size, dtype="u4")),
)

HEADLINE = Case(SORT, "float32", 2**28, Faster("CUB", 1.8))
CASES = [
    Case(SORT, "float32", 1024, Faster("CuPy", 2)),
    *(Case(SORT, "float32", 2**bits, Faster("CUB", 1.2)) for bits in (14, 17)),
    *(Case(SORT, "float32", 2**bits, Faster("CUB", 1.3)) for bits in (18, 20)),
    Case(SORT, "float32", 2**22, Faster("CUB", 1.6)),
    Case(SORT, "float32", 2**24, Faster("CUB", 1.5)),
    HEADLINE,
    Case(SORT, "float32", 300_000_007, Faster("CUB", 1.8)),
    Case(SORT_WITHOUT_TORCH, "float32", 2**31, Scales(HEADLINE, 1.35)),
    Case(SORT_WITHOUT_TORCH, "uint32", 2**28, Faster("CUB", 1.8)),
    Case(SORT, "int64", 2**27, Faster("CUB", 2)),
    Case(SORT, "float64", 2**27, Faster("CUB", 2)),
    Case(SORT, "int64", 2**27, Faster("CUB", 2.5), values="below1e6"),
    Case(SORT, "float32", 2**28, Faster("CUB", 2), values="mostly0"),
    Case(SORT, "float32", 2**27, Faster("CUB", 3), values="few"),
    Case(SORT, "float32", 2**27, Faster("CUB", 2), values="hot"),
    Case(SORT, "float32", 2**27, Faster("CUB", 2.5), values="counts"),
    Case(SORT, "int64", 2**26, Faster("CUB", 2.3), values="power"),
    Case(SORT, "float64", 2**26, Faster("CUB", 2.3), values="stamps"),
    Case(SORT, "float32", 2**28, Faster("CUB", 4), values="sorted"),
    Case(SORT_WITHOUT_TORCH, "uint32", 2**28, Faster("CUB", 1.3), values="and3"),
    Case(SORT, "uint8", 2**28, Faster("CUB", 4)),
    Case(SORT, "float16", 2**28, Faster("CUB", 4)),
    Case(STABLE_SORT, "float32", 2**28, Faster("CUB")),
    *(Case(ARGSORT, "float32", 2**bits, Faster("CUB", 1.2)) for bits in (14, 20)),
    Case(ARGSORT, "float32", 2**22, Faster("CUB", 1.6)),
    Case(ARGSORT, "float32", 2**26, Faster("CUB", 1.5)),
    Case(ARGSORT, "float32", 2**26, Faster("CUB", 2), values="few"),
    Case(ARGSORT, "float32", 2**26, Faster("CUB", 1.4), values="hot"),
    Case(ARGSORT, "float32", 2**26, Faster("CUB", 2), values="mostly0"),
    Case(ARGSORT, "int64", 2**25, Faster("CUB", 2), values="power"),
    Case(SORT_BY_KEY, "uint32", 2**27, Faster("CUB", 1.4)),
    Case(SORT_BY_KEY, "int64", 2**26, Faster("CUB", 2)),
    Case(ARGSORT, "float32", 2**27, Faster("CuPy", 1.9)),
    Case(ARGSORT, "float64", 2**26, Faster("CuPy", 2.5)),
    Case(ARGSORT, "int64", 2**26, Faster("CuPy", 2.5), values="below1e6"),
]


DESCENDING_SORT = dataclasses.replace(
    SORT,
    name="descending sort",
    ours=functools.partial(cupyprims.sort, descending=True),
    cub=functools.partial(cub.sort, descending=True),
)


def sweep(operation, dtype, bits, factor):
    """Every kind of data, against CUB alone."""
    operation = dataclasses.replace(operation, cupy=None, torch=None, routed=False)
    name, target = f"{operation.name} {dtype} 2^{bits}", Faster("CUB", factor)
    return [
        Case(operation, dtype, 2**bits, target, values=values, sweep=name)
        for values in HARD_FOR_SORTS[dtype]
    ]


DISTRIBUTIONS = [
    *(case for dtype in ("float32", "int32") for case in sweep(SORT, dtype, 27, 2)),
    *(case for dtype in ("float64", "int64") for case in sweep(SORT, dtype, 26, 2)),
    *sweep(STABLE_SORT, "float32", 27, 2),
    *sweep(DESCENDING_SORT, "int64", 26, 2),
    *sweep(ARGSORT, "float32", 26, 1),
    *sweep(ARGSORT, "float64", 25, 1),
    # A trial of buckets weighs most on the shortest arrays that get one.
    *sweep(STABLE_SORT, "float32", 23, 1),
    *sweep(STABLE_SORT, "float64", 22, 1),
    *sweep(ARGSORT, "float64", 21, 1),
    *sweep(STABLE_SORT, "float32", 16, 1),
]


@contest(CASES)
def test_sort(benchmark, case, contender):
    measure(benchmark, case, contender)


@contest(DISTRIBUTIONS)
def test_distributions(benchmark, case, contender):
    measure(benchmark, case, contender)
