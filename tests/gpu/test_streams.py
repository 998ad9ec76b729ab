"""Threads, streams, graphs and allocators."""

import threading
from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest

import cupyprims
from benchmarks.distributions import draw
from tests import samples
from tests.oracle import assert_same, extreme_indices, stable_order

pytestmark = pytest.mark.gpu("the emulator has no streams, graphs or memory pools")
FLOAT32 = np.dtype("f4")
COLUMN_LENGTHS = (10, 1000, 100_000)  # one for each way to sort


def numbers(seed, length=300_000):
    return np.random.default_rng(seed).standard_normal(length, np.float32)


PADS = [
    ("reflect", {}),
    ("constant", {"constant_values": (1, 2)}),
    ("linear_ramp", {}),
    ("median", {"stat_length": 4}),
    ("symmetric", {"reflect_type": "odd"}),
]


def borders(array):
    image = array[:300_000].reshape(100, -1)
    wrapped = cupyprims.BorderWrap(image, value=image[0], axes=0)
    return (
        *(cupyprims.pad(image, 3, mode, **keywords) for mode, keywords in PADS),
        cupyprims.pad(array, 3, constant_values=cupyprims.max(array)),
        wrapped[-1:],
        wrapped[cupy.arange(-1, 100)],
    )


def numpy_borders(host):
    image = host[:300_000].reshape(100, -1)
    return (
        *(np.pad(image, 3, mode, **keywords) for mode, keywords in PADS),
        np.pad(host, 3, constant_values=host.max()),
        *(np.vstack([image[0], image]),) * 2,
    )


def elementwise(array):
    words, vectors = array.view("u4"), array[:300_000].reshape(100, -1, 4)
    reversed_ = words.copy()
    return (
        cupyprims.bitwise_count(words),
        cupyprims.intrinsics.funnelshift_r(reversed_[::-1], 0, 5, out=reversed_),  # via a copy
        cupyprims.float4.multiply(vectors, 0.1),
        cupyprims.float4.subtract(vectors, vectors[0]),
    )


def numpy_elementwise(host):
    words, vectors = host.view("u4"), host[:300_000].reshape(100, -1, 4)
    return np.bitwise_count(words), words[::-1] >> 5, vectors * 0.1, vectors - vectors[0]


def selections(array):
    found = [cupyprims.lexsort((array, array.view("i4") > 0)), cupyprims.top_k(array, 5000).indices]
    for length in COLUMN_LENGTHS:
        rows = array[:300_000].reshape(-1, length)
        found += [
            cupyprims.top_k(rows, 2).indices,
            cupyprims.partition(rows, 5)[:, 5],
            cupyprims.nanmedian(rows, 1),
            cupyprims.quantile(rows, [0.1, 0.7], 1),
            cupyprims.quantile(rows, np.linspace(0, 1, 70), 1),
        ]
    return found


def numpy_selections(host):
    found = [np.lexsort((host, host.view("i4") > 0)), stable_order(host, descending=True)[:5000]]
    for length in COLUMN_LENGTHS:
        rows = host[:300_000].reshape(-1, length)
        found += [
            stable_order(rows, descending=True)[:, :2],
            np.sort(rows)[:, 5],
            np.median(rows, 1),
            np.quantile(rows, [0.1, 0.7], 1),
            np.quantile(rows, np.linspace(0, 1, 70), 1),
        ]
    return found


def every_family(array):
    return (
        *selections(array),
        *borders(array),
        *elementwise(array),
        cupyprims.argmin(array),
        cupyprims.minmax_with_indices(array).argmax,
        cupyprims.argmin(array[:300_000].reshape(-1, 3), 0),  # its last block combines
        cupyprims.argmax(cupy.broadcast_to(array[:300_000].reshape(-1, 100), (30, 3000, 100)), 1),
        cupyprims.sort(array, stable=True),
        cupyprims.argsort(array),
        *(cupyprims.argsort(array[:300_000].reshape(length, -1), 0) for length in COLUMN_LENGTHS),
    )


def assert_every_family(results, host):
    order = stable_order(host)
    down = host[:300_000].reshape(-1, 3).argmin(0)
    stacked = np.tile(host[:300_000].reshape(-1, 100).argmax(0), (30, 1))
    columns = (stable_order(host[:300_000].reshape(n, -1), axis=0) for n in COLUMN_LENGTHS)
    answers = (*extreme_indices(host), down, stacked, host[order], order, *columns)
    answers = (*numpy_selections(host), *numpy_borders(host), *numpy_elementwise(host), *answers)
    for result, expected in zip(results, answers, strict=True):
        assert_same(result, expected)


@pytest.mark.parametrize("shared", [True, False], ids=["one stream", "a stream each"])
def test_eight_threads(shared):
    common, start = cupy.cuda.Stream(non_blocking=True), threading.Barrier(8)

    def work(seed):
        host = numbers(seed, 300_000 + seed)
        with common if shared else cupy.cuda.Stream(non_blocking=True):
            array = cupy.asarray(host)
            start.wait(60)
            for results in [every_family(array) for _ in range(10)]:
                assert_every_family(results, host)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_a_graph_replays_on_new_data():
    stream, pool = cupy.cuda.Stream(non_blocking=True), cupy.cuda.MemoryPool()
    with stream:
        array = cupy.asarray(numbers(0))
        with cupy.cuda.using_allocator(pool.malloc):
            every_family(array)
            stream.begin_capture()
            results = every_family(array)
            graph = stream.end_capture()

        # Each needs a different number of passes, which the graph must not have frozen.
        few_digits = samples.from_bits(
            samples.random_bits(np.dtype("u4"), array.size) >> 8, FLOAT32
        )
        for host in (numbers(1), np.ones(array.size, FLOAT32), few_digits, numbers(2)):
            array.set(host)
            bystanders = [cupy.full(size, 7, np.uint8) for size in (100, 10_000, 2_500_000)]
            graph.launch()
            assert_every_family(results, host)
            assert all(bool((bystander == 7).all()) for bystander in bystanders)


def test_a_graph_chooses_its_strategy_at_each_replay(chosen):
    stream, pool = cupy.cuda.Stream(non_blocking=True), cupy.cuda.MemoryPool()
    with stream:
        array = draw(cupy, "f8", 5_000_000, "plain")
        with cupy.cuda.using_allocator(pool.malloc):
            cupyprims.sort(array)
            assert chosen() == ["buckets"]
            stream.begin_capture()
            result = cupyprims.sort(array)
            graph = stream.end_capture()
        for name in (
            "sorted",
            "fooling",
            "lognormal",
            "mostly0",
            "few",
            "stamps",
            "spikes",
            "plain",
        ):
            host = draw(np, array.dtype, array.size, name)
            array.set(host)
            graph.launch()
            assert_same(result, np.sort(host))


def test_no_call_waits_for_the_device():
    array = cupy.asarray(numbers(0))
    release = threading.Event()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        every_family(array)
        stream.launch_host_func(lambda _: release.wait(30), None)
        results = every_family(array)
        still_blocked = not stream.done
        release.set()
        assert still_blocked
        assert_every_family(results, numbers(0))


def argmin_on_its_own_stream(a):
    with cupy.cuda.Stream():  # on the default one it needs no new scratch memory
        return cupyprims.argmin(a)


@pytest.mark.parametrize(
    ("call", "room"),
    [
        (lambda a: cupyprims.sort(a, out=a), 0.5),
        (cupyprims.sort, 0.5),
        (cupyprims.sort, 1.5),
        (cupyprims.argsort, 2.5),
        (lambda a: cupyprims.sort(a.reshape(-1, 3), 0, out=a.reshape(-1, 3)), 1.5),
        (lambda a: cupyprims.sort_by_key(a, a), 2.5),
        (lambda a: cupyprims.partition(a, 5), 1.01),
        (cupyprims.median, 0.01),
        (cupyprims.unique, 1.5),
        (argmin_on_its_own_stream, 0.0005),
        (lambda a: cupyprims.pad(a, 3, "wrap"), 0.5),
        (lambda a: cupyprims.pad(a, 3, "mean"), 1.5),
        (lambda a: cupyprims.intrinsics.brev(a.view("u4")[::-1], out=a.view("u4")), 0.5),
    ],
)
def test_a_refused_allocation_leaves_the_input_whole(call, room):
    host, pool = numbers(0), cupy.cuda.MemoryPool()
    array = cupy.asarray(host)
    pool.set_limit(size=int(room * host.nbytes))
    with cupy.cuda.using_allocator(pool.malloc), pytest.raises(cupy.cuda.memory.OutOfMemoryError):
        call(array)
    assert_same(array, host)
    assert_every_family(every_family(array), host)
