import cupy
import numpy as np
import pytest

from cupyprims import float4
from tests import samples
from tests.oracle import assert_same, assert_same_but_nans
from tests.samples import on_device

FLOAT32 = np.dtype("f4")
EDGES = np.concatenate(
    [samples.from_bits(samples.edge_bits(FLOAT32), FLOAT32), np.array([1, -1, 0.5, 2, 3, 5], "f4")]
)
every_operator = pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])


def floats(*shape, seed=0):
    return samples.hard(FLOAT32, int(np.prod(shape)), seed).reshape(shape)


def check(name, a, b):
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(a, b)
    operands = (on_device(x) if isinstance(x, np.ndarray) else x for x in (a, b))
    assert_same_but_nans(getattr(float4, name)(*operands), expected)


@every_operator
def test_edge_values_crossed_with_each_other(name):
    a, b = (x.reshape(-1, 4) for x in np.meshgrid(EDGES, EDGES))
    check(name, a, b)
    vectors = EDGES.reshape(-1, 4)
    for scalars in (EDGES[:, None, None], *EDGES):
        check(name, vectors, scalars)
        check(name, scalars, vectors)


@every_operator
@pytest.mark.parametrize("shape", [(2001, 4), (4,), (2001, 1), (), (3, 1, 4)], ids=str)
def test_random_values_with_each_kind_of_operand(name, shape):
    vectors, other = floats(2001, 4), floats(*shape, seed=1)
    check(name, vectors, other)
    check(name, other, vectors)


@every_operator
def test_results_near_the_subnormals_round_once(name):
    rng = np.random.default_rng(0)
    a, b = (rng.uniform(-2, 2, (5000, 4)).astype("f4") for _ in range(2))
    tiny = np.float32(2**-126)
    check(name, a * tiny, b * tiny if name in ("add", "subtract") else b)


def test_subnormals_are_kept_and_division_is_true():
    least = samples.from_bits([1, 2, 3, 0x7FFFFF], FLOAT32)
    doubled = samples.from_bits([2, 4, 6, 0xFFFFFE], FLOAT32)
    assert_same(float4.multiply(cupy.asarray(least), 2), doubled)
    assert_same(float4.add(cupy.asarray(least * 0), 2.0**-149), least[[0] * 4])
    fives = cupy.asarray([5] * 4, "f4")
    assert_same(float4.divide(fives, 3), np.full(4, 1.6666666, "f4"))  # 5 * (1 / 3) is 1.6666667


@pytest.mark.parametrize(
    "number", [0.1, -0.0, 2**24 + 1, True, np.float64(0.1), np.int64(3), np.float16(0.1), np.nan]
)
def test_a_number_is_rounded_to_float32_first(number):
    host = floats(9, 4)
    with np.errstate(all="ignore"):
        expected = host * np.float32(number)
    assert_same_but_nans(float4.multiply(cupy.asarray(host), number), expected)


def test_one_vector_and_none():
    check("add", floats(4), floats(1))
    assert_same(float4.add(cupy.empty((0, 3, 4), "f4"), 1), np.empty((0, 3, 4), "f4"))


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "shapes",
    [
        [(301,)] * 4,
        [(4,), (), (4,), (1,)],
        [(5, 1), (7,), (), (5, 7)],
        [()] * 4,
        [(0,), (), (), ()],
    ],
    ids=str,
)
def test_pack_moves_bits(shapes):
    hosts = [floats(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    expected = np.stack(np.broadcast_arrays(*hosts), -1)
    assert_same(float4.pack(*map(cupy.asarray, hosts)), expected)


def test_pack_takes_numbers():
    assert_same(float4.pack(1, -0.0, 0.1, 1e-45), np.array([1, -0.0, 0.1, 1e-45], "f4"))


@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 4, 4), (0, 4)], ids=str)
def test_unpack_gives_views_that_pack_again(shape):
    host = floats(*shape)
    array = cupy.asarray(host)
    x, y, z, w = float4.unpack(array)
    assert_same(y, host[..., 1])
    assert_same(float4.pack(x, y, z, w), host)
    assert float4.pack(w, x, y, z, out=array) is array
    assert_same(array, np.roll(host, 1, -1))
    assert_same(x, host[..., 3])
