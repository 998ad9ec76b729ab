"""Each function against a NumPy loop, in tiles so small that short inputs reach every regime."""

import functools
from typing import get_args

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.distributions import draw
from cupyprims import segmented
from cupyprims._select.ranks import Method
from tests import samples
from tests.oracle import assert_same
from tests.samples import DTYPES, FLOATS, both_directions, over
from tests.segmented import checks
from tests.segmented.checks import offsets_of

pytestmark = pytest.mark.usefixtures("small_selection")

F4 = np.dtype("f4")
# Around the limits of the teams of lanes, of the blocks, and of a part.
EDGES = [
    0,
    1,
    2,
    3,
    4,
    5,
    8,
    9,
    16,
    17,
    0,
    0,
    63,
    64,
    65,
    128,
    129,
    256,
    257,
    512,
    513,
    1025,
    1,
    700,
]
MIXES = {
    "no segments": [],
    "only empty ones": [0] * 700,
    "one": [3000],
    "ones": [1] * 600,
    "mostly empty": [0] * 300 + [5] + [0] * 600 + [600, 0, 0, 2] + [0] * 70,
    "one holds half": [3, 7] * 150 + [3000] + [7, 3] * 150,
    "many of each": [6, 12, 40, 100, 300, 600] * 11,
    "a tile each": [251] * 5 + [252] * 5,
}


def ragged(dtype, lengths, values=samples.hard, first=3, after=2):
    offsets = offsets_of(lengths, first)
    return values(dtype, int(offsets[-1]) + after), offsets


def run_each_kernel():
    """For the tests that list the kernel files, or remove a barrier."""
    host, offsets = ragged(
        F4, [2, 3] * 40 + [6, 12] * 9 + [40, 600] * 8 + [70, 260] * 52, samples.tied
    )
    host[::3] = draw(np, F4, host[::3].size, "plain")
    checks.check_everything(host, offsets)
    checks.check_top(host, offsets, 30)
    checks.check_quantiles(host[:99], [0, 9, 99], np.linspace(0, 1, 5))
    checks.check_extremes(*ragged(F4, [17_000]))


@pytest.mark.sanitize
def test_each_kernel():
    run_each_kernel()


@over(DTYPES)
def test_extremes(dtype):
    for values in (samples.hard, samples.tied):
        checks.check_extremes(*ragged(dtype, EDGES, values))


@over(FLOATS)
def test_extremes_that_skip_nans(dtype):
    host, offsets = ragged(dtype, EDGES)
    host[offsets[-2] :] = np.nan
    checks.check_extremes(host, offsets, ignore_nan=True)


@over(("u1", "i2", "f4", "i8"))
def test_extremes_where_every_key_is_the_greatest(dtype):
    for limit in (
        (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    ):
        checks.check_extremes(*ragged(dtype, EDGES, lambda _, n, x=limit: np.full(n, x, dtype)))


@over(("u1", "f4"))
def test_extremes_across_more_tiles_than_a_block_has_threads(dtype):
    checks.check_extremes(*ragged(dtype, [5, 70_000, 0, 9, 80_000], samples.tied))


def test_the_functions_for_one_result():
    host, offsets = ragged(F4, EDGES, samples.tied)
    arguments, expected = checks.uploaded(host, offsets), checks.extremes(host, offsets)
    for name, answer in zip(("min", "argmin", "max", "argmax"), expected, strict=True):
        assert_same(getattr(segmented, name)(*arguments), answer)
    for result, answer in zip(segmented.minmax(*arguments), expected[::2], strict=True):
        assert_same(result, answer)


@pytest.mark.sanitize
@over(("f4", "u1", "i8"))
def test_everything_at_the_edges_of_the_regimes(dtype):
    checks.check_everything(*ragged(dtype, EDGES))


@over(DTYPES)
def test_sorts(dtype):
    for descending in (False, True):
        checks.check_sorts(*ragged(dtype, EDGES), descending)


@both_directions
def test_argsort_and_the_stable_sort(descending):
    host, offsets = ragged(F4, EDGES)
    arguments, (within, overall) = (
        checks.uploaded(host, offsets),
        checks.orders(host, offsets, descending),
    )
    assert_same(segmented.sort(*arguments, stable=True, descending=descending), host[overall])
    for dtype in ("i8", "i2"):
        assert_same(
            segmented.argsort(*arguments, descending=descending, index_dtype=dtype),
            within.astype(dtype),
        )


@pytest.mark.parametrize("values", ["f4", "u1", "i8", "c16", "V3"])
def test_sort_by_key(values):
    host, offsets = ragged(np.dtype("i4"), EDGES, samples.tied)
    values = samples.random_bits(np.dtype("u1"), host.size * np.dtype(values).itemsize).view(values)
    checks.check_sort_by_key(host, values, offsets, descending=True)


def test_a_bit_range():
    host, offsets = ragged(np.dtype("u4"), EDGES, samples.random_bits)
    found = segmented.sort(*checks.uploaded(host, offsets), begin_bit=5, end_bit=14)
    assert_same(found, host[checks.orders(host >> 5 & 511, offsets)[1]])


@pytest.mark.emulator("only it serves lanes out of order")
def test_a_repair_gathers_within_its_segment():
    cupy.emulated.shuffles_lanes = True
    host, offsets = ragged(np.dtype("u2"), [100, 600, 300, 530], samples.tied, after=0)
    checks.check_sorts(host, offsets)
    checks.check_sort_by_key(host, np.arange(host.size).astype("c16"), offsets)


def test_wide_offsets_and_positions(retune_sort, retune_select):
    retune_sort(narrow_offset_limit=0, narrow_index_limit=0, narrow_count_limit=0)
    retune_select(narrow_position_limit=0)
    checks.check_everything(*ragged(F4, EDGES))


@over(DTYPES)
def test_top_k(dtype):
    checks.check_top(*ragged(dtype, EDGES), 5, "smallest")
    checks.check_top(*ragged(dtype, EDGES, samples.tied), 20)


@pytest.mark.parametrize("k", [0, 1, 21, 5000])
def test_any_k(k):
    checks.check_top(*ragged(F4, EDGES), k)


@over(DTYPES)
def test_medians(dtype):
    checks.check_medians(*ragged(dtype, EDGES, samples.tied))
    checks.check_medians(*ragged(dtype, EDGES), ignore_nan=True)


@pytest.mark.parametrize("method", get_args(Method))
@over(("f4", "f8", "i2"))
def test_the_methods_of_quantiles(dtype, method):
    arguments = ragged(dtype, [*range(23), 100, 600], lambda _, n: draw(np, dtype, n, "plain"))
    for q in (0.5, [0, 0.1, 1 / 3, 1], np.linspace(0, 1, 21).reshape(3, 7)):
        checks.check_quantiles(*arguments, q, method)


@over(FLOATS)
def test_quantiles_that_skip_nans(dtype):
    host, offsets = ragged(dtype, EDGES, samples.tied)
    host[::3] = host[offsets[-2] :] = np.nan
    for q in (0.75, np.linspace(0, 1, 6)):
        checks.check_quantiles(host, offsets, q, ignore_nan=True)


def test_whole_numbers_as_q():
    checks.check_quantiles(*ragged(np.dtype("i2"), EDGES), [0, 1])


def test_a_sample_that_misleads():
    host = np.tile(draw(np, F4, 3000, "fooling_bracket"), 2)
    checks.check_medians(host, [0, 3000, 6000])
    checks.check_top(-host, [0, 3000, 6000], 4)


@pytest.mark.parametrize("mix", MIXES)
def test_mixes_of_lengths(mix):
    for outside in (0, 600):
        checks.check_everything(
            *ragged(F4, MIXES[mix], samples.tied if outside else samples.hard, outside, outside)
        )


def test_only_the_lists_that_have_segments_are_launched(watch_plans):
    plans, (host, offsets) = watch_plans(), ragged(F4, [3, 9, 100] * 10)
    segmented.sort(*checks.uploaded(host, offsets))
    assert [x.name for plan in plans for x in plan.launches] == [
        "survey",
        "short_segments",
        "block_rows",
    ]


def test_without_validation(monkeypatch):
    for name in segmented.__all__:
        monkeypatch.setattr(
            segmented, name, functools.partial(getattr(segmented, name), validate=False)
        )
    for lengths in (EDGES, [3, 9], [], [0] * 9):
        checks.check_everything(*ragged(F4, lengths))


def test_long_segments_leave_the_indices_of_others_alone():
    """The passes over wide keys carry 32-bit indices, in a buffer that may be the results."""
    host, offsets = ragged(np.dtype("i8"), [9] * 70 + [900], samples.random_bits)
    checks.check_sorts(host, offsets)
    checks.check_sort_by_key(host.astype("i4"), host.astype("c16"), offsets)


@given(
    lengths=st.lists(st.integers(0, 6) | st.integers(0, 70) | st.integers(0, 1100), max_size=12),
    first=st.integers(0, 5),
    data=st.data(),
)
@over(("f4", "u1"))
def test_any_lengths(dtype, lengths, first, data):
    offsets = offsets_of(lengths, first)
    size = int(offsets[-1]) + 1
    checks.check_everything(data.draw(samples.arrays(dtype, size, size)), offsets)
