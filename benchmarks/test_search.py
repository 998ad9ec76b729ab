"""Searches, sets and ranks."""

import functools

import cupy

import cupyprims
from benchmarks.cases import BEST_PEER, Case, Faster, NearFloor, Operation
from benchmarks.measure import contest, measure, torch
from examples import ranks


@functools.cache
def searchsorted(length):
    """In the first so many of the same values."""
    return Operation(
        f"searchsorted in {length}",
        cupyprims.searchsorted,
        lambda a, v: cupy.searchsorted(a, v),
        lambda a, v: torch.searchsorted(a, v),
        operands=lambda v: (cupyprims.sort(v[:length]), v),
        routed=True,
    )


@functools.cache
def isin(count):
    return Operation(
        f"isin {count}",
        cupyprims.isin,
        lambda a, members: cupy.isin(a, members),
        lambda a, members: torch.isin(a, members),
        operands=lambda a: (a, a[:count]),
        routed=True,
    )


DIGITIZE = Operation(
    "digitize in 100",
    cupyprims.digitize,
    lambda x, bins: cupy.digitize(x, bins),
    lambda x, bins: torch.bucketize(x, bins, right=True),
    operands=lambda x: (x, cupy.linspace(-3, 3, 100, dtype=x.dtype)),
    routed=True,
)
# The peers sort twice, which gives ties different ranks from 0. So only the sums can be compared.
RANKDATA = Operation(
    "rankdata",
    lambda a, axis: cupyprims.rankdata(a, axis=axis),
    lambda a, axis: a.argsort(axis).argsort(axis),
    lambda t, axis: t.argsort(axis).argsort(axis),
    essence=lambda a, found: found.sum() - found.size * (found.dtype.kind == "f"),
)

RANK_SUMS = Operation(
    "ranks.py by rankdata",
    ranks.z_scores_by_rankdata,
    ranks.z_scores,
    operands=lambda _: tuple(map(cupy.asarray, _experiment())),
    tolerance=1e-9,
)
_experiment = functools.cache(ranks.experiment)

CASES = [
    Case(searchsorted(256), "float32", 2**26, NearFloor(1.15)),
    Case(searchsorted(2**24), "float32", 2**26, Faster(BEST_PEER, 3)),
    Case(isin(2**16), "int64", 2**26, NearFloor(1.6), values="below1e6"),
    Case(isin(2**22), "int64", 2**26, Faster(BEST_PEER, 4)),
    Case(RANKDATA, "float32", 2**26, Faster(BEST_PEER, 3), axis=-1),
    Case(RANKDATA, "float32", (2000, 20_000), Faster(BEST_PEER, 12), axis=-1, values="mostly0"),
    Case(RANKDATA, "float32", (50_000, 1000), Faster(BEST_PEER, 8), axis=0, values="mostly0"),
    # No targets: other dtypes, sizes and orders.
    Case(searchsorted(1000), "float32", 1000),
    Case(searchsorted(100_000), "float32", 2**26),
    Case(searchsorted(10**7), "float64", 2**26),
    Case(searchsorted(2**24), "float32", 2**26, values="sorted"),
    Case(DIGITIZE, "float32", 1000),
    Case(DIGITIZE, "float32", 2**26),
    Case(isin(10), "int32", 1000),
    Case(isin(1000), "float32", 2**26),
    Case(isin(2**26), "int64", 2**26),
    Case(RANKDATA, "float32", 1000, axis=-1),
    Case(RANKDATA, "float32", (2**21, 32), axis=-1),
    Case(RANKDATA, "float32", (8192, 8192), axis=-1),
    Case(RANKDATA, "float64", 2**25, axis=-1),
    Case(RANK_SUMS, "float32", (200_000, 128)),
]


@contest(CASES)
def test_search(benchmark, case, contender):
    measure(benchmark, case, contender)
