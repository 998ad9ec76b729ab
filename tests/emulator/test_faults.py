"""The emulator catches faults planted in the real kernels."""

import functools

import cupy
import numpy as np
import pytest

import cupyprims
from benchmarks import distributions
from cupyprims._core import specs
from tests import oracle, samples
from tests.filter import test_kernels
from tests.fixtures.tunings import use_trees_and_sets
from tests.label import test_answers as test_regions
from tests.reduce import test_header
from tests.segmented import test_answers as test_segments
from tests.sort import test_block_radix_sort, test_buckets

pytestmark = [pytest.mark.emulator("it tests the emulator"), pytest.mark.usefixtures("small_tiles")]

BARRIERS = [
    (path.relative_to(specs.SOURCE_ROOT).as_posix(), barrier, occurrence)
    for path in sorted(specs.SOURCE_ROOT.rglob("*.cu*"))
    for barrier in (
        "__syncthreads();",
        "__syncwarp();",
        "__syncwarp(mask());",
        "__syncwarp(self_.mask());",
    )
    for occurrence in range(path.read_text().count(barrier))
]
# These order global memory, where races show only as wrong answers under a lucky schedule.
GLOBAL_BARRIERS = [
    ("common/collectives.cuh", "__syncthreads();", 0),
    ("select/settle.cu", "__syncthreads();", 1),
    ("block/histogram.cuh", "__syncthreads();", 3),
    ("sort/buckets/oversized.cuh", "__syncthreads();", 0),
]
BARRIERS_FOR_SPEED = [("unique/number_slots.cu", "__syncthreads();", 1)]


GROUP_BARRIERS_OF_BUCKETS = [("common/group.cuh", 1), ("common/group.cuh", 2)]
FILES_FOR_SEGMENTS = (
    "rows/survey.cu",
    "rows/batch.cuh",
    "reduce/segment_tiles.cu",
    "reduce/join_tiles.cu",
)
FILES_FOR_SEARCHES_AND_RANKS = (
    "search/",
    "unique/",
    "sort/lexsort/",
    "sort/tile_runs",
)
BARRIERS_BETWEEN_SEGMENTS = [
    ("sort/block_rows.cu", 1),
    ("select/select_block.cu", 1),
]


def run_every_kernel():
    cupy.emulated.shuffles_lanes = True  # reaches the repair
    array = cupy.asarray(samples.random_bits(np.dtype("u4"), 2051))[1:]
    cupyprims.minmax(array)
    cupyprims.sort(array)
    for width, axis in ((5, 1), (1025, 1), (205, 0)):  # slabs, rows and columns
        cupyprims.minmax(array.reshape(-1, width), axis)
    test_header.search(array, "unsigned", threads=64)
    for width, axis in ((5, 1), (205, 1), (2, 0)):  # short rows, a block's rows, and a copy
        matrix = array.reshape(-1, width)
        cupyprims.sort_by_key(matrix, matrix, axis)
    test_block_radix_sort.sort_tiles(array[:256], values=array[:256])
    # It has NaNs, and ranks in both ways as its keys give way to filler.
    test_block_radix_sort.sort_tiles(array[:1470].view("f4"), items=32, size=1470)
    cupyprims.pad(array.view("u1")[1:], 25, "reflect")  # a run ends with the allocation


def run_the_bucket_sort():
    cupy.emulated.shuffles_lanes = True
    for name in ("hot", "power", "mostly0"):
        oracle.check_sorts(distributions.draw(np, "f4", 9000, name).reshape(2, -1))
    for keys in (test_buckets.bunched, test_buckets.crowded):
        oracle.check_sort_and_argsort(keys(np.dtype("i8"), 10_000))
    oracle.check_sort_and_argsort(distributions.draw(np, "i8", 5000, "few100"))
    oracle.check_sort_and_argsort(distributions.draw(np, "i8", 5000, "spikes"))
    cupyprims.sort(cupy.asarray(np.maximum(distributions.draw(np, "f4", 5000, "plain"), -1)))
    cupyprims.sort(cupy.asarray(np.arange(3000, dtype="u1")))  # by counting
    cupyprims.sort(cupy.asarray(np.arange(30_000, dtype="u4") % 100 * 40_000_000))  # equal keys


def run_the_selections():
    keys = cupy.asarray(distributions.draw(np, "f4", 3000, "fooling_bracket"))
    cupyprims.median(keys)
    cupyprims.top_k(keys[:900], 5)  # a block settles it alone
    for rows in (keys.reshape(-1, 12), keys.reshape(-1, 500)):
        cupyprims.median(rows, 1)
        cupyprims.top_k(rows, 3)
    cupyprims.quantile(keys[:500], 1.0)  # a search without a round
    cupyprims.median(keys.view("u1").reshape(12, -1), 0)


def run_the_searches_and_ranks():
    keys = cupy.asarray(np.arange(3000, dtype="i4") * 7 % 500)
    cupyprims.searchsorted(cupy.arange(16), keys)
    cupyprims.unique(keys, False, True, True)
    cupyprims.rankdata(keys)
    cupyprims.rankdata(keys[:200])
    cupyprims.lexsort([keys[:200]] * 2)


@pytest.mark.parametrize(
    ("path", "barrier", "occurrence"),
    [x for x in BARRIERS if x not in GLOBAL_BARRIERS + BARRIERS_FOR_SPEED],
)
def test_a_removed_barrier(request, mutate, path, barrier, occurrence):
    mutate(path, barrier, ";", occurrence)
    run = run_every_kernel
    if path.startswith("label/"):
        request.getfixturevalue("small_regions")
        run = test_regions.run_each_kernel
    elif path.startswith(FILES_FOR_SEARCHES_AND_RANKS):
        request.getfixturevalue("small_runs")
        request.getfixturevalue("retune_sort")(first_run_length=64)
        use_trees_and_sets(request.getfixturevalue("monkeypatch"))
        run = run_the_searches_and_ranks
    elif path in FILES_FOR_SEGMENTS or (path, occurrence) in BARRIERS_BETWEEN_SEGMENTS:
        request.getfixturevalue("small_selection")
        run = test_segments.run_each_kernel
    elif (
        path.startswith(("sort/buckets/", "block/histogram.cuh"))
        or (path, occurrence) in GROUP_BARRIERS_OF_BUCKETS
    ):
        request.getfixturevalue("always_buckets")
        request.getfixturevalue("retune_buckets")(repeat_cost=1)
        run = run_the_bucket_sort
    elif path.startswith(("select/", "block/cursors")):
        request.getfixturevalue("small_selection")
        run = run_the_selections
    elif path.startswith("filter/"):
        run = functools.partial(
            test_kernels.run_each_kernel, request.getfixturevalue("use_filter_kernel")
        )
    # A thread that reads too early may run off with the garbage before the writer meets it.
    with pytest.raises(cupy.KernelFault, match=r"race in shared memory|out-of-bounds|misaligned"):
        run()


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("reduce/flat.cu", "lesser(index, length - 1)", "lesser(index, length)", "bounds"),
        ("reduce/slabs.cu", "lesser<u64>(bytes + 15, end - from)", "(bytes + 15)", "bounds"),
        ("reduce/columns.cu", "band.end - sizeof(Loaded::words)", "band.end", "bounds"),
        ("border/packs.cu", "< Count(job.runs)", "< Count(job.runs) + 16", "bounds"),
        ("block/stream.cuh", "i < leftovers", "i <= leftovers", "bounds"),
        ("sort/record_io.cuh", "output.keys)[index]", "output.keys)[index + 1]", "bounds"),
        ("sort/onesweep.cu", "staged().store(slot,", "staged().store(slot + 99,", "bounds"),
        ("block/tile.cuh", "cell.row < end_.row", "cell.row <= end_.row", "bounds"),
        ("reduce/flat.cu", " - Pack<Key>::misalignment(elements)", "", "misaligned"),
        ("sort/rank.cuh", "__syncwarp();", "if (lane_id()) __syncwarp();", "race|deadlock"),
        ("sort/lookback.cuh", "if (unbroken && state != kStale)", "if (false)", "livelock"),
    ],
)
def test_other_faults(mutate, path, old, new, message):
    mutate(path, old, new)
    with pytest.raises(cupy.KernelFault, match=message):
        run_every_kernel()
