"""Extremes and top k."""

import cupy
import dask
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
import cupyprims.dask
from tests import oracle, samples
from tests.dask.chunks import (
    Traffic,
    chunked,
    chunkings,
    computed,
    of_unknown_sizes,
    uploaded_by_chunk,
)
from tests.oracle import assert_equal, assert_same

pytestmark = pytest.mark.usefixtures("deep_trees")

LAYOUTS = [((60,), None), ((6, 7), None), ((6, 7), 0), ((6, 7), -1), ((3, 4, 5), (2, 0))]
layouts = pytest.mark.parametrize(("shape", "axis"), LAYOUTS, ids=str)


def check_extremes(host, chunks, axis=None, ignore_nan=False):
    a, expected = chunked(host, chunks), oracle.extremes(host, ignore_nan, axis)
    found = cupyprims.dask.minmax_with_indices(a, axis, ignore_nan=ignore_nan)
    for result, answer in zip(computed(*found), expected, strict=True):
        assert_same(result, answer)


def check_top_k(host, chunks, k, axis=-1, mode="largest"):
    found = cupyprims.dask.top_k(chunked(host, chunks), k, axis=axis, mode=mode)
    host, axis = (host.ravel(), 0) if axis is None else (host, axis)
    order = oracle.stable_order(host, mode == "largest", axis).take(range(k), axis)
    values, indices = computed(*found)
    assert_same(indices, order)
    assert_same(values, oracle.taken(host, order, axis))


@layouts
@given(data=st.data(), seed=st.integers(0, 1000), ignore_nan=st.booleans())
def test_extremes_of_any_chunking(shape, axis, data, seed, ignore_nan):
    host = samples.tied("f4", shape, seed).clip(-1, 1)
    check_extremes(host, data.draw(chunkings(shape, 3)), axis, ignore_nan)


@pytest.mark.parametrize(("shape", "axis"), LAYOUTS[:4], ids=str)
@given(data=st.data(), seed=st.integers(0, 1000), mode=st.sampled_from(["largest", "smallest"]))
def test_top_k_of_any_chunking(shape, axis, data, seed, mode):
    host = samples.tied("f4", shape, seed)
    k = data.draw(st.integers(0, 4) | st.integers(0, host.size if axis is None else shape[axis]))
    check_top_k(host, data.draw(chunkings(shape, 3)), k, axis, mode)


@samples.over(["bool", "uint64", "float16", "complex64"])
def test_other_dtypes(dtype):
    host = samples.hard(dtype, 40)
    check_extremes(host, 13)
    check_top_k(host, 13, 3)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("name", [x for x in cupyprims.dask.__all__ if "min" in x or "max" in x])
def test_each_function_is_its_namesake(name, keepdims):
    host = samples.tied("f4", (6, 7), seed=3)
    host[2], host[4, 5] = np.nan, np.nan
    takes_nans = name == "minmax" or name.endswith("indices")
    for options in [{}, {"ignore_nan": True}][: 1 + takes_nans]:
        options["keepdims"] = keepdims
        found = getattr(cupyprims.dask, name)(chunked(host, (4, 2)), 1, **options)
        expected = getattr(cupyprims, name)(cupy.asarray(host), 1, **options)
        if takes_nans:
            assert type(found) is type(expected)
        found, expected = (found, expected) if takes_nans else ([found], [expected])
        for result, answer in zip(dask.compute(*found), expected, strict=True):
            assert_equal(result, answer.get())


def test_a_tie_goes_to_the_lowest_index_and_not_to_the_first_chunk():
    host = np.array([[5, 5, 0, 5], [0, 5, 5, 5]], "f4")
    assert int(cupyprims.dask.argmin(chunked(host, 2)).compute()) == 2
    check_top_k(host, 2, 1, None, "smallest")


def test_chunks_of_nothing_but_nans_are_skipped():
    host = np.array([np.nan] * 4 + [np.inf, np.inf, np.nan, np.nan], "f4")
    check_extremes(host, 2, ignore_nan=True)
    check_extremes(np.full((4, 4), np.nan, "f4"), 2, ignore_nan=True)
    check_top_k(host, 4, 3)


def test_a_chunks_indices_move_past_32_bits():
    wide = cupyprims.dask._tree.Numbering(first=5 << 32, extents=(2, 3), strides=(1 << 33, 1))
    assert wide.in_array(cupy.asarray([2, 4])).tolist() == [(5 << 32) + 2, (7 << 32) + 1]


def test_the_remedies_that_errors_name():
    a = dask.array.from_array(np.arange(9, dtype="f4"), 4).map_blocks(cupy.asarray)
    assert int(cupyprims.dask.argmax(a[a < 7].compute_chunk_sizes()).compute()) == 6


@pytest.mark.parametrize("shape", [(40,), (8, 5)], ids=str)
def test_after_a_mask_that_empties_most_chunks(shape):
    a = chunked(np.arange(40, dtype="f4").reshape(shape), 3)
    assert_same(cupyprims.dask.min(a[a > 30]).compute(), np.float32(31))
    assert_same(cupyprims.dask.nanmax(a[a < 5] + 1).compute(), np.float32(5))
    with pytest.raises(ValueError, match="empty along a reduced axis"):
        cupyprims.dask.max(a[a < 0]).compute()


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("keepdims", [False, True])
def test_values_of_chunks_of_unknown_sizes(axis, keepdims):
    host = samples.tied("f4", (6, 7))
    host[:2] = np.nan
    a = of_unknown_sizes(chunked(host, ((2, 0, 4), (0, 3, 4))))
    found = dask.compute(*cupyprims.dask.minmax(a, axis, keepdims=keepdims, ignore_nan=True))
    for result, ufunc in zip(found, (np.fmin, np.fmax), strict=True):
        assert_equal(result, ufunc.reduce(host, axis, keepdims=keepdims))


def test_a_persisted_array():
    a = chunked(np.arange(9, dtype="f4"), 4).persist()
    assert int(cupyprims.dask.argmax(a).compute()) == 8
    assert cupyprims.dask.argsort(a, descending=True).compute().tolist() == list(range(9))[::-1]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("minmax_with_indices", ()), ("min_with_indices", ()), ("top_k", (3,)), ("top_k", (50,))],
)
def test_index_dtype(name, arguments):
    host, options = samples.tied("f4", 60), dict(index_dtype="i1")
    found = getattr(cupyprims.dask, name)(chunked(host, 25), *arguments, **options)
    expected = getattr(cupyprims, name)(cupy.asarray(host), *arguments, **options)
    for result, answer in zip(computed(*found), expected, strict=True):
        assert_same(result, answer.get())


def test_a_narrow_index_dtype():
    found = cupyprims.dask.argmax(chunked(np.arange(60, dtype="f4"), 25), dtype="i1")
    assert_same(found.compute(), np.int8(59))


@pytest.mark.parametrize(
    ("shape", "axis"), [((), None), ((), 0), ((0, 5), 1), ((6, 7), ())], ids=str
)
def test_nothing_to_reduce_or_to_keep(shape, axis):
    host = samples.random_bits(np.dtype("f4"), int(np.prod(shape))).reshape(shape)
    (found,) = computed(cupyprims.dask.argmax(chunked(host, 3), axis))
    assert_same(found, cupyprims.argmax(cupy.asarray(host), axis).get())


@pytest.mark.parametrize(("shape", "k"), [((0,), 0), ((0, 5), 2), ((5, 0), 0)], ids=str)
def test_top_k_of_nothing(shape, k):
    check_top_k(np.zeros(shape, "f4"), 3, k)


@pytest.mark.parametrize(
    ("name", "arguments"), [("minmax_with_indices", ()), ("top_k", (3,))], ids=str
)
def test_results_share_one_read_of_each_chunk(name, arguments, monkeypatch):
    function, lengths = getattr(cupyprims, name), []
    a = chunked(samples.tied("f4", 180), 60)
    found = getattr(cupyprims.dask, name)(a, *arguments)

    def counted(array, *arguments, **options):
        lengths.append(array.size)
        return function(array, *arguments, **options)

    monkeypatch.setattr(cupyprims, name, counted)
    dask.compute(*found)
    assert lengths.count(60) == 3


@pytest.mark.parametrize("k", [100, 900])
def test_a_large_k_stays_spread_out(k):
    host = samples.tied("f4", 1200)
    with Traffic() as traffic:
        values, _ = computed(*cupyprims.dask.top_k(uploaded_by_chunk(host, 100), k))
    assert_same(values, host[oracle.stable_order(host, descending=True)[:k]])
    assert traffic.most_in_a_task <= 4 * 100 * (4 + 8)
