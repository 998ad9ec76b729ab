"""Arguments may come in any form that NumPy takes, and a refusal is short and names its cause."""

import cupy
import numpy as np
import pytest
import scipy.sparse

import cupyprims
from tests import samples
from tests.oracle import assert_same

HOST = samples.tied("i4", (2, 3, 4))


@pytest.mark.parametrize("axis", [[0, 2], range(0, 3, 2), np.array([0, -1]), np.array(1)], ids=repr)
@pytest.mark.parametrize("keepdims", [np.array(True), np.array(False), np.True_, 0], ids=repr)
def test_axes_and_flags(axis, keepdims):
    a, plain = cupy.asarray(HOST), {"axis": tuple(np.ravel(axis)), "keepdims": bool(keepdims)}
    options = {"axis": axis, "keepdims": keepdims}
    assert_same(cupyprims.max(a, **options), HOST.max(**plain))
    assert_same(cupyprims.minmax(a, ignore_nan=keepdims, **options).min, HOST.min(**plain))
    assert_same(cupyprims.median(a, **options), np.median(HOST, **plain))
    assert_same(cupyprims.quantile(a, 0.3, **options), np.quantile(HOST, 0.3, **plain))
    ranges = np.ptp(HOST, **plain).astype("i8")
    assert_same(cupyprims.ptp(a, out=cupy.empty(ranges.shape, "i8"), **options), ranges)
    assert cupyprims.BorderWrap(a, axes=axis).axes == tuple(np.ravel(axis) % 3)


def spread(host):
    """Its three axes become the first, the 33rd and the last of 64."""
    return host.reshape(host.shape[0], *[1] * 31, host.shape[1], *[1] * 30, host.shape[2])


def widths(ndim):
    return [(1, 2), *[(0, 0)] * (ndim - 2), (2, 1)]


#: Each keeps the axes, so that it gives the same on three as on 64.
CALLS = [
    "argmin(a, 0, keepdims=True)",
    "max(a, ())",
    "min(a, -1, cupy.empty((*a.shape[:-1], 1), 'c16'), True)",
    "ptp(a, (), cupy.empty(a.shape, 'c16'))",
    "sort(a, 0)",
    "sort(a, None).reshape(a.shape)",
    "sort_by_key(a, a).values",
    "argsort(a)",
    "lexsort((a, a[::-1]))",
    "top_k(a, 3).indices",
    "partition(a, (1, 2))",
    "median(a, (0, -1), keepdims=True)",
    "median(a, ())",
    "quantile(a.real, 0.3, 0, keepdims=True)",
    "quantile(a.real, 0.3, (0, -1), None, False, 'inverted_cdf', True, weights=a.real == a.real)",
    "max(a, 0, None, True, 0, a.real > 0)",
    "rankdata(a, axis=0)",
    "searchsorted(sort(a), a)",
    "isin(a, a[0])",
    "unique(a, axis=0)",
    "unique(a, return_inverse=True)[1]",
    "pad(a, widths(a.ndim), 'reflect')",
    "pad(a, widths(a.ndim), constant_values=(1, 2))",
    "pad(a, widths(a.ndim), 'linear_ramp')",
    "pad(a, widths(a.ndim), 'mean')",
    "pad(a, widths(a.ndim), 'median')",
    "pad(a, widths(a.ndim), 'symmetric', reflect_type='odd')",
    "BorderWrap(a, 'wrap')[-1:, ..., 1:7]",
    "BorderWrap(a, 'wrap')[..., [5, -1]]",
    "bitwise_count(a.real.view('u4'))",
    "float4.add(a.real, 1)",
]


@pytest.mark.parametrize("call", CALLS)
@samples.over(["f4", "c8"])
def test_64_dimensions(call, dtype):
    names, host = {**vars(cupyprims), "cupy": cupy, "widths": widths}, HOST.astype(dtype)
    few, many = (eval(call, names, {"a": cupy.asarray(x)[::-1]}) for x in (host, spread(host)))
    assert_same(many, spread(few.get()))


def test_coordinates_of_64_dimensions():
    found = cupyprims.BorderWrap(cupy.arange(5), "wrap")[spread(HOST)]
    assert_same(found, spread(HOST % 5).astype("i8"))


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    "call",
    [
        "quantile(a, ['x'] * many)",
        "quantile(a, [0.5] * many + [[0.5]])",
        "quantile(a, 0.5, method='x' * many)",
        "partition(a, [0.5] * many)",
        "top_k(a, [1] * many)",
        "top_k(a, 1, mode='x' * many)",
        "sort(a, [0] * many)",
        "sort(a, kind='x' * many)",
        "sort(a, begin_bit=[0] * many)",
        "min(a, [[0] * many])",
        "minmax_buffer_size([0.5] * many, 'f4')",
        "pad(a, [0.5] * many)",
        "pad(a, [-1] * many)",
        "pad(a, 1, 'x' * many)",
        "pad(a, 1, constant_values='x' * many)",
        "pad(a, 1, 'linear_ramp', end_values=['x'] * many)",
        "pad(a, 1, 'mean', stat_length=[-1] * many)",
        "BorderWrap(a, [0] * many)",
        "BorderWrap(a)['x' * many]",
        "device_source('x' * many)",
    ],
)
def test_a_message_stays_short(call):
    with pytest.raises((TypeError, ValueError, IndexError)) as caught:
        eval(call, {**vars(cupyprims), "a": cupy.asarray([1.0, 2]), "many": 10_000})
    assert len(str(caught.value)) < 400


class Deleted:
    """As JAX's are."""

    def is_deleted(self):
        return True

    def __dlpack_device__(self):
        raise TypeError("object of type 'NoneType' has no len()")


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (Deleted, ValueError, "was deleted"),
        (lambda: cupyprims.BorderWrap(cupy.empty(3)), TypeError, r"is a BorderWrap.*\.array"),
        (lambda: scipy.sparse.eye_array(3, format="csr"), TypeError, "is a sparse matrix"),
    ],
)
def test_a_message_names_what_is_no_array(make, error, cause):
    for function in (cupyprims.sort, cupyprims.median, cupyprims.bitwise_count):
        with pytest.raises(error, match=cause):
            function(make())
