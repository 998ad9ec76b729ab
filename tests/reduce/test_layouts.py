"""Every regime, on both sides of its edges, and views of every kind."""

import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import s_
from numpy.lib.stride_tricks import sliding_window_view

import cupyprims
from tests import samples
from tests.oracle import assert_same, check_extremes
from tests.samples import COMPLEX, DTYPES, on_device, over, tied

WIDTHS = ["u1", "f2", "f4", "f8"]


@st.composite
def views(draw, dtype):
    """Up to four axes, each perhaps cropped, stepped, reversed or broadcast, in any order."""
    room, shape = 40_000 // dtype.itemsize, []
    for _ in range(draw(st.integers(1, 4))):
        shape.append(
            draw(
                st.integers(1, min(room, 9))
                | st.integers((room + 1) // 2, room)
                | st.integers(1, min(room, 200))
            )
        )
        room //= shape[-1]
    shape, seed = draw(st.permutations(shape)), draw(st.integers(0, 1000))
    if draw(st.booleans()):
        host = tied(dtype, shape, seed)
    else:
        host = samples.hard(dtype, int(np.prod(shape)), seed).reshape(shape)

    cuts = st.just(s_[:]) | st.sampled_from([s_[1:], s_[:-1], s_[::-1], s_[::2], s_[::-3]])
    host = host[tuple(draw(cuts) if extent > 1 else s_[:] for extent in shape)]
    if draw(st.integers(0, 5)) == 5:
        host = np.broadcast_to(host, (3, *host.shape))
    return host.transpose(draw(st.permutations(range(host.ndim))))


def check_any_view(data, dtype):
    host = data.draw(views(dtype))
    one_axis = st.integers(0, host.ndim - 1)
    axis = data.draw(one_axis | st.lists(one_axis, unique=True).map(tuple) | st.none())
    array = on_device(host, data.draw(st.integers(0, 15)) * dtype.itemsize)
    check_extremes(array, host, data.draw(st.booleans()), axis)


@over(DTYPES + COMPLEX)
@settings(max_examples=12)
@given(data=st.data())
def test_any_view_of_any_dtype(small_tiles, dtype, data):
    check_any_view(data, dtype)


@over(["u1", "f2", "f4"])
@settings(max_examples=150)
@given(data=st.data())
@pytest.mark.slow
def test_many_views(small_tiles, dtype, data):
    check_any_view(data, dtype)


def kernels_in(plan):
    names = [launch.name for launch in plan.launches]
    is_split = plan.scratch.ends_cleared and names != ["flat"]
    return " ".join(names + ["split"] * is_split)


def same(a):
    return a


# With the real tuning: a dtype, a shape, a view, the axis, and the kernel that it must reach.
EDGES = [
    # Short rows end at 128 elements, or at a multiple of 128 bytes.
    ("u1", (300, 127), same, 1, "slabs"),
    ("u1", (300, 129), same, 1, "rows"),
    ("f4", (300, 127), same, 1, "slabs"),
    ("f4", (300, 129), same, 1, "rows"),
    ("f4", (300, 31), same, 1, "slabs"),
    ("f4", (300, 32), same, 1, "rows"),
    ("f8", (300, 8), same, 1, "slabs"),
    # Narrow rows are read by the word once they fill one, and by teams where banks would clash.
    ("u1", (6000, 3), same, 1, "slabs"),
    ("u1", (6000, 4), same, 1, "slabs"),
    ("f2", (6000, 3), same, 1, "slabs"),
    ("u1", (300, 64), same, 1, "slabs"),
    # A slab fits the tile, then the large tile, then none.
    ("f4", (3, 1364, 3), same, 1, "slabs"),
    ("f4", (3, 1365, 3), same, 1, "slabs"),
    ("f4", (3, 2046, 3), same, 1, "slabs"),
    ("f4", (3, 2047, 3), same, 1, "columns"),
    # Columns are read flat up to 512 bytes a row, unless that leaves threads idle.
    ("u1", (300, 127), same, 0, "columns"),
    ("u1", (300, 129), same, 0, "columns"),
    ("f4", (99, 128), same, 0, "columns"),
    ("f4", (99, 129), same, 0, "columns"),
    # Short columns have one row to a tile.
    ("f2", (2, 9001), same, 0, "columns"),
    # Columns may be 16 bytes apart.
    ("f4", (70, 1000), lambda a: a[:, ::4], 0, "columns"),
    ("f4", (70, 1000), lambda a: a[:, ::5], 0, "strided"),
    # Gaps between short rows are copied, skipped by rows of 64 bytes, or left to the general path.
    ("f4", (300, 31), lambda a: a[:, :16], 1, "slabs"),
    ("f4", (300, 33), lambda a: a[:, :16], 1, "rows"),
    ("f4", (300, 33), lambda a: a[:, :15], 1, "slabs"),
    ("f4", (300, 200), lambda a: a[:, :15], 1, "strided"),
    # So are the runs of a crop.
    ("f4", (300, 20), lambda a: a[:, :16], None, "rows"),
    ("f4", (300, 20), lambda a: a[:, :15], None, "strided"),
    # A place in a segment has 16 bits.
    ("u1", (2, 2**16), same, 1, "rows"),
    ("u1", (2, 2**16 + 1), same, 1, "rows"),
]


@pytest.mark.parametrize(("dtype", "shape", "view", "axis", "kernel"), EDGES)
@pytest.mark.parametrize("misaligned", [False, True])
@pytest.mark.sanitize
def test_both_sides_of_each_edge(plans, dtype, shape, view, axis, kernel, misaligned):
    host = view(tied(dtype, shape))
    check_extremes(on_device(host, misaligned * host.itemsize), host, axis=axis)
    assert kernels_in(plans[0]).split()[0] == kernel


def broadcast(a):
    return np.broadcast_to(a, (2, a.shape[0], 5, a.shape[2]))


# With small tiles. The last extent counts bytes.
REGIMES = {
    "rows": ((37, 1048), same, 1, "rows"),
    "long rows": ((2, 40_008), same, 1, "rows"),
    "reversed rows": ((37, 1048), lambda a: a[:, ::-1], 1, "rows"),
    "transposed": ((37, 1048), np.transpose, None, "rows"),
    "cropped and flipped": ((37, 1048), lambda a: a[:0:-1, -2:0:-1], None, "rows"),
    "outer and last": ((7, 5, 1048), same, (0, 2), "rows"),
    "short rows": ((999, 24), same, 1, "slabs"),
    "short reversed rows": ((999, 24), lambda a: a[::-1, ::-1], 1, "slabs"),
    "short middle": ((99, 5, 24), same, 1, "slabs"),
    "cropped stacks": ((5, 99, 24), lambda a: a[:, 1:-1], 2, "slabs"),
    "sliding windows": ((4000,), lambda a: sliding_window_view(a, 5), 1, "slabs"),
    "tall": ((2001, 24), same, 0, "columns"),
    "tall stacks": ((3, 701, 24), same, 1, "columns"),
    "wide": ((67, 1048), same, 0, "columns"),
    "wide and aligned": ((67, 1024), same, 0, "columns"),
    "flipped columns": ((67, 1048), np.flip, 0, "columns"),
    "two outer axes": ((9, 3, 7, 520), lambda a: a.transpose(2, 1, 0, 3), (0, 2), "columns"),
    "stepped": ((37, 1048), lambda a: a[:, ::-2], None, "strided"),
    "stepped rows": ((7, 8008), lambda a: a[:, ::2], 1, "strided"),
    "channels first": ((999, 24), np.transpose, None, "strided"),
    "broadcast": ((3, 1, 1048), broadcast, (1, 2, 3), "rows"),
}
every_regime = pytest.mark.parametrize("regime", REGIMES)


def regime_case(regime, dtype, fill=tied):
    (*outer, last), view, axis, kernel = REGIMES[regime]
    return view(fill(dtype, (*outer, last // dtype.itemsize))), axis, kernel


@over(WIDTHS)
@every_regime
@pytest.mark.sanitize
def test_ties_and_nans_in_every_regime(small_tiles, plans, dtype, regime):
    host, axis, kernel = regime_case(regime, dtype)
    check_extremes(on_device(host), host, axis=axis)
    assert kernels_in(plans[0]).split()[0] == kernel


@every_regime
@pytest.mark.parametrize(
    ("dtype", "values"),
    [("u1", [255]), ("u1", [0]), ("f4", [np.inf]), ("f4", [-0.0, 0.0]), ("f4", [np.nan, -np.nan])],
    ids=str,
)
def test_nothing_but_ties_in_every_regime(small_tiles, regime, dtype, values):
    """The greatest key is also what a search starts from."""

    def fill(dtype, shape):
        return np.random.default_rng(0).choice(np.array(values, dtype), shape)

    host, axis, _ = regime_case(regime, np.dtype(dtype), fill)
    for ignore_nan in (False, True):
        check_extremes(on_device(host), host, ignore_nan, axis)


@every_regime
@pytest.mark.parametrize("where", [0, -1])
def test_the_first_and_the_last_element_can_win(small_tiles, regime, where):
    def fill(dtype, shape):
        host = np.full(shape, 5, dtype)
        host[..., where], host.flat[where], host.flat[~where] = 3, 1, 9
        return host

    host, axis, _ = regime_case(regime, np.dtype("u1"), fill)
    check_extremes(on_device(host, 5), host, axis=axis)


@over(["u1", "f4"])
@every_regime
@pytest.mark.sanitize
def test_64_bit_counts_and_wide_steps(small_tiles, retune_reduce, dtype, regime):
    retune_reduce(count_limit=0, short_position_limit=1024 if "rows" in REGIMES[regime][3] else 1)
    host, axis, _ = regime_case(regime, dtype)
    check_extremes(on_device(host), host, axis=axis)


@over([*WIDTHS, "c16"])
@pytest.mark.parametrize("regime", ["long rows", "transposed", "tall", "wide", "stepped"])
@pytest.mark.parametrize("finisher", ["split", "combine"])
@pytest.mark.sanitize
def test_split_outputs(small_tiles, retune_reduce, plans, dtype, regime, finisher):
    limit = 10**6 if finisher == "split" else 0
    retune_reduce(last_block_parts=limit, last_block_input_bytes=limit)
    retune_reduce(threads_per_sm=512, saturating_threads_per_sm=512)
    retune_reduce(column_threads_per_sm=(512,) * 3)
    host, axis, _ = regime_case(regime, dtype)
    check_extremes(on_device(host), host, axis=axis)
    assert kernels_in(plans[0]).split()[1:] == [finisher]


@over(["f4", "c16"])
@pytest.mark.parametrize("axis", [0, 1, None])
@pytest.mark.sanitize
def test_a_field_of_packed_records(small_tiles, dtype, axis):
    records = np.zeros((37, 99), [("flag", "u1"), ("value", dtype)])
    records["value"] = tied(dtype, records.shape)
    check_extremes(on_device(records["value"], 1), records["value"], axis=axis)


def test_twelve_axes_that_do_not_merge():
    host = tied("f4", (2,) * 12).transpose(np.random.default_rng(0).permutation(12))
    check_extremes(on_device(host), host, axis=tuple(range(0, 12, 2)))


def test_a_broadcast_axis_is_not_walked():
    array = cupy.broadcast_to(cupy.asarray(np.array([[5], [1], [1]], "i1")), (3, 2**40))
    assert int(cupyprims.argmin(array)) == 2**40
    assert_same(cupyprims.argmax(array, 1), np.zeros(3, np.int64))
