"""Picks the backend, and sets each test up for it. Most fixtures are in `tests/fixtures`."""

import os

import pytest
from hypothesis import HealthCheck, settings

from tests import emulator

EMULATED = emulator.install_unless_gpu()
os.environ["CUPYPRIMS_COMPILE"] = "lazy"  # a broken kernel should fail its tests, not collection

import cupy  # noqa: E402

from cupyprims._core import launcher, runtime  # noqa: E402
from cupyprims._core.launcher import forget_plans  # noqa: E402
from tests import other_cards  # noqa: E402

pytest_plugins = [f"tests.fixtures.{name}" for name in ("mutations", "tunings", "watchers")]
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


@pytest.fixture
def gigabytes():
    """`gigabytes(count)` skips the test unless the GPU has so many free."""

    def require(count):
        cupy.get_default_memory_pool().free_all_blocks()
        if cupy.cuda.runtime.memGetInfo()[0] < count * 10**9:
            pytest.skip(f"needs {count} GB of free GPU memory")

    yield require
    cupy.get_default_memory_pool().free_all_blocks()
