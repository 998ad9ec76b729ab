"""`isin`, by a search of the sorted members and in sets."""

import cupy
import numpy as np
import pytest
from hypothesis import given

import cupyprims
from tests import samples
from tests.fixtures.tunings import use_trees_and_sets
from tests.oracle import assert_same, ordered
from tests.samples import COMPLEX, DTYPES, over
from tests.select.checks import device_copy

NAN = float("nan")
in_each_regime = pytest.mark.usefixtures("search_regime")


def check(queries, members):
    """The oracle is ``==``, with which NumPy's own `isin` compares few members."""
    with np.errstate(invalid="ignore"):  # signalling NaNs
        expected = (ordered(queries)[..., None] == ordered(members).reshape(-1)).any(-1)
    for invert in (False, True):
        found = cupyprims.isin(device_copy(queries), device_copy(members), invert=invert)
        assert_same(found, expected ^ invert)


@in_each_regime
@over(DTYPES + COMPLEX)
def test_every_dtype(dtype):
    members = samples.hard(dtype, 60)
    check(np.append(samples.hard(dtype, 200, seed=1), members), members[:30])


@in_each_regime
@given(values=samples.arrays(np.dtype("f4"), 300, min_length=2))
def test_any_array(values):
    check(values, values[::2])


@in_each_regime
@pytest.mark.sanitize
@over(["i4", "i8"])
@pytest.mark.parametrize("spacing", [1, 3, 6, 7, 1 << 20])
def test_narrow_and_wide_ranges(dtype, spacing):
    """The bitmap is staged or not, and exact or not. Members repeat."""
    values = (np.arange(-400, 400) * spacing).astype(dtype)
    check(values, np.random.default_rng(0).choice(values[250:550], 200))


@in_each_regime
@pytest.mark.parametrize(
    "names", ["i8 u8", "u8 i8", "i1 u8", "u8 i2", "i8 f8", "f4 f8", "u1 i1", "? f4", "c8 f4"]
)
def test_mixed_dtypes_compare_as_in_numpy(names):
    near = np.array([-2, -1, 0, 1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1, -(2**63)])
    queries, members = (
        np.append(near.astype(x), samples.hard(np.dtype(x), 40)) for x in names.split()
    )
    check(queries, members[1::2])


@in_each_regime
@pytest.mark.parametrize("members", [[NAN], [NAN, -0.0], [0.0, 1e-45, NAN]], ids=str)
def test_a_nan_equals_nothing_and_the_zeros_each_other(members):
    check(np.array([NAN, -NAN, 0.0, -0.0, 1e-45, 2e-45], "f4"), np.array(members, "f4"))


@pytest.mark.sanitize
@pytest.mark.parametrize("count", [9, 300])
def test_members_too_many_for_a_set_are_searched_in_a_tree(
    small_tiles, monkeypatch, watch_plans, count
):
    use_trees_and_sets(monkeypatch, least_queries_per_member=1000)
    plans, values = watch_plans(), samples.hard(np.dtype("f4"), 600)
    check(values, values[:count])
    assert "descend" in {launch.name for plan in plans for launch in plan.launches}


@in_each_regime
def test_views():
    host = samples.tied("i4", (20, 10))
    check(host.T, host[:3, ::-2])
    check(host[0, 0, ...], host[0, 0, ...])
    unaligned = samples.at_byte_offset(host, 1)
    assert_same(cupyprims.isin(unaligned, unaligned[:1], True), np.isin(host, host[0]))


@pytest.mark.parametrize("members", [2, [], [[1, 2.5]], range(2)], ids=str)
def test_members_on_the_host(members):
    assert_same(cupyprims.isin(cupy.arange(4), members), np.isin(np.arange(4), members))


@pytest.mark.usefixtures("forbid_launches")
def test_empty_inputs_and_errors():
    check(np.ones((2, 3)), np.ones(0))
    check(np.ones((0, 3)), np.ones(2))
    with pytest.raises(TypeError, match=r"cupy.asarray\(element\)"):
        cupyprims.isin([1], cupy.empty(1))
    with pytest.raises(TypeError, match="test_elements has the unsupported dtype"):
        cupyprims.isin(cupy.empty(1), {1, 2})
