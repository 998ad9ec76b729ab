"""The public `rankdata`."""

from typing import Literal, TypeAlias, get_args

import cupy

from cupyprims._core import arrays, graphs
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import check_choice
from cupyprims._core.dtypes import FLOAT64
from cupyprims._core.graphs import capturable
from cupyprims._core.launcher import prepare
from cupyprims._reduce import api as extremes
from cupyprims._rows.intake import Keys
from cupyprims._rows.layout import narrow_index_dtype
from cupyprims._rows.rank_rule import RANK_METHODS, RankMethod, RankRule
from cupyprims._sort.plan import plan_ranks
from cupyprims._unique.marks import NanRuns, Runs
from cupyprims._unique.plan import plan_unpacking

NanPolicy: TypeAlias = Literal["propagate", "omit", "raise"]
_NAN_POLICIES = get_args(NanPolicy)


@capturable
def rankdata(
    a: ArrayLike,
    method: RankMethod = "average",
    *,
    axis: int | None = None,
    nan_policy: NanPolicy = "propagate",
) -> Array:
    """Return each element's rank, from 1 for the least, as `scipy.stats.rankdata` does.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    method : {"average", "min", "max", "dense", "ordinal"}, optional
        Ties get the mean, the least or the greatest of their ranks. With "dense" they share one and
        leave no gap after it, and with "ordinal" each has its own, in the order of the input.
    axis : int or None, optional
        None flattens.
    nan_policy : {"propagate", "omit", "raise"}, optional
        A NaN makes every rank along its axis NaN, or only its own, or is an error. To find
        that out, "raise" waits for the device.

    Returns
    -------
    cupy.ndarray
        float64, whatever the method.

    Examples
    --------
    >>> cupyprims.rankdata(cupy.asarray([0, 2, 3, 2])).tolist()
    [1.0, 2.5, 4.0, 2.5]
    >>> cupyprims.rankdata(cupy.asarray([[0, 2], [3, 2]]), "min", axis=0).tolist()
    [[1.0, 1.0], [2.0, 1.0]]
    """
    check_choice(method, RANK_METHODS, "method")
    check_choice(nan_policy, _NAN_POLICIES, "nan_policy")
    keys = Keys(a, "a", axis)
    arrays.check_addressable(keys.shape, 8)
    if nan_policy == "raise" and keys.format.is_float and keys.array.size:
        _refuse_nans(keys.array)
    ranks = allocate(keys.shape, FLOAT64)
    if ranks.size:
        _rank_into(ranks, keys, RankRule(method, True, nan_policy == "propagate"))
    return ranks


def _refuse_nans(a: Array) -> None:
    graphs.check_may_wait("to look for NaNs; pass another nan_policy")
    if (greatest := extremes.max(a).get().item()) != greatest:
        raise ValueError('a has a NaN; to rank its other elements, pass nan_policy="omit"')


def _rank_into(ranks: Array, keys: Keys, rule: RankRule) -> None:
    a, shape, axis = keys.readable(keys.array), keys.shape, keys.axis
    strides = None if a._c_contiguous else a.strides
    fit_on_chip, launch = prepare(
        plan_ranks, keys.device, (keys.format, rule, axis), shape, strides
    )
    if fit_on_chip:
        launch(a.data.ptr, 0, 0, ranks.data.ptr)
        return

    rows = Keys(cupy.moveaxis(a if strides else a.reshape(shape), axis, -1), "a", -1)
    unpacking = None
    if any(extent > 1 for extent in shape[axis + 1 :]):
        index_size = narrow_index_dtype(shape[axis]).itemsize
        _, unpacking = prepare(plan_unpacking, keys.device, (index_size, rule, axis), shape)
    Runs(rows, NanRuns.ALWAYS, True, rule, unpacking=unpacking).write_ranks(ranks)
