import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims
import cupyprims.dask
from cupyprims.dask import _graph, _runs
from tests import oracle, samples
from tests.dask.chunks import (
    Traffic,
    chunked,
    chunkings,
    computed,
    never_computed,
    of_unknown_sizes,
    uploaded_by_chunk,
)
from tests.oracle import assert_same


def check_sorts(host, chunks, axis=-1, descending=False):
    a, options = chunked(host, chunks), {"axis": axis, "descending": descending}
    results = (
        cupyprims.dask.sort(a, **options),
        cupyprims.dask.sort(a, stable=True, **options),
        cupyprims.dask.argsort(a, **options),
    )
    if host.ndim == 1:
        assert all(result.chunks == a.chunks for result in results)
    plain, stable, indices, untouched = computed(*results, a)
    assert_same(untouched, host)
    host, axis = (host.ravel(), 0) if axis is None else (host, axis)
    order = oracle.stable_order(host, descending, axis)
    assert_same(indices, order)
    assert_same(stable, oracle.taken(host, order, axis))
    oracle.assert_sorted(plain, host, descending, axis)


@settings(max_examples=12)
@given(data=st.data(), host=samples.arrays(np.dtype("f4"), 600), descending=st.booleans())
def test_one_row_of_any_chunking(exchange, data, host, descending):
    even = st.integers(max(host.size // 8, 1), host.size)
    check_sorts(host, data.draw(even | chunkings(host.shape, 8)), descending=descending)


@pytest.mark.parametrize(
    ("shape", "axis"), [((6, 7), 0), ((2, 40), -1), ((6, 7), None), ((3, 4, 5), 1)], ids=str
)
@settings(max_examples=8)
@given(data=st.data(), seed=st.integers(0, 1000))
def test_an_axis_of_any_chunking(shape, axis, data, seed):
    check_sorts(samples.tied("f4", shape, seed), data.draw(chunkings(shape)), axis)


@pytest.mark.parametrize("shape", [(2, 60), (2, 3, 20)], ids=str)
@pytest.mark.parametrize("axis", [-1, None])
def test_rows_longer_than_a_chunk(shape, axis):
    check_sorts(samples.tied("f4", shape), 4, axis)


@samples.over(["bool", "int64", "complex64"])
def test_other_dtypes(exchange, dtype):
    check_sorts(samples.hard(dtype, 60), 12, descending=True)


def test_columns_are_dealt_again(monkeypatch):
    monkeypatch.setattr(cupyprims.dask._merge, "MOST_EXCHANGED", 2)
    check_sorts(samples.hard(np.dtype("f4"), 1100), 100)


def test_a_bit_range_keeps_ties_in_order(exchange):
    host = samples.random_bits(np.dtype("i4"), 300)
    (found,) = computed(cupyprims.dask.sort(chunked(host, 50), begin_bit=2, end_bit=4))
    assert_same(found, host[np.argsort(host & 12, stable=True)])


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0)], ids=str)
@pytest.mark.parametrize("axis", [-1, None])
def test_an_empty_array(shape, axis):
    check_sorts(np.zeros(shape, "f4"), 2, axis)


def test_a_scalar():
    a = chunked(np.float32(3), ())
    assert cupyprims.dask.argsort(a).compute().tolist() == [0]
    assert cupyprims.dask.sort(a, None).compute().tolist() == [3]


def test_a_narrow_index_dtype():
    found = cupyprims.dask.argsort(chunked(-np.arange(60, dtype="f4"), 25), index_dtype="i1")
    assert_same(found.compute(), np.arange(60, dtype="i1")[::-1])


CHUNKS, LENGTH = 9, 1500
POSITIONS = np.arange(CHUNKS * LENGTH)
KEYS = {
    "equal": POSITIONS * 0,
    "few": POSITIONS % 3,
    "reversed": -POSITIONS,
    "sawtooth": POSITIONS % (2 * LENGTH),
    "random": np.random.default_rng(0).permutation(POSITIONS),
}


@pytest.mark.parametrize("name", KEYS)
def test_no_keys_pile_up(exchange, name):
    host = KEYS[name].astype("f4")
    with Traffic() as traffic:
        (found,) = computed(cupyprims.dask.sort(uploaded_by_chunk(host, LENGTH)))
    assert_same(found, np.sort(host))
    assert traffic.most_in_a_task <= 1.6 * LENGTH * host.itemsize
    assert traffic.most_held <= 1.5 * host.nbytes


def test_sorts_take_turns_but_their_pieces_do_not(exchange, monkeypatch):
    seen = set()

    def watch(module, name):
        function = getattr(module, name)

        def watched(*args, **options):
            seen.add((name, _graph._TURN.locked()))
            return function(*args, **options)

        monkeypatch.setattr(module, name, watched)

    watch(_runs, "piece")
    result = cupyprims.dask.sort(chunked(np.arange(60, dtype="f4"), 15))
    watch(cupyprims, "sort")
    computed(result)
    assert seen == {("sort", True), ("piece", False)}


def test_turning_a_matrix_never_gathers_it():
    host = samples.tied("f4", (160, 80))
    with Traffic() as traffic:
        (found,) = computed(cupyprims.dask.sort(uploaded_by_chunk(host, (2, -1)), axis=0))
    oracle.assert_sorted(found, host, axis=0)
    assert traffic.most_in_a_task <= host.nbytes / 20


@pytest.mark.parametrize(
    ("shape", "chunks"),
    [((1000 << 28,), 1 << 28), ((1000 << 10, 1 << 18), (1 << 10, -1)), ((100_000,), 100)],
    ids=["one row", "columns", "tiny chunks"],
)
def test_a_thousand_chunks_are_no_million_tasks(shape, chunks):
    result = cupyprims.dask.sort(never_computed(shape, chunks), axis=0)
    assert len(result.dask) < 110_000
    assert np.prod(result.chunksize) <= 1 << 28


@pytest.mark.gpu("too many tasks for the emulator")
def test_a_thousand_chunks():
    a = cupy.random.default_rng(0).integers(0, 5000, 1000 * 4000, "i4")
    found = cupyprims.dask.argsort(chunked(a.get(), 4000)).compute()
    assert_same(found, np.argsort(a.get(), stable=True))


@settings(max_examples=10)
@given(data=st.data(), host=samples.arrays(np.dtype("f4"), 300), descending=st.booleans())
def test_one_row_of_unknown_sizes(data, host, descending):
    a = of_unknown_sizes(chunked(host, data.draw(chunkings(host.shape))))
    found = cupyprims.dask.sort(a, descending=descending, stable=True).compute()
    assert_same(found, host[oracle.stable_order(host, descending)])


def test_whole_rows_of_unknown_number_and_a_mask_that_leaves_nothing():
    a = chunked(host := samples.tied("i4", (9, 5)), (4, 5))
    assert_same(cupyprims.dask.sort(of_unknown_sizes(a, [0])).compute(), np.sort(host))
    assert_same(cupyprims.dask.sort(a[a > 999]).compute(), np.zeros(0, "i4"))
