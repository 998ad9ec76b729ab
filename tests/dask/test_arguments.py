import cupy
import dask.array as da
import numpy as np
import pytest

import cupyprims.dask
from tests.dask.chunks import never_computed

pytestmark = pytest.mark.usefixtures("forbid_launches")

FUNCTIONS = [name for name in cupyprims.dask.__all__ if name.islower()]


def call(name, a, *arguments, **options):
    arguments = arguments or ([1] if name == "top_k" else [])
    return getattr(cupyprims.dask, name)(a, *arguments, **options)


def results(name, a, *arguments, **options):
    found = call(name, a, *arguments, **options)
    return found if isinstance(found, tuple) else (found,)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_bad_array_is_refused_with_its_remedy(name):
    with pytest.raises(TypeError, match=r"CuPy chunks.*numpy.ndarray.*map_blocks.cupy.asarray"):
        call(name, da.ones(10, chunks=3))
    with pytest.raises(TypeError, match=r"Dask array, not cupy.*from_array"):
        call(name, cupy.empty(10))
    a = never_computed((10,), 5)
    with pytest.raises(ValueError, match=r"unknown chunk sizes.*compute_chunk_sizes"):
        call(name, a[a < 1])
    with pytest.raises(np.exceptions.AxisError):
        call(name, a, axis=1)
    with pytest.raises(TypeError, match="axis must be an integer"):
        call(name, a, axis=0.0)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "error", "message"),
    [
        ("min", [0], {}, ValueError, "empty along a reduced axis"),
        ("argmin", [1, "i1"], {}, ValueError, "dtype must .* the length 300"),
        ("argmin", [(1, 1)], {}, ValueError, "repeated axis"),
        ("argmin", [1], {"out": None}, TypeError, "out"),
        ("top_k", [301], {}, ValueError, "k must lie from 0 to .* 300"),
        ("top_k", [1.5], {}, TypeError, "k must be an integer"),
        ("top_k", [1], {"mode": "most"}, ValueError, "mode must be one of"),
        ("sort", [], {"kind": "bubble"}, ValueError, "kind must be one of"),
        ("sort", [], {"end_bit": 4}, TypeError, "need integer keys"),
        ("argsort", [], {"index_dtype": "i1"}, ValueError, "index_dtype must .* the length 300"),
    ],
)
def test_other_arguments_are_checked_at_the_call(name, arguments, options, error, message):
    with pytest.raises(error, match=message):
        call(name, never_computed((0, 300), 100), *arguments, **options)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_call_is_lazy_and_its_keys_follow_its_arguments(name):
    a = never_computed((1 << 20, 1 << 20), 1 << 18)
    first, again, other = (results(name, a, axis=axis) for axis in (0, 0, 1))
    assert all(isinstance(x, da.Array) for x in first)
    assert [x.name for x in first] == [x.name for x in again]
    assert len({x.name for x in first + other}) == 2 * len(first)


def test_a_single_gpu_function_points_here():
    with pytest.raises(TypeError, match=r"Dask collection.*cupyprims\.dask"):
        cupyprims.sort(never_computed((10,), 5))


def test_query_planning_is_refused(monkeypatch):
    a = never_computed((10,), 5)
    monkeypatch.setattr(da, "array_expr_enabled", lambda: True)
    with pytest.raises(RuntimeError, match="query-planning off"):
        cupyprims.dask.argmin(a)
