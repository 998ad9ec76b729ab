"""Picks the backend, and lets tests shrink the tuning and change the CUDA sources."""

import math
import os

import pytest
from hypothesis import HealthCheck, settings

from tests import emulator

EMULATED = emulator.install_unless_gpu()
os.environ["CUPYPRIMS_COMPILE"] = "lazy"  # a broken kernel should fail its tests, not collection

import cupy  # noqa: E402

from cupyprims._border import tuning as border_tuning  # noqa: E402
from cupyprims._core import launcher, runtime, specs  # noqa: E402
from cupyprims._core.launcher import forget_plans  # noqa: E402
from cupyprims._reduce import tuning as reduce_tuning  # noqa: E402
from cupyprims._rows import tuning as rows_tuning  # noqa: E402
from cupyprims._select import tuning as select_tuning  # noqa: E402
from cupyprims._sort import tuning as sort_tuning  # noqa: E402
from tests import other_cards  # noqa: E402

collect_ignore = ["releases"]  # `make test-cupy` runs that, on the real CuPy

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    help_text = "give each array its own GPU allocation, so that memcheck knows its exact bounds"
    parser.addoption("--no-pool", action="store_true", help=help_text)
    help_text = "plan within a T4's limits, and compile to PTX for compute_75"
    parser.addoption("--as-t4", action="store_true", help=help_text)
    help_text = "run the library's kernels as cubins from NVRTC 12, whichever NVRTC CuPy has"
    parser.addoption("--nvrtc-12", action="store_true", help=help_text)


def pytest_configure(config):
    if config.getoption("--no-pool") and not EMULATED:
        cupy.cuda.set_allocator(None)
    for option, apply in (
        ("--as-t4", other_cards.be_a_t4),
        ("--nvrtc-12", other_cards.use_nvrtc_12),
    ):
        if config.getoption(option):
            if EMULATED:
                raise pytest.UsageError(f"{option} needs a GPU")
            apply()


def pytest_report_header():
    if EMULATED:
        return "cupyprims backend: CPU emulator, no GPU"
    return f"cupyprims backend: GPU {runtime.describe_device()['Device']}, CuPy {cupy.__version__}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` runs the first case of each test that is not slow."""
    seen = set()
    for item in items:
        if item.function not in seen and not item.get_closest_marker("slow"):
            item.add_marker("quick")
        seen.add(item.function)


def pytest_runtest_setup(item):
    if EMULATED and (marker := item.get_closest_marker("gpu")):
        pytest.skip(f"needs a GPU: {marker.args[0]}")
    if not EMULATED and (marker := item.get_closest_marker("emulator")):
        pytest.skip(f"needs the emulator: {marker.args[0]}")


@pytest.fixture(autouse=True)
def _fresh_state():
    """Each test gets the same schedule, whichever ran before it, and leaves no plan behind."""
    if EMULATED:
        vars(cupy.emulated).update(vars(type(cupy.emulated)()))
        launcher._kept_scratch.cache_clear()  # a planted fault may have left a count there
    yield
    forget_plans()


def retuner(monkeypatch, *modules):
    def retune(**changes):
        for name, value in changes.items():
            (module,) = (module for module in modules if hasattr(module, name.upper()))
            monkeypatch.setattr(module, name.upper(), value)
        forget_plans()

    return retune


@pytest.fixture
def retune_sort(monkeypatch):
    return retuner(monkeypatch, sort_tuning, rows_tuning)


@pytest.fixture
def retune_buckets(retune_sort):
    def retune(**changes):
        tuned = sort_tuning.BUCKETS.items()
        retune_sort(buckets={key: x._replace(**changes) for key, x in tuned})

    return retune


@pytest.fixture
def retune_select(monkeypatch):
    return retuner(monkeypatch, select_tuning)


@pytest.fixture
def retune_reduce(monkeypatch):
    return retuner(monkeypatch, reduce_tuning)


@pytest.fixture
def retune_border(monkeypatch):
    return retuner(monkeypatch, border_tuning)


@pytest.fixture(params=["packs", "elements"])
def border_regime(request, retune_border):
    """Runs a test with packs wherever they can serve, and again with strands of a few elements."""
    retune_border(
        most_mixed_share=math.inf if request.param == "packs" else 0,
        pack_threads=64,
        least_stranded_size=0,
        strand_threads=32,
        strand_items=dict.fromkeys((1, 2, 4, 8, 16), 3),
        adjacent_blocks=1,
        enough_strand_lengths=2,
    )
    return request.param


@pytest.fixture
def small_tiles(retune_sort, retune_reduce):
    """A few thousand elements fill a grid: searches take tiles of 2 KB, and sorts take networks up
    to 16 keys, a block up to 256, and tiles of 512 beyond.
    """
    tiles = dict.fromkeys(range(1, 7), sort_tuning.TileShape(256, 2, 2))
    retune_sort(
        networks=dict.fromkeys(sort_tuning.NETWORKS, (4, 16)),
        few_rows_per_sm=0,
        network_threads=128,
        least_network_registers=4,
        block_items=dict.fromkeys(range(1, 6), 2),
        most_block_threads=128,
        copy_threads=64,
        copy_bytes_per_thread=16,
        long_tiles=tiles,
        short_tiles=tiles,
        long_wide_origin_tile=tiles[2],
        histogram_threads=256,
        histogram_packs=1,
        least_counted_lengths={},
    )
    retune_reduce(
        threads=64,
        packs=2,
        threads_per_sm=128,
        flat_threads=64,
        flat_one_block_bytes=4096,
        packs_across_lanes=(2, 2, 4),
        packs_across_warps=4,
        least_row_threads=64,
        most_row_threads=64,
        small_row_threads=128,
        column_lanes=16,
        column_threads_per_sm=(128, 128, 128),
        least_matrix_bytes=256,
        saturating_threads_per_sm=77,
        small_input_bytes=10_000,
        most_unsplit_thread_bytes=16,
        block_cost_bytes=256,
        launch_cost_bytes=4096,
        input_bytes_per_scratch_byte=2,
        last_block_parts=48,
        last_block_input_bytes=30_000,
        short_position_limit=1024,
    )


@pytest.fixture
def small_strategies(small_tiles, retune_sort, retune_buckets):
    """Every strategy is offered for any long row. Buckets hold 448 keys, and up to 32 of them come
    from one partition, whose tiles hold about 1,000. The sample is the same every time.
    """
    retune_buckets(
        least_size=0,
        least_length=0,
        partition=sort_tuning.TileShape(256, 4, 1),
        direct_partition=sort_tuning.TileShape(64, 9, 1),
        finishes=(sort_tuning.TileShape(64, 7, 2),),
        first_cell_bits=9,
        cell_bits=8,
        most_pivots=16,
        most_direct_buckets=32,
        counters=1024,
    )
    retune_sort(
        samples_at_random=False,
        usual_samples=1 << 11,
        sizes_for_more_levels=(0, 0),
        sample_threads=128,
        row_threads=64,
    )
    retune_sort(
        least_counted_lengths={1: 0, 2: 0},
        least_presorted_length=0,
        count_threads=128,
        count_packs=1,
        fill_threads=64,
        presorted_threads=64,
        presorted_registers=4,
    )


@pytest.fixture
def always_buckets(small_strategies, retune_sort, retune_buckets):
    """However badly they suit the keys."""
    retune_sort(least_presorted_length=1 << 30, partition_cost=0, finish_cost=0)
    retune_sort(oversize_limits=(1000, 1000))
    retune_buckets(step_cost=0, repeat_cost=0)


@pytest.fixture
def without_pivots(always_buckets, retune_buckets):
    retune_buckets(most_pivots=0)


@pytest.fixture
def poor_curves(without_pivots, retune_buckets):
    retune_buckets(most_levels=2, first_cell_bits=4, cell_bits=4)


@pytest.fixture
def small_selection(small_tiles, retune_select):
    """Networks select in rows of up to 16 keys, or 256 for a small k, and a block in rows of up to
    2 KB. Longer ones are sieved in tiles of 1 KB, and settled by a block for each 500 keys.
    """
    retune_select(
        limits=dict.fromkeys((1, 2, 4, 8), select_tuning.Limits(16, 16, 17, most_picks=4)),
        network_items=4,
        top_network_registers=8,
        most_kept=4,
        least_block_length=17,
        least_partition_column_length=17,
        most_block_bytes=2048,
        block_thread_registers=1,
        most_block_threads=64,
        block_items=2,
        most_sorted=20,
        least_samples=256,
        most_samples=256,
        most_bracket_threads=128,
        bracket_items=2,
        sieve_threads=64,
        sieve_registers=4,
        settle_threads=64,
        settle_bytes=16,
        least_part_size=500,
        picks_in_launch=8,
    )


@pytest.fixture
def few_multiprocessors(monkeypatch):
    """So that a dozen columns are enough to be read side by side."""
    facts = runtime.device_facts(runtime.current_device())._replace(multiprocessors=4)
    monkeypatch.setattr(runtime, "device_facts", lambda device: facts)
    return facts


@pytest.fixture
def gigabytes():
    """`gigabytes(count)` skips the test unless the GPU has so many free."""

    def require(count):
        cupy.get_default_memory_pool().free_all_blocks()
        if cupy.cuda.runtime.memGetInfo()[0] < count * 10**9:
            pytest.skip(f"needs {count} GB of free GPU memory")

    yield require
    cupy.get_default_memory_pool().free_all_blocks()


@pytest.fixture
def mutate(monkeypatch):
    """`mutate(path, old, new, occurrence)` changes a CUDA source for the length of a test."""

    def apply(path, old, new, occurrence=0):
        read = specs.read_source
        parts = read(path).split(old)
        assert len(parts) > occurrence + 1, f"{path} no longer holds {old!r}"
        changed = old.join(parts[: occurrence + 1]) + new + old.join(parts[occurrence + 1 :])
        monkeypatch.setattr(specs, "read_source", lambda p: changed if p == path else read(p))
        monkeypatch.setattr(runtime, "_functions", {})
        forget_plans()

    return apply


@pytest.fixture
def reversed_lanes(mutate):
    """Makes any device, a real one too, serve the lanes of an atomic from last to first."""
    mirrored = "__shfl_xor_sync(~0u, {}.rank_by_atomic(__shfl_xor_sync(~0u, {}, 31)), 31)"
    for path, *parts in (
        ("sort/onesweep.cu", "counters", "digit"),
        ("sort/buckets/stable_partition.cu", "counters", "digit(i)"),
        ("block/tile_sort.cuh", "ranks_", "digit(i, shift)"),
    ):
        mutate(path, "{}.rank_by_atomic({})".format(*parts), mirrored.format(*parts))


@pytest.fixture
def forbid_launches(monkeypatch):
    def refuse(*arguments):
        pytest.fail("a kernel was launched")

    monkeypatch.setattr(runtime, "load_all", lambda device, kernels: [refuse] * len(kernels))


@pytest.fixture
def watch_plans(monkeypatch):
    """`watch_plans(*planner_names)` returns a list, which gets their plan for each new shape."""
    watchers = []

    class Watched(launcher.Templates):
        def __getitem__(self, entry):
            planner, device, request = self.planner.args

            def note_and_fill(numbers):
                for names, made in watchers:
                    if not names or planner.__name__ in names:
                        made.append(planner(runtime.device_facts(device), *request, *numbers))
                return dict.__getitem__(self, entry)(numbers)

            return note_and_fill

    monkeypatch.setattr(launcher, "Templates", Watched)
    return lambda *names: watchers.append((names, [])) or watchers[-1][1]


@pytest.fixture
def traces(monkeypatch):
    """Gets the planner of each template that the test has traced."""
    made, trace = [], launcher._plan_and_pack
    monkeypatch.setattr(launcher, "_plan_and_pack", lambda *x: made.append(x[0]) or trace(*x))
    return made


@pytest.fixture
def plans(watch_plans):
    return watch_plans("plan_search")


@pytest.fixture
def sort_plans(watch_plans):
    return watch_plans("plan_sort")


@pytest.fixture
def selections(watch_plans):
    return watch_plans("plan_selection", "plan_statistic")


@pytest.fixture
def border_plans(watch_plans):
    return watch_plans("plan_pad", "plan_index")


@pytest.fixture
def chunk_plans(watch_plans):
    return watch_plans("plan_call")


@pytest.fixture
def chosen(monkeypatch, sort_plans):
    """`chosen()` names the strategies that the device chose for long rows since the last call."""
    allocate, controls = launcher.alloc, []

    def keep_scratch(size):
        scratch = allocate(size)
        memories = (launch.arguments[0] for launch in sort_plans[-1].launches)
        for offset in {memory["control"].offset for memory in memories if "control" in memory}:
            controls.append(cupy.ndarray((), "u4", scratch + offset))
        launcher.prepare.cache_clear()  # so that the next sort is noted even if it is the same
        return scratch

    def names():
        found = [("digits", "copy", "buckets")[word.get()] for word in controls]
        controls.clear()
        return found

    monkeypatch.setattr(launcher, "alloc", keep_scratch)
    return names
