"""Find a group of cells' marker genes by Wilcoxon's rank-sum test, in plain CuPy and by `rankdata`.

The expression matrix has a column for each gene, is in F order, and is mostly zeros. So nearly all
values tie, and must share their mean rank.
"""

import argparse
from typing import Any

import cupy
import numpy
import scipy.stats
from cupyx.profiler import benchmark
from numpy.typing import NDArray

import cupyprims

MARKERS = 3


def z_scores(expression: cupy.ndarray, in_group: cupy.ndarray) -> cupy.ndarray:
    """CuPy has no ranks, but its sorts are stable. So the mean rank of ties lies halfway between
    ranking them first to last, and last to first.
    """
    ranks = cupy.arange(1.0, expression.shape[0] + 1)
    forwards = ranks @ in_group[cupy.argsort(expression, axis=0)]
    backwards = ranks @ in_group[::-1][cupy.argsort(expression[::-1], axis=0)]
    return standardised((forwards + backwards) / 2, in_group)


def z_scores_by_rankdata(expression: cupy.ndarray, in_group: cupy.ndarray) -> cupy.ndarray:
    return standardised(cupyprims.rankdata(expression.T, axis=1) @ in_group, in_group)


def standardised(rank_sums: cupy.ndarray, in_group: cupy.ndarray) -> cupy.ndarray:
    cells, members = in_group.size, in_group.sum()
    excess = rank_sums - members * (cells + 1) / 2
    return excess / cupy.sqrt(members * (cells - members) * (cells + 1) / 12)


def expected(expression: NDArray[Any], in_group: NDArray[Any]) -> Any:
    wide = expression.astype(numpy.float64)
    return scipy.stats.ranksums(wide[in_group], wide[~in_group]).statistic


def experiment(cells: int = 200_000, genes: int = 128) -> tuple[NDArray[Any], NDArray[Any]]:
    """Simulated log counts, 90% of them zero, and a group that expresses the first genes more."""
    rng = numpy.random.default_rng(0)
    in_group = rng.random(cells) < 0.2
    depth = rng.lognormal(0, 0.3, (cells, 1))
    rates = 0.1 * depth * numpy.where(in_group[:, None] & (numpy.arange(genes) < MARKERS), 5, 1)
    return numpy.log1p(rng.poisson(rates) / depth).astype(numpy.float32, order="F"), in_group


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=200_000)
    parser.add_argument("--genes", type=int, default=128)
    on_host = experiment(**vars(parser.parse_args()))
    arrays = tuple(map(cupy.asarray, on_host))
    scipys = expected(*on_host)
    for way in (z_scores, z_scores_by_rankdata):
        numpy.testing.assert_allclose(scores := way(*arrays).get(), scipys, atol=1e-9)
    best = sorted(scores.argsort()[-MARKERS:].tolist())
    print(f"The marker genes are {best}. The scores of both ways match SciPy's.")
    for way in (z_scores, z_scores_by_rankdata):
        print(benchmark(way, arrays, n_repeat=20))
