"""A graph owns whatever its calls allocated, under any allocator."""

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims import accel
from tests import samples
from tests.gpu.test_streams import numbers
from tests.oracle import assert_same
from tests.waiting import eventually

pytestmark = pytest.mark.gpu("the emulator has no graphs or memory pools")


@pytest.fixture
def stream():
    with cupy.cuda.Stream(non_blocking=True) as stream:
        yield stream


@pytest.fixture
def pool(stream):
    """It stands for the default pool, which the program's other arrays come from too."""
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        yield pool


def captured(stream, call):
    call()
    stream.begin_capture()
    try:
        result = call()
    finally:
        graph = stream.end_capture()
    return graph, result


def under_accel(a):
    with accel.enabled():
        return cupy.sort(a.reshape(100, -1).T, None)


def in_segments(name, *more):
    """The offsets follow the data, so a replay has other lengths than the capture."""

    def call(a):
        offsets = cupyprims.sort(cupyprims.argsort(a)[:20])
        return getattr(cupyprims.segmented, name)(a, offsets, *more, validate=False)

    return call


def by_label(name):
    return lambda a: getattr(cupyprims.ndimage, name)(a, a.view("u1")[: a.size], a.view("u1")[:9])


CALLS = {
    "argmin": cupyprims.argmin,
    "one of several results": lambda a: cupyprims.minmax_with_indices(a).argmax,
    "cast": lambda a: cupyprims.max(a.reshape(100, -1), 0, cupy.empty(3000, "f8")),
    "ptp": lambda a: cupyprims.ptp(a, out=cupy.empty((), "f8")),
    "sort": cupyprims.sort,
    "flattened sort": lambda a: cupyprims.sort(a.reshape(100, -1).T, None),
    "argsort": lambda a: cupyprims.argsort(a.reshape(-1, 3), 0),
    "sort_with_indices": lambda a: cupyprims.sort_with_indices(a).indices,
    "sort_by_key": lambda a: cupyprims.sort_by_key(a, a[::-1]).values,
    "lexsort": lambda a: cupyprims.lexsort((a, a[::-1])),
    "top_k": lambda a: cupyprims.top_k(a, 5000).indices,
    "partition": lambda a: cupyprims.partition(a, 77)[77],
    "argpartition": lambda a: cupyprims.argpartition(a, 77)[77],
    "median": cupyprims.median,
    "nanmedian": cupyprims.nanmedian,
    "quantile": lambda a: cupyprims.quantile(a, np.linspace(0, 1, 70)),
    "nanquantile": lambda a: cupyprims.nanquantile(a, np.linspace(0, 1, 50_000)),
    "short lexsort": lambda a: cupyprims.lexsort(a[:9000].reshape(3, -1)),
    "searchsorted": lambda a: cupyprims.searchsorted(cupyprims.sort(a), a),
    "digitize": lambda a: cupyprims.digitize(a, [-1, 0.5, 1]),
    "isin": lambda a: cupyprims.isin(a, a[::100]),
    "rankdata": lambda a: cupyprims.rankdata(a.reshape(-1, 3), axis=0, nan_policy="omit"),
    "initial": lambda a: cupyprims.max(a, initial=-9, where=[True]),
    "offsets on the host": lambda a: cupyprims.segmented.max(a, [0, 9, 99], validate=False),
    "percentile": lambda a: cupyprims.percentile(a, 30),
    "pad": lambda a: cupyprims.pad(a, 3, "linear_ramp"),
    "pad with a cast": lambda a: cupyprims.pad(a, 3, constant_values=a.view("i2")[0]),
    "BorderWrap": lambda a: cupyprims.BorderWrap(a, value=a.view("i2")[0])[-5:],
    "median_filter": lambda a: cupyprims.ndimage.median_filter(a, footprint=[1, 1, 0] * 99),
    "maximum_filter": lambda a: cupyprims.ndimage.maximum_filter(a.reshape(500, -1), 99),
    "segmented.argmax": in_segments("argmax"),
    "segmented.argsort": in_segments("argsort"),
    "segmented.quantile": in_segments("quantile", [0.2, 0.7]),
    "ndimage.maximum": by_label("maximum"),
    "ndimage.median": by_label("median"),
    "bitwise_count": lambda a: cupyprims.bitwise_count(a.view("u4"), cupy.empty(a.size, "i4")),
    "float4": lambda a: cupyprims.float4.add(cupyprims.float4.add(a.reshape(-1, 4), 1), 2),
    "accel": under_accel,
}


@pytest.mark.parametrize("name", CALLS)
def test_a_replay_touches_no_memory_that_the_pool_hands_out(stream, pool, name):
    array = cupy.asarray(numbers(0))
    graph, result = captured(stream, lambda: CALLS[name](array))
    array.set(numbers(1))
    expected = CALLS[name](array).get()

    bystanders = []
    for size in (1 << 18, 1 << 13, 512):  # until the pool has nothing left to give
        total = pool.total_bytes()
        while pool.total_bytes() == total:
            bystanders.append(cupy.full(size, 7, np.uint8))
    graph.launch()
    assert_same(result, expected)
    assert bool((cupy.concatenate(bystanders) == 7).all())


def test_memory_goes_back_when_the_graph_is_destroyed(stream, pool):
    array = cupy.asarray(numbers(0))
    before = pool.used_bytes()
    graph, result = captured(stream, lambda: cupyprims.sort(array))
    assert not eventually(lambda: pool.used_bytes() < before + 2 * array.nbytes, seconds=0.3)
    graph.launch()
    del graph
    stream.synchronize()
    assert eventually(lambda: pool.used_bytes() == 2 * before)
    assert_same(result, np.sort(numbers(0)))
    del result
    assert pool.used_bytes() == before


def test_the_calls_of_one_graph_share_their_scratch(stream, pool):
    def chain(a):
        for _ in range(20):
            a = cupyprims.sort(a[::-1])
        return a

    array = cupy.asarray(numbers(0))
    graph, result = captured(stream, lambda: chain(array))
    assert pool.used_bytes() < 6 * array.nbytes
    graph.launch()
    assert_same(result, np.sort(numbers(0)))


def test_a_graph_keeps_a_border_wrap(stream, pool):
    wrapped = cupyprims.BorderWrap(cupy.asarray([[1, 2]]), value=(8, 9), axes=0)
    graph, result = captured(stream, lambda w=wrapped: w[-1:])
    del wrapped
    bystanders = [cupy.full(2, 7) for _ in range(8)]
    graph.launch()
    assert [x.tolist() for x in (result, bystanders[0])] == [[[8, 9], [1, 2]], [7, 7]]


def test_the_stream_ordered_allocator_keeps_its_scratch_inside_the_graph(stream):
    array, out = cupy.asarray(numbers(0)), cupy.empty(300_000, "f4")
    with cupy.cuda.using_allocator(cupy.cuda.malloc_async):
        graph, _ = captured(stream, lambda: cupyprims.sort(array, out=out))
    for seed in (1, 2):
        array.set(numbers(seed))
        graph.launch()
        assert_same(out, np.sort(numbers(seed)))


@samples.over(["i4", "f4"])
def test_an_out_that_would_need_a_check_is_refused_in_a_capture(stream, dtype):
    array, out = cupy.ones(3, dtype), cupy.empty((), "i1")
    with pytest.raises(TypeError, match="graph cannot wait"):
        captured(stream, lambda: cupyprims.max(array, out=out))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: cupyprims.segmented.max(a, a), RuntimeError, "pass validate=False"),
        (
            lambda a: cupyprims.quantile(a, 1, method="inverted_cdf", weights=a),
            RuntimeError,
            "graph cannot wait",
        ),
        (
            lambda a: cupyprims.rankdata(a.view("f8"), nan_policy="raise"),
            RuntimeError,
            "graph cannot wait",
        ),
        (lambda a: cupyprims.ndimage.extrema(a, a), RuntimeError, "graph cannot wait"),
    ],
)
def test_what_needs_the_host_is_refused_in_a_capture(stream, call, error, message):
    array = cupy.arange(3)
    with pytest.raises(error, match=message):
        captured(stream, lambda: call(array))
