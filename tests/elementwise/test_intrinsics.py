"""The intrinsics' values. On the emulator these test the engine; only a GPU runs the real ones."""

import inspect

import cupy
import numpy as np
import pytest

from cupyprims import bitwise_count, intrinsics
from cupyprims._elementwise import integers
from tests import samples
from tests.elementwise.formulas import BY_NAME, FORMULAS
from tests.oracle import assert_same
from tests.samples import over

every_formula = pytest.mark.parametrize("formula", FORMULAS, ids=str)
INT_MIN, INT_MAX = -(2**31), 2**31 - 1


def edges(dtype):
    """Around the limits of shifts, bytes, halves, 24 bits, words and the dtype."""
    bits = 8 * dtype.itemsize
    values = {0, 1, 2, 31, 32, 33, 0x80, 0x8000, 0x7FFFFF, 0x800000, 0x1000001, 0x807FFF80}
    values |= {2**32 - 1, 2**32, 2 ** (bits - 1) - 1, 2 ** (bits - 1)}
    patterns = {sign * value % 2**bits for value in values for sign in (1, -1)}
    return samples.from_bits(sorted(patterns), dtype)


def check(formula, *hosts):
    operands = (cupy.asarray(x) if isinstance(x, np.ndarray) else x for x in hosts)
    assert_same(formula.function(*operands), formula(*hosts))


@every_formula
def test_edge_values_crossed_with_each_other(formula):
    """Broadcast, which is the ElementwiseKernel's path, and then written out in full."""
    axes = [edges(dtype) for dtype in formula.parameters]
    grid = np.meshgrid(*axes, indexing="ij", sparse=True)
    if len(axes) == 1:
        grid = [np.broadcast_to(grid[0], (2, grid[0].size))]
    expected = formula(*grid)
    assert_same(formula.function(*map(samples.on_device, grid)), expected)
    full = (np.broadcast_to(axis, expected.shape).copy() for axis in grid)
    assert_same(formula.function(*map(cupy.asarray, full)), expected)


@every_formula
def test_random_values(formula):
    """Half of them are shifted down, to give every count of zeros and every small operand."""
    rng, hosts = np.random.default_rng(0), []
    for seed, dtype in enumerate(formula.parameters):
        shifts = rng.integers(0, 8 * dtype.itemsize, 5003) * (rng.random(5003) < 0.5)
        hosts.append(samples.random_bits(dtype, 5003, seed) >> shifts.astype(dtype))
    check(formula, *hosts)


def test_fns_from_every_base_to_every_distance():
    masks = np.array([0, 1, 2**31, 2**32 - 1, 0xAAAAAAAA, 0x1234ABCD], "u4")
    bases, distances = np.arange(34, dtype="u4"), np.arange(-34, 35, dtype="i4")
    check(BY_NAME["fns"], *(x.ravel() for x in np.meshgrid(masks, bases, distances)))


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("mul24", (0x800000, 1), np.int32(-8388608)),
        ("sad", (INT_MIN, INT_MAX, 1), np.uint32(0)),
        ("hadd", (-1, 0), np.int32(-1)),
        ("byte_perm", (0xB3A29180, 0xF7E6D5C4, 0x0246), np.uint32(0x80A2C4E6)),
        ("byte_perm", (0xB3A29180, 0xF7E6D5C4, 0x8ACE), np.uint32(0x80A2C4E6)),  # bit 3 is ignored
        ("clz", (0,), np.int32(32)),
        ("clzll", (0,), np.int32(64)),
        ("ffs", (0,), np.int32(0)),
        ("popcll", (-1,), np.int32(64)),
        ("fns", (0xAAAAAAAA, 3, -1), np.uint32(3)),
        ("fns", (0xAAAAAAAA, 2, -1), np.uint32(1)),
        ("fns", (2**32 - 1, 32, -1), np.uint32(2**32 - 1)),
        ("fns", (2**32 - 1, 31, INT_MIN), np.uint32(2**32 - 1)),
        ("dp4a", (-1, 0x01010101, 0), np.int32(-4)),
    ],
)
def test_pinned_values(name, operands, expected):
    assert_same(getattr(intrinsics, name)(*operands), expected)


def test_popc_counts_the_twos_complement_and_bitwise_count_the_magnitude():
    minus_one = cupy.asarray(-1, "i4")
    assert_same(intrinsics.popc(minus_one), np.int32(32))
    assert_same(bitwise_count(minus_one), np.uint8(1))


@pytest.mark.parametrize("name", ["clz", "popcll", "mulhi", "umul64hi", "sad"])
def test_either_sign_is_the_same_bits(name):
    formula = BY_NAME[name]
    others = (f"{'u' if t.kind == 'i' else 'i'}{t.itemsize}" for t in formula.parameters)
    check(formula, *(samples.hard(np.dtype(t), 99, seed) for seed, t in enumerate(others)))


@over(["?", "i1", "u1", "i2", "u2", "i4", "u4"])
@pytest.mark.parametrize("name", ["brev", "brevll"])
def test_a_narrower_operand_widens_by_value(name, dtype):
    host = samples.hard(dtype, 99)
    check(BY_NAME[name], host)
    check(BY_NAME[name], host[1])
    crop = host.reshape(9, 11)[:, 1:]
    assert_same(getattr(intrinsics, name)(samples.on_device(crop)), BY_NAME[name](crop))


@pytest.mark.parametrize("number", [INT_MIN, -1, True, 2**32 - 1, np.int8(-3), np.uint32(2**31)])
def test_a_number_on_either_side(number):
    host = samples.hard(np.dtype("i4"), 99)
    check(BY_NAME["sad"], number, host, 7)
    check(BY_NAME["sad"], host, 7, number)


@pytest.mark.parametrize(
    ("dtypes", "kind"),
    [
        (("u4", "u4", "i4"), "u"),
        (("i4", "i4", "u4"), "i"),
        (("u4", "i4", "u4"), "i"),
        (("i4", "u4", "u4"), "i"),
        (("u1", None, "i4"), "u"),
        ((None, None, "u4"), "u"),
        ((None, None, "i2"), "i"),
    ],
)
def test_the_factors_choose_a_dot_products_sign(dtypes, kind):
    (formula,) = (f for f in FORMULAS if f.name == "dp4a" and f.types[0] == kind)
    check(
        formula,
        *(samples.hard(np.dtype(t), 50, i) if t else 0x80FF7F01 for i, t in enumerate(dtypes)),
    )


def test_python_cuda_and_the_formulas_have_the_same_functions():
    public = {name: value for name, value in vars(intrinsics).items() if name[0] != "_"}
    assert set(public) == set(BY_NAME) == set(integers.prototypes()) - {"bitwise_count"}
    for name, function in public.items():
        parameters = inspect.signature(function).parameters
        assert tuple(parameters) == (*integers.function(name).operand_names, "out")
        assert set(function.__annotations__) == {*parameters, "return"}
