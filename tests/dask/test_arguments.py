import operator
import re

import cupy
import dask.array as da
import numpy as np
import pytest

import cupyprims.dask
from cupyprims.dask import ndimage
from tests.dask.chunks import never_computed, of_unknown_sizes

pytestmark = pytest.mark.usefixtures("forbid_launches")

ALONG_AXES = [x for x in cupyprims.dask.__all__ if x.islower() and x not in ("ndimage", "unique")]
FUNCTIONS = [*ALONG_AXES, "unique", *(f"ndimage.{name}" for name in ndimage.__all__)]
#: What a function needs after the array, by the end of its name.
NEEDED = {"top_k": [1], "tile": [1], "rank_filter": [1, 3], "tile_filter": [1, 3]}
NEEDED |= {"m_filter": [3], "n_filter": [3], "1d": [3]}


def call(name, a, *arguments, **options):
    arguments = arguments or next((x for end, x in NEEDED.items() if name.endswith(end)), [])
    return operator.attrgetter(name)(cupyprims.dask)(a, *arguments, **options)


def results(name, a, *arguments, **options):
    found = call(name, a, *arguments, **options)
    return found if isinstance(found, tuple) else (found,)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_bad_array_is_refused_with_its_remedy(name):
    on_host = da.ones(10, chunks=3)
    downloaded = never_computed((10,), 5).map_blocks(cupy.asnumpy, meta=np.empty(0, "f4"))
    for a in (on_host, on_host[on_host > 0], downloaded, downloaded[downloaded > 0]):
        with pytest.raises(TypeError, match=r"CuPy chunks.*numpy.ndarray.*map_blocks.cupy.asarray"):
            call(name, a)
    with pytest.raises(TypeError, match=r"Dask array, not cupy.*from_array"):
        call(name, cupy.empty(10))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_only_positions_and_windows_need_the_chunks_sizes(name):
    a = never_computed((10,), 5)
    if re.search("arg|indices|top_k|filter|position|extrema", name):
        with pytest.raises(ValueError, match=r"unknown chunk sizes.*compute_chunk_sizes"):
            call(name, a[a < 1])
    else:
        assert all(isinstance(x._meta, cupy.ndarray) for x in results(name, a[a < 1]))


@pytest.mark.parametrize("name", ALONG_AXES)
def test_a_bad_axis_is_refused(name):
    with pytest.raises(np.exceptions.AxisError):
        call(name, never_computed((10,), 5), axis=1)
    with pytest.raises(TypeError, match="axis must be an integer"):
        call(name, never_computed((10,), 5), axis=0.0)


def test_bad_labels_are_refused():
    a, labels = never_computed((6, 4), 3), never_computed((6, 4), 2, "i4")
    for arguments, error, message in [
        ([da.ones((6, 4), dtype="i4")], TypeError, "labels must have CuPy chunks"),
        ([a], TypeError, "labels must hold integers"),
        ([labels[:5]], ValueError, "do not broadcast"),
        ([labels, [1.5]], TypeError, "index must hold integers"),
        ([labels, labels[0]], ValueError, "index must have one chunk"),
        ([of_unknown_sizes(labels)], ValueError, "not cut alike"),
    ]:
        with pytest.raises(error, match=message):
            ndimage.maximum(a, *arguments)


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
        ("quantile", [1.5, 1], {}, ValueError, "q must lie from 0 to 1"),
        ("quantile", [None, 1], {}, TypeError, "q must be a real number"),
        ("quantile", [0.5, 0], {}, ValueError, "empty along a reduced axis"),
        ("nanpercentile", [50], {"method": "best"}, ValueError, "method must be one of"),
        ("ndimage.median_filter", [0], {}, ValueError, "size must be at least 1"),
        ("ndimage.median_filter", [], {"origin": 2}, ValueError, "origin 2 lies outside"),
        ("ndimage.median_filter", [], {"mode": "edge"}, ValueError, "not supported"),
        ("ndimage.rank_filter", [9, 3], {}, ValueError, "rank 9 is out of range"),
        ("ndimage.maximum_filter", [], {"mode": "constant", "cval": 1e99}, ValueError, "cval"),
        ("ndimage.maximum_filter", [], {"output": da.ones(3)}, TypeError, "must be a dtype"),
        ("sort", [], {"kind": "bubble"}, ValueError, "kind must be one of"),
        ("sort", [], {"end_bit": 4}, TypeError, "need integer keys"),
        ("argsort", [], {"index_dtype": "i1"}, ValueError, "index_dtype must .* the length 300"),
    ],
)
def test_other_arguments_are_checked_at_the_call(name, arguments, options, error, message):
    with pytest.raises(error, match=message):
        call(name, never_computed((0, 300), 100), *arguments, **options)


@pytest.mark.parametrize("name", ALONG_AXES)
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
