"""The launcher: its checks of arguments, its compiles, and the memory that it keeps."""

import gc
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._core import launcher, runtime
from tests.oracle import assert_same


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("u64 columns_in_word, key_bits;", "u64 key_bits, columns_in_word;"),
        ("u64 columns_in_word, key_bits;", "u64 columns_in_word, key_bits, spare;"),
        ("u64 word_count, columns;", "u32 word_count, columns;"),
    ],
    ids=["swapped", "added", "narrowed"],
)
def test_a_struct_that_differs_from_the_hosts_does_not_compile(mutate, old, new):
    mutate("unique/pack_columns.cu", old, new)
    with pytest.raises(Exception, match="static assertion failed"):
        cupyprims.unique(cupy.asarray([[1, 2], [1, 2]], "u1"), axis=0)


@pytest.fixture
def compiles(monkeypatch):
    """Kernels load afresh and slowly. Each notes its name, and how many were loading with it."""
    load, loading, done = runtime._load, set(), []

    def load_slowly(device, kernel):
        loading.add(kernel)
        time.sleep(0.3)
        done.append((kernel.entry_point, len(loading)))
        function = load(device, kernel)
        loading.remove(kernel)
        return function

    monkeypatch.setattr(runtime, "_functions", {})
    monkeypatch.setattr(runtime, "_load", load_slowly)
    monkeypatch.setattr(runtime.os, "cpu_count", lambda: 8)
    return done


@pytest.mark.parametrize(
    ("call", "count"),
    [
        (cupyprims.sort, 2),
        (cupyprims.unique, 4),
        (lambda a: cupyprims.lexsort([a, a]), 4),
        (lambda a: cupyprims.quantile(a, np.linspace(0, 1, 6)), 3),
        (lambda a: cupyprims.top_k(a, 30), 5),
    ],
)
def test_all_the_kernels_of_a_call_compile_at_once(small_selection, compiles, call, count):
    call(cupy.asarray(np.arange(1000, dtype="i4")))
    assert len(compiles) == max(together for _, together in compiles) == count


def test_a_kernel_compiles_once_however_many_threads_ask(compiles):
    a, start = cupy.asarray([3, 9, 1]), threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda _: (start.wait(), int(cupyprims.argmax(a)))[1], range(4))
    assert list(found) == [1] * 4
    assert compiles == [("flat", 1)]


def test_kernels_compile_where_no_thread_can_start(small_tiles, compiles, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert_same(cupyprims.sort(cupy.asarray(np.arange(1000)[::-1].copy())), np.arange(1000))


@pytest.mark.sanitize
@pytest.mark.parametrize(("shape", "axis"), [((20_000,), None), ((3, 2000), 1), ((1500, 4), 0)])
def test_the_default_stream_needs_no_memset_for_a_split_search(small_tiles, plans, shape, axis):
    """Each launch must leave the kept counter at zero for the next."""
    for seed, stream in enumerate([cupy.cuda.Stream.null] * 3 + [cupy.cuda.Stream()] * 2):
        host = np.random.default_rng(seed).standard_normal(shape, "f4")
        with stream:
            assert_same(cupyprims.argmax(cupy.asarray(host), axis), host.argmax(axis))
    assert plans[0].scratch.ends_cleared


def test_many_quantiles_of_many_lengths_leave_little_on_the_host(monkeypatch):
    monkeypatch.setattr(runtime, "load_all", lambda _, kernels: [lambda *_: None] * len(kernels))
    a, q = cupy.asarray(np.zeros(1400, "f4")), np.linspace(0, 1, 10_000)
    tracemalloc.start()
    for length in range(1000, 1100):
        cupyprims.quantile(a[:length], q)
        cupyprims.quantile(a[:length], q[::10])
    gc.collect()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 6 << 20


def test_the_templates_are_bounded(monkeypatch, traces):
    monkeypatch.setattr(launcher, "MOST_TEMPLATES", 5)
    a = cupy.asarray(np.arange(8, dtype="u4"))
    for end_bit in range(4, 20):
        assert_same(cupyprims.sort(a, end_bit=end_bit), np.arange(8, dtype="u4"))
        assert len(launcher._templates) <= 5
    assert len(traces) == 16
