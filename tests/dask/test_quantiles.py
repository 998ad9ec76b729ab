from collections import Counter
from typing import get_args

import cupy
import numpy as np
import pytest
from dask.utils import key_split
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims
import cupyprims.dask
from cupyprims._select.ranks import Method
from cupyprims.dask import _brackets, _quantiles
from tests import samples
from tests.dask.chunks import (
    Traffic,
    chunked,
    chunkings,
    computed,
    never_computed,
    of_unknown_sizes,
    steps_of,
    uploaded_by_chunk,
)
from tests.oracle import assert_equal, assert_same
from tests.select.checks import by_slices, median_of, nanmedian_of


@pytest.fixture
def never_moved(monkeypatch):
    """Even the shortest slices take two reads."""
    monkeypatch.setattr(_quantiles, "LEAST_STRIDE", 0)


def check(name, host, chunks, *arguments, **options):
    """One GPU is the oracle here. `tests/select` compares that with NumPy."""
    (found,) = computed(getattr(cupyprims.dask, name)(chunked(host, chunks), *arguments, **options))
    assert_equal(found, getattr(cupyprims, name)(cupy.asarray(host), *arguments, **options).get())


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((900,), None), ((20, 30), None), ((200, 3), 0), ((3, 200), -1), ((9, 2, 11), (2, 0))],
    ids=str,
)
@settings(max_examples=6)
@given(data=st.data(), seed=st.integers(0, 1000))
def test_any_chunking_gives_numpys_answer(sampling, never_moved, shape, axis, data, seed):
    host = samples.tied("f4", shape, seed)
    host *= np.random.default_rng(seed).integers(1, 1 + 9 ** (seed % 3), shape)
    a = chunked(host, data.draw(chunkings(shape, 3)))
    plain, without_nans, untouched = computed(
        cupyprims.dask.median(a, axis), cupyprims.dask.nanmedian(a, axis), a
    )
    assert_equal(plain, by_slices(median_of, host, axis))
    assert_equal(without_nans, by_slices(nanmedian_of, host, axis))
    assert_same(untouched, host)


@samples.over(["f4", "bool", "i1", "u2", "f2", "bfloat16", "i8", "u8", "f8", "c8", "c16"])
@pytest.mark.sanitize
def test_hard_values(sampling, dtype):
    host, chunks = samples.hard(dtype, 2402), ((700, 0, 1, 1701),)
    check("nanmedian", host, chunks)
    check("median", host, chunks)
    if dtype.kind != "c":
        check(
            "nanquantile",
            host,
            chunks,
            [0, 0.3, 1],
            method="nearest" if dtype.kind == "b" else "linear",
        )


@pytest.mark.parametrize("method", get_args(Method))
def test_each_method_with_another_count_in_each_column(method):
    host = np.random.default_rng(0).standard_normal((1800, 4), "f4")
    host[::3, 1], host[:1799, 2], host[:, 3] = np.nan, np.nan, np.nan
    check("nanpercentile", host, (900, 4), 100 / 3, 0, method=method)
    check("nanquantile", host, (900, 4), np.linspace(0, 1, 6), 0, method=method)


@pytest.mark.parametrize("q", [0.25, 1, [], [[0.1, 0.9]], np.float32(0.7), np.linspace(0, 1, 300)])
@pytest.mark.parametrize("dtype", ["f4", "i1"])
def test_forms_of_q(never_moved, q, dtype):
    host = np.random.default_rng(0).integers(-99, 99, (2, 500)).astype(dtype)
    check("quantile", host, (1, 200), q, 1, keepdims=True)


def test_q_is_read_at_the_call():
    q = cupy.asarray([0.0, 100.0])
    found = cupyprims.dask.percentile(chunked(np.arange(9.0), 4), q)
    q[...] = 50
    assert found.compute().tolist() == [0, 8]


@pytest.mark.sanitize
def test_chunks_of_nothing_but_nans(sampling, never_moved):
    host = np.arange(1800, dtype="f4").reshape(600, 3)
    host[200:400], host[:, 1] = np.nan, np.nan
    for name in ("quantile", "nanquantile"):
        check(name, host, (200, 3), [0, 0.5, 1], 0)
    check("nanmedian", host * np.nan, 200)


@pytest.mark.parametrize("view", [np.s_[::-1, ::2], np.s_[1:, 1:]], ids=["steps", "crop"])
@pytest.mark.parametrize("axis", [None, 0])
def test_chunks_that_are_views(sampling, never_moved, view, axis):
    host = np.random.default_rng(0).standard_normal((6, 400), "f4")
    (found,) = computed(cupyprims.dask.median(chunked(host, (6, 150)).T[view], axis))
    assert_same(found, np.median(host.T[view], axis))


@pytest.mark.parametrize(
    ("shape", "axis"), [((), None), ((0, 5), 1), ((0, 5), 0), ((0, 5), None), ((6, 7), ())], ids=str
)
def test_nothing_to_reduce_or_to_keep(shape, axis):
    host = np.ones(shape, "f4")
    check("median", host, 3, axis)
    check("nanquantile", host, 3, [0.5], axis)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_chunks_of_unknown_sizes(sampling, axis):
    host = np.random.default_rng(0).standard_normal((50, 9), "f4")
    a = of_unknown_sizes(chunked(host, ((20, 0, 30), (0, 4, 5))))
    found = cupyprims.dask.quantile(a, [0.1, 0.5], axis).compute()
    assert_same(found, np.quantile(host, [0.1, 0.5], axis))


def test_after_a_mask():
    a = chunked(np.arange(100, dtype="f4"), 30)
    assert float(cupyprims.dask.median(a[a < 50]).compute()) == 24.5
    assert np.isnan(float(cupyprims.dask.median(a[a < 0]).compute()))
    with pytest.raises(ValueError, match="empty along a reduced axis"):
        cupyprims.dask.quantile(a[a < 0], 0.5).compute()


@pytest.mark.parametrize("chunks", [9, 4], ids=["one chunk", "several"])
def test_integers_cannot_hold_the_quantile_of_a_mask_that_leaves_nothing(chunks):
    a = chunked(np.arange(9, dtype="i4"), chunks)
    with pytest.raises(ValueError, match="empty along a reduced axis"):
        cupyprims.dask.nanquantile(a[a < 0], 0.5, method="lower").compute()


def test_an_array_before_and_after_its_sizes_are_found():
    a = chunked(np.arange(100, dtype="f4"), 30)
    masked = a[a < 50]
    before = cupyprims.dask.median(masked)
    after = cupyprims.dask.median(masked.compute_chunk_sizes())
    assert before.name != after.name
    assert [float(x) for x in computed(before, after)] == [24.5, 24.5]


CHUNKS, LENGTH = 3, 50_000
POSITIONS = np.arange(CHUNKS * LENGTH)
KEYS = {
    "random": np.random.default_rng(0).permutation(POSITIONS),
    "equal": POSITIONS * 0,
    "halves": POSITIONS % 2,
    "sorted": POSITIONS,
    "sawtooth": POSITIONS % 4,
}


@pytest.mark.parametrize("name", KEYS)
@pytest.mark.parametrize("q", [0.5, np.linspace(0, 1, 17)], ids=["sieved", "sorted"])
def test_no_candidates_pile_up(name, q):
    host = KEYS[name].astype("f4")
    with Traffic() as traffic:
        (found,) = computed(cupyprims.dask.quantile(uploaded_by_chunk(host, LENGTH), q))
    assert_same(found, np.quantile(host, q))
    assert traffic.most_in_a_task <= 1.01 * LENGTH * host.itemsize


@pytest.mark.parametrize(
    ("shape", "chunks", "axis"),
    [
        ((16 << 28,), 1 << 28, None),
        ((1000 << 28,), 1 << 28, None),
        ((1 << 30, 20), (1 << 23, -1), 0),
        ((1 << 18, 1 << 18), 1 << 14, 1),
    ],
    ids=str,
)
def test_two_tasks_read_each_chunk_and_none_moves_it(shape, chunks, axis):
    a = never_computed(shape, chunks)
    graph = dict(cupyprims.dask.percentile(a, [25, 50, 75], axis).dask)
    ours = [task for key, task in graph.items() if key_split(key).startswith("percentile")]
    reads = Counter(key for task in ours for key in task.dependencies if key[0] == a.name)
    assert list(reads.values()) == [2] * a.npartitions
    assert len(graph) - len(a.dask) < 3 * a.npartitions


def test_many_slices_are_taken_a_group_at_a_time(monkeypatch):
    monkeypatch.setattr(_quantiles, "LEAST_STRIDE", 2)
    host = np.random.default_rng(0).standard_normal((12 * 40, 12), "f4")
    found = cupyprims.dask.median(uploaded_by_chunk(host, (40, 12)), 0)
    assert found.npartitions > 1
    assert "median-sieve" in steps_of(found)
    with Traffic() as traffic:
        assert_same(*computed(found), np.median(host, 0))
    assert traffic.most_in_a_task <= 1.01 * host[:40].nbytes


def test_a_stack_of_frames_moves_whole_slices():
    host = np.random.default_rng(0).standard_normal((9, 12, 12), "f4")
    found = cupyprims.dask.median(uploaded_by_chunk(host, (1, 12, 12)), 0)
    assert "median-sieve" not in steps_of(found)
    with Traffic() as traffic:
        assert_same(*computed(found), np.median(host, 0))
    assert traffic.most_in_a_task <= 2 * host[0].nbytes


def test_a_sample_that_misleads_never_gives_a_wrong_answer(sampling, monkeypatch):
    sample = _brackets.Search.sample
    monkeypatch.setattr(
        _brackets.Search, "sample", lambda self, x, *rest: sample(self, x + 5000, *rest)
    )
    with pytest.raises(RuntimeError, match="same elements each time"):
        cupyprims.dask.median(chunked(np.arange(6000, dtype="f4"), 3000)).compute()
