"""The engine: every alignment, view, overlap and kind of `out`."""

import re

import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cupyprims import bitwise_count, float4, intrinsics
from cupyprims._core import arrays
from tests import samples
from tests.elementwise.formulas import BY_NAME
from tests.oracle import assert_same
from tests.samples import at_byte_offset, on_device, over

UINT32, USAD = np.dtype("u4"), BY_NAME["usad"]
LENGTHS = (1, 2, 3, 4, 5, 15, 16, 17, 31, 33, 47, 48, 49, 64, 1031, 4099)


def words(*shape, seed=0):
    return samples.random_bits(UINT32, int(np.prod(shape)), seed).reshape(shape)


def numbers(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def kinds(plan):
    return re.findall(r"using (?:Target|[A-D]) = (.*);", plan.kernels[0].parameters)


def check_into(function, operands, expected, offset):
    """With `out` at a byte offset, between bytes that must stay as they are."""
    guard = np.full(offset + expected.nbytes + 32, 0xA5, np.uint8)
    memory = cupy.asarray(guard)
    out = cupy.ndarray(expected.shape, expected.dtype, memory.data + offset)
    assert function(*operands, out=out) is out
    guard[offset:-32] = expected.reshape(-1).view(np.uint8)
    assert_same(memory, guard)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "offsets",
    [(0, 0, 0, 0), (4, 4, 4, 4), (0, 4, 8, 12), (12, 8, 0, 0), (1, 2, 0, 3), (2, 0, 4, 6)],
)
def test_words_at_any_alignment(offsets):
    for length in LENGTHS:
        hosts = [words(length, seed=seed) for seed in range(3)]
        operands = map(at_byte_offset, hosts, offsets)
        check_into(intrinsics.usad, operands, USAD(*hosts), offsets[3])


@pytest.mark.sanitize
@over(["u1", "i2", "i8"])
@pytest.mark.parametrize("out_offset", [0, 5])
def test_counts_at_any_alignment(dtype, out_offset):
    for length in LENGTHS:
        host = samples.hard(dtype, length)
        for offset in range(16):
            array = at_byte_offset(host, offset)
            check_into(bitwise_count, [array], np.bitwise_count(host), out_offset)


@pytest.mark.sanitize
@pytest.mark.parametrize("offsets", [(0, 0, 0), (4, 8, 0), (0, 12, 8), (4, 4, 4), (1, 2, 3)])
@pytest.mark.parametrize("shape", [(301, 4), (4,), (301, 1), (2, 1, 4)], ids=str)
def test_vectors_at_any_alignment(offsets, shape):
    hosts = numbers(301, 4), numbers(*shape, seed=1)
    check_into(float4.divide, map(at_byte_offset, hosts, offsets), np.divide(*hosts), offsets[2])


VIEWS = {
    "whole": lambda a: a[:6, :10].copy(),
    "F order": lambda a: a[:6, :10].copy().swapaxes(0, 1).copy().swapaxes(0, 1),
    "reversed": lambda a: a[:6, :10].copy()[::-1, ::-1],
    "every other": lambda a: a[:6, ::2],
    "crop": lambda a: a[1:7, 3:13],
    "transposed crop": lambda a: a.swapaxes(0, 1)[8:2:-1, 1:11],
}
BROADCASTS = {
    "row": lambda a: a[0, :10],
    "column": lambda a: a[:6, :1],
    "one": lambda a: np.broadcast_to(a[2, 3], (6, 10, *a.shape[2:])),
}
COMPONENTS = {
    "xyzw": lambda a: a[..., :4].copy(),
    "wzyx": lambda a: a[..., :4].copy()[..., ::-1],
    "four of five": lambda a: a[..., 1:],
    "planar": lambda a: np.moveaxis(np.moveaxis(a[..., :4], -1, 0).copy(), 0, -1),
}


@pytest.mark.sanitize
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("view", VIEWS | BROADCASTS)
def test_views_of_words(view, offset):
    x, y = (VIEWS | BROADCASTS)[view](words(12, 20)), words(6, 10, seed=1)
    array, expected = on_device(x, offset), USAD(x, y, 9)
    result = intrinsics.usad(array, cupy.asarray(y), 9)
    assert result.flags.c_contiguous
    assert_same(result, expected)
    assert_same(array, x)
    if view in VIEWS:
        intrinsics.usad(array, cupy.asarray(y), 9, out=array)
        assert_same(array, expected)


@pytest.mark.sanitize
@pytest.mark.parametrize("components", COMPONENTS)
@pytest.mark.parametrize("view", ["every other", "crop", "transposed crop"])
def test_views_of_vectors(view, components):
    whole = COMPONENTS[components](numbers(12, 20, 5))
    for a in (whole, VIEWS[view](whole)):
        b = numbers(*a.shape[:-1], 1)
        array = on_device(a)
        result = float4.subtract(array, cupy.asarray(b))
        assert result.flags.c_contiguous
        assert_same(result, a - b)
        float4.subtract(array, 0.5, out=array)
        assert_same(array, a - 0.5)


def test_out_leaves_the_gaps_of_its_view_alone():
    host = numbers(12, 20, 5)
    array = cupy.asarray(host)
    for key in (np.s_[:, ::2, 1:], np.s_[1:5, 2:9, :4]):
        float4.multiply(array[key], 3, out=array[key])
        host[key] *= 3
        assert_same(array, host)


def test_forty_axes():
    host = words(3, *(1,) * 38, 2)
    assert_same(intrinsics.uhadd(cupy.asarray(host), cupy.asarray(host)), host)
    assert_same(intrinsics.uhadd(cupy.asarray(host), on_device(np.zeros(2, "u4"))), host >> 1)


@over(["?", "i1", "u2", "i4", "q"])
@pytest.mark.parametrize("order", "CF")
def test_every_kind_of_integer_along_several_axes(dtype, order):
    x, y = samples.hard(dtype, 60).reshape(6, 10), samples.hard(dtype, 10, seed=1)
    out = on_device(np.zeros(x.shape, "i8", order))
    intrinsics.mul64hi(cupy.asarray(x), cupy.asarray(y), out=out)
    assert_same(out, BY_NAME["mul64hi"](x, y))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda v: float4.add(v, v), ["Dense<float4, 16>"] * 2),
        (lambda v: float4.add(2, v), ["Constant<float>", "Dense<float4, 16>"]),
        (lambda v: float4.add(v, v[3]), ["Dense<float4, 16>", "Stepped<float4, float4, 16>"]),
        (lambda v: bitwise_count(v.view("i4")), ["Dense<unsigned int, 16>"]),
        (lambda v: bitwise_count(v.view("u1").reshape(-1)[1:]), ["Shifted<unsigned char>"]),
        (  # the head brings both to a boundary
            lambda v: intrinsics.brev(x := v.view("u4").reshape(-1)[1:], out=x),
            ["Dense<unsigned int, 16>"],
        ),
        (lambda v: intrinsics.brev(x := v.view("u4").T, out=x), ["Dense<unsigned int, 16>"]),
    ],
)
def test_common_layouts_take_wide_accesses(chunk_plans, call, expected):
    call(cupy.asarray(numbers(100, 4)))
    (plan,) = chunk_plans
    assert kinds(plan)[1 : 1 + len(expected)] == expected


@st.composite
def slices_of(draw, total, length):
    step = draw(st.sampled_from([1, 1, 1, -1, 2]))
    start = draw(st.integers(0, total - 1 - abs(step) * (length - 1)))
    return lambda a: a[start : start + abs(step) * (length - 1) + 1][::step]


@settings(max_examples=40)
@given(st.data(), st.sampled_from([1, 7, 1500]))
def test_out_may_overlap_the_operands(data, length):
    host = words(2 * length + 8)
    x, out = (data.draw(slices_of(host.size, length)) for _ in range(2))
    array = cupy.asarray(host)
    intrinsics.uhadd(x(array), out(array)[:1], out=out(array))
    out(host)[...] = BY_NAME["uhadd"](x(host), out(host)[:1])
    assert_same(array, host)


@pytest.mark.parametrize(
    "roles",
    [
        lambda v: (v, v[0], v),
        lambda v: (v[:-1], v[1:], v[1:]),
        lambda v: (v[1:], v[:-1, :, 3:], v[1:]),
        lambda v: (v, v.reshape(-1)[:1], v),
        lambda v: (v[..., ::-1], v, v),
        lambda v: (v.reshape(-1)[1:-3].reshape(-1, 4), 2, v.reshape(-1, 4)[1:]),
        lambda v: (v.reshape(-1, 4)[:-1], v.reshape(-1, 4)[1:, :1], v.reshape(-1, 4)[:-1]),
        lambda v: (v[:, 1:], v[:, :-1], v[:, 1:]),
    ],
)
def test_out_may_overlap_vectors(roles):
    host = numbers(30, 40, 4)
    array = cupy.asarray(host)
    float4.multiply(*roles(array))
    np.multiply(*roles(host))
    assert_same(array, host)


def test_a_narrower_out_may_overlap():
    host = samples.hard(np.dtype("u8"), 3000)
    array = cupy.asarray(host)
    out = intrinsics.popcll(array, out=array.view("i4")[:3000])
    assert_same(out, np.bitwise_count(host).astype("i4"))


@pytest.mark.parametrize(
    "call",
    [
        lambda v: float4.add(v, v, v),
        lambda v: float4.add(v[:, 1:], 1, v[:, 1:]),
        lambda v: float4.add(v[:2], v[2:], v[:2]),
        lambda v: float4.add(v[:, ::2], v[:, 1::2], v[:, ::2]),
        lambda v: float4.divide(v, v[..., 3:], v),
        lambda v: float4.pack(*float4.unpack(v)[::-1], v),
    ],
)
def test_in_place_takes_no_copy(monkeypatch, call):
    array = cupy.asarray(numbers(4, 6, 4))
    monkeypatch.setattr(arrays, "copy_bits", lambda *_: pytest.fail("an array was copied"))
    assert arrays.overlap(call(array), array)
