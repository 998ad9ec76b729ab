"""Every function gives NumPy's answer for every dtype and layout."""

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from tests import samples
from tests.oracle import assert_equal, assert_same
from tests.samples import COMPLEX, DTYPES, FLOATS, over
from tests.select import checks
from tests.select.checks import check_everything, check_medians, check_top

pytestmark = pytest.mark.usefixtures("small_selection")

NAN, INF = float("nan"), float("inf")
#: For a network, a block and the sieve.
LENGTHS = (12, 250, 2100)


def test_pinned_values():
    def top(values, k):
        return [x.tolist() for x in cupyprims.top_k(cupy.asarray(values), k)]

    assert top([1, 2, 3, NAN], 2) == [[3, 2], [2, 1]]
    assert top([5, 8, 5, 5], 2) == [[8, 5], [1, 0]]
    assert np.isnan(float(cupyprims.median(cupy.asarray([4, 1, 2, NAN]))))
    assert float(cupyprims.nanmedian(cupy.asarray([4, 1, 2, NAN]))) == 2


@over(DTYPES)
def test_every_dtype_in_every_regime(dtype):
    for length in LENGTHS:
        host = np.stack([samples.hard(dtype, length), samples.tied(dtype, length)])
        host[1][checks.is_nan(host[1])] = 1
        check_everything(host)


@over(COMPLEX)
def test_complex_numbers(dtype):
    check_everything(samples.tied(dtype, (5, 12)))
    check_everything(samples.hard(dtype, 180).reshape(-1, 3))
    check_medians(samples.hard(dtype, 180).reshape(-1, 4), 1)


@over(["f4", "i8"])
@given(data=st.data())
def test_any_array_and_rank(dtype, data):
    host = data.draw(samples.arrays(dtype, 1500, min_length=130))
    k, descending = data.draw(st.integers(1, len(host))), data.draw(st.booleans())
    check_top(host, k, "largest" if descending else "smallest")
    checks.check_partitions(host, k - 1, descending)
    checks.check_quantiles(host, k / len(host))
    check_medians(host)


@over(["f4"])
@given(data=st.data())
def test_any_short_rows(dtype, data):
    length = data.draw(st.sampled_from([1, 2, 3, 11, 12, 100]))
    host = data.draw(samples.arrays(dtype, 40 * length, min_length=length))
    host = host[: len(host) // length * length].reshape(-1, length)
    check_top(host, data.draw(st.integers(0, min(length, 4))))
    check_medians(host, 1)


VIEWS = {
    "columns": lambda a: np.ascontiguousarray(a.transpose(2, 0, 1)).transpose(1, 2, 0),
    "middle": lambda a: np.ascontiguousarray(a.transpose(0, 2, 1)).transpose(0, 2, 1),
    "reversed": lambda a: a[::-1, :, ::-1],
    "cropped": lambda a: a[:, 1:, 1:],
    "broadcast": lambda a: np.broadcast_to(a[:1, :, :1], a.shape),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.slow
def test_views(view):
    for length in LENGTHS:
        check_everything(VIEWS[view](samples.tied("f4", (2, 3, length))))


@pytest.mark.sanitize
@pytest.mark.parametrize("axis", [0, -2])
def test_outer_axes(axis):
    for length in LENGTHS:
        shape = (length, 2, 2) if axis == 0 else (2, length, 2)
        check_everything(samples.tied("f4", shape), axis)


@pytest.mark.parametrize("offset", [1, 4])
def test_unaligned_rows(offset):
    for length in LENGTHS:
        host = samples.tied("f4", (2, length))
        check_everything(host, array=samples.at_byte_offset(host, offset))


def test_flattening_follows_logical_order():
    host = samples.tied("f4", (30, 8)).T
    array, flat = samples.on_device(host), host.ravel()
    order = np.argsort(-flat, stable=True)[:9]
    assert_same(cupyprims.top_k(array, 9, axis=None).indices, order)
    checks.assert_partitioned(cupyprims.partition(array, 99, None).get(), flat, 99)
    checks.assert_partitioned(flat[cupyprims.argpartition(array, 99, None).get()], flat, 99)


@pytest.mark.parametrize("axis", [None, (0, 1), (2, 0), [1, 2], (), (-1,)], ids=str)
@pytest.mark.parametrize("keepdims", [False, True])
def test_several_axes(axis, keepdims):
    whole = np.random.default_rng(0).standard_normal((4, 3, 4)).astype("f4")
    for host in (whole, whole.T, whole[::-1, ::-1, ::-1], whole[:, :1, ::2]):
        array = samples.on_device(host)
        for name, q in (("median", ()), ("nanmedian", ()), ("quantile", ([0.3, 1],))):
            found = getattr(cupyprims, name)(array, *q, axis, keepdims=keepdims)
            function = np.quantile if q else np.median
            assert found.flags.c_contiguous
            assert_same(found, function(host, *q, axis, keepdims=keepdims))


@pytest.mark.parametrize("kth", [-1, 0, [7], [7, -243], (3, 200, 9), np.arange(250)], ids=str)
@samples.both_directions
def test_forms_of_kth(kth, descending):
    checks.check_partitions(samples.hard(np.dtype("f4"), 250), kth, descending)


def test_kth_on_the_device():
    host = samples.tied("f4", 250)
    found = cupyprims.partition(cupy.asarray(host), cupy.asarray([5, -5]))
    checks.assert_partitioned(found.get(), host, [5, -5])


@pytest.mark.parametrize("length", LENGTHS)
def test_nans_are_chosen_last_and_in_input_order(length):
    host = np.random.default_rng(0).choice(np.array([NAN, -NAN], "f4"), length)
    host[[-1, 5]] = -INF, INF
    for mode in ("largest", "smallest"):
        check_top(host, 3, mode)
    checks.check_partitions(host, 3, descending=True)


@pytest.mark.parametrize("length", LENGTHS)
@over(["f4", "i8"])
def test_filler_loses_to_the_greatest_key(dtype, length):
    host = np.full((2, length - 1), NAN if dtype.kind == "f" else np.iinfo(dtype).max, dtype)
    host[1, 4] = 0
    check_everything(host)
    check_top(host, length - 1, "smallest")
    checks.check_partitions(host, -1)


@pytest.mark.parametrize("length", LENGTHS)
def test_nanmedian_of_every_share_of_nans(length):
    rng = np.random.default_rng(0)
    host = rng.standard_normal((7, length)).astype("f4")
    for row, nans in zip(host, (0, 1, 2, length // 2, length - 2, length - 1, length), strict=True):
        row[rng.permutation(length)[:nans]] = rng.choice([NAN, -NAN], nans)
    check_medians(host, 1)


@over(FLOATS)
def test_the_mean_of_any_two_floats_rounds_as_numpys(dtype):
    edges = samples.from_bits(samples.edge_bits(dtype), dtype)
    pairs = np.stack([x.ravel() for x in np.meshgrid(edges, edges)], 1)
    near = samples.random_bits(dtype, 400).view(f"u{dtype.itemsize}")
    near = np.stack([near, near + 3], 1).view(dtype)
    check_medians(np.concatenate([pairs, near]), 1)


def test_the_mean_of_integers_does_not_wrap():
    host = np.array([[2**63 - 1, 2**63 - 3], [-(2**63), 2**63 - 1]])
    assert_equal(cupyprims.median(cupy.asarray(host), 1), np.array([2.0**63, -0.5]))
