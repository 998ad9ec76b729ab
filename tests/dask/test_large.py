"""16 GiB, in chunks of 1 GiB."""

import cupy
import dask
import dask.array as da
import pytest

import cupyprims.dask
from examples.cluster import noise
from tests.dask import large

pytestmark = [pytest.mark.gpu("too large to emulate"), pytest.mark.xdist_group("huge")]

CHUNKS, LENGTH = 16, 2**28


@pytest.fixture
def small_selection():
    """Here the kernels keep their real tuning."""


def test_a_sort_is_exact_and_no_task_holds_four_chunks(gigabytes):
    gigabytes(42)
    a = noise(CHUNKS, LENGTH)
    blocks = cupyprims.dask.sort(a).to_delayed()
    with large.watching_tasks() as peak:
        ordered = dask.compute(*blocks)
    assert 3 * 4 * LENGTH < peak.bytes < 4 * 4 * LENGTH
    cupy.get_default_memory_pool().free_all_blocks()
    large.assert_is_sort_of(ordered, (block.compute() for block in a.to_delayed()))


def test_an_argsorts_indices_pass_32_bits(gigabytes):
    """Bytes keep it small. Only the last chunk of the result is asked for."""
    gigabytes(30)
    zeros = da.map_blocks(
        lambda: cupy.zeros(LENGTH, "u1"), chunks=((LENGTH,) * CHUNKS,), meta=cupy.empty(0, "u1")
    )
    a = da.concatenate([zeros, da.from_array(cupy.asarray([2, 0, 1], "u1"))])
    last = cupyprims.dask.argsort(a)[-3:].compute()
    assert (last - 2**32).tolist() == [1, 2, 0]


def test_indices_pass_32_bits(gigabytes):
    gigabytes(8)
    end = da.from_array(cupy.asarray([0, -9, 9, 9], "f4"))
    a = da.concatenate([noise(CHUNKS, LENGTH), end])
    extremes, top = dask.compute(cupyprims.dask.minmax_with_indices(a), cupyprims.dask.top_k(a, 2))
    assert [int(x) for x in extremes] == [-9, 2**32 + 1, 9, 2**32 + 2]
    assert top.indices.tolist() == [2**32 + 2, 2**32 + 3]
