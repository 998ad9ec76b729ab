"""Selection, `unique` and `lexsort`."""

import dataclasses
import functools

import cupy
import numpy as np

import cupyprims
from benchmarks import cub
from benchmarks.cases import BEST_PEER, Case, Faster, NearFloor, NoSlowerThan, Operation
from benchmarks.measure import contest, measure, torch
from benchmarks.test_sort import ARGSORT, SORT


@functools.cache
def top_k(k):
    def with_cupy(a, axis=-1):
        indices = cupy.argpartition(-a, k, axis)[..., :k]
        return cupy.take_along_axis(a, indices, axis), indices

    return Operation(
        f"top_k k={k}",
        lambda a, axis=-1: cupyprims.top_k(a, k, axis=axis),
        with_cupy,
        lambda tensor, axis=-1: tuple(tensor.topk(k, axis)),
        functools.partial(cub.top_k, k=k),
        essence=lambda a, values, *indices: cupyprims.sort(values),
    )


def at_the_middle(name, essence):
    def call(module):
        return lambda a, axis=-1: getattr(module, name)(a, a.shape[-1] // 2, axis)

    return Operation(
        name,
        call(cupyprims),
        call(cupy),
        routed=True,
        essence=lambda a, found: essence(a, found[..., a.shape[-1] // 2, None]),
    )


def statistic(name, *q, with_torch=None):
    def call(module):
        return lambda a, axis=None: getattr(module, name)(a, *q, axis)

    return Operation(
        " ".join([name, *map(str, q)]),
        call(cupyprims),
        call(cupy),
        with_torch,
        routed=True,
        tolerance=0.05,  # PyTorch's median is the lower of the middle two
    )


@functools.cache
def quantiles(count, name="quantile"):
    """So many evenly spaced ones. The nan form runs on the same array with a tenth of it NaN."""
    q = np.linspace(0, 1, count + 2)[1:-1]

    def call(module):
        return lambda a, axis=None: getattr(module, name)(a, q, axis)

    if name == "quantile":
        return Operation(f"quantile {count} q", call(cupyprims), call(cupy), tolerance=1e-6)
    return Operation(f"{name} {count} q", call(cupyprims), None, operands=with_nans)


def with_nans(a):
    return (cupy.where(cupy.random.default_rng(1).random(a.shape, "f4") < 0.1, cupy.nan, a),)


PARTITION = at_the_middle("partition", lambda a, middle: middle)
ARGPARTITION = at_the_middle("argpartition", functools.partial(cupy.take_along_axis, axis=-1))
MEDIAN = statistic(
    "median", with_torch=lambda t, axis=None: t.median() if axis is None else t.median(axis).values
)
UNIQUE = Operation(
    "unique", cupyprims.unique, lambda a: cupy.unique(a), lambda t: t.unique(), routed=True
)
WITH_INVERSE = Operation(
    "unique with inverse and counts",
    lambda a: cupyprims.unique(a, False, True, True),
    lambda a: cupy.unique(a, False, True, True),
    lambda t: t.unique(True, True, True),
    routed=True,
)
UNIQUE_ROWS = Operation(
    "unique",
    lambda a, axis: cupyprims.unique(a, axis=axis),
    None,  # CuPy compares one pair of rows at a time, from Python
    lambda t, axis: torch.unique(t, dim=axis),
)
LEXSORT = Operation("lexsort", cupyprims.lexsort, lambda a: cupy.lexsort(a), routed=True)

CASES = [
    Case(top_k(100), "float32", 2**27, Faster("CUB", 1.4)),
    Case(top_k(16), "float32", (10_000, 10_000), NearFloor(2), axis=-1),
    Case(top_k(50), "float32", (64, 128_256), Faster(BEST_PEER, 4), axis=-1),
    Case(top_k(8), "float32", (2**20, 128), NearFloor(2), axis=-1),
    Case(MEDIAN, "float32", 2**27, Faster(BEST_PEER, 8)),
    Case(MEDIAN, "float32", (25, 2048, 2048), NearFloor(2), axis=0),
    Case(MEDIAN, "float32", (8192, 8192), Faster(BEST_PEER, 4), axis=-1),
    Case(PARTITION, "float32", 2**27, Faster("CuPy", 3)),
    Case(ARGPARTITION, "float32", 2**27, Faster("CuPy", 3)),
    Case(UNIQUE, "int32", 2**26, Faster(BEST_PEER, 1.2), values="below1e6"),
    Case(LEXSORT, "int32", (3, 2**24), Faster(BEST_PEER, 15), values="below1e6"),
    *(
        Case(LEXSORT, dtype, (3, n), Faster("CuPy"))
        for dtype in ("float32", "float64")
        for n in (256, 4096, 40_000)
    ),
    Case(WITH_INVERSE, "int32", 2**26, Faster(BEST_PEER, 8), values="below1e6"),
    Case(WITH_INVERSE, "int64", 2**25, Faster(BEST_PEER, 2.3)),
    Case(quantiles(255), "float32", (10**6, 32), Faster("CuPy", 25), axis=0),
    Case(top_k(50), "float16", (4096, 50_257), NearFloor(1.66), axis=-1),
    Case(MEDIAN, "float16", 2**27, NearFloor(1.66)),
    Case(MEDIAN, "uint8", (25, 2048, 2048), NearFloor(1.66), axis=0),
    # No targets: other dtypes, lengths and arguments.
    Case(top_k(10**6), "float32", 2**27),
    Case(top_k(100), "float64", 100_000_007),
    Case(top_k(5), "float32", (2**16, 1000), axis=-1),
    Case(top_k(1000), "float32", (8192, 8192), axis=-1),
    Case(top_k(5), "float32", (10, 100), axis=-1),
    Case(MEDIAN, "float64", 100_000_007),
    Case(MEDIAN, "float32", (512, 128_256), axis=-1),
    Case(MEDIAN, "float32", (8192, 8192), axis=0),
    Case(MEDIAN, "float32", (2**18, 255), axis=-1),
    Case(MEDIAN, "float16", (8192, 8192), axis=-1),
    Case(MEDIAN, "uint8", (2**22, 25), axis=-1),
    Case(statistic("nanmedian"), "float32", 2**27),
    Case(statistic("percentile", (25, 50, 75)), "float32", 2**27),
    Case(PARTITION, "float32", (8192, 8192), axis=-1),
    Case(quantiles(100_000), "float32", 2**24),
    Case(UNIQUE, "float32", 2**26),
    Case(UNIQUE_ROWS, "int32", (10**6, 3), axis=0, values="below1e6"),
]

alone = functools.partial(dataclasses.replace, cupy=None, torch=None, cub=None, routed=False)
for shape, axis in ((2**27, None), ((25, 2048, 2048), 0), ((8192, 8192), -1)):
    plain = Case(alone(quantiles(1)), "float32", shape, axis=axis)
    skipping = quantiles(1, "nanquantile")
    CASES += [
        plain,
        dataclasses.replace(plain, operation=skipping, target=NoSlowerThan(plain, 1.3)),
    ]

HARD = []
for values in ("sorted", "reversed", "equal", "few", "mostly0", "fooling_bracket"):
    for sort, selections in ((SORT, (MEDIAN, PARTITION)), (ARGSORT, (top_k(100), ARGPARTITION))):
        whole = Case(alone(sort), "float32", 2**27, values=values)
        HARD += [whole] + [
            dataclasses.replace(whole, operation=alone(x), target=NoSlowerThan(whole))
            for x in selections
        ]


@contest(CASES + HARD)
def test_select(benchmark, case, contender):
    measure(benchmark, case, contender)
