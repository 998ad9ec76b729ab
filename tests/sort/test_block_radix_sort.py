"""The "block_radix_sort" device header, from a user's own kernel."""

import math

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_same, stable_order
from tests.reduce.test_header import TYPES

# One sort follows another at once, in the same storage. The first is thrown away.
KERNEL = """
using Sort = cupyprims::BlockRadixSort<Key, kX, kItems, Value, kBits, kY, kZ>;
static_assert(__is_union(Sort::TempStorage));

extern "C" __global__ void __launch_bounds__(kX * kY * kZ)
    sort_tiles(const Key* all_keys, const Carried* all_values, Key* sorted_keys,
               Carried* sorted_values, long long begin_bit, long long end_bit, long long size) {
  __shared__ Sort::TempStorage storage;
  const int threads = kX * kY * kZ, rank = threadIdx.x + kX * (threadIdx.y + kY * threadIdx.z);
  const int start = blockIdx.x * size;
  Key keys[kItems] = {};
  Carried values[kItems] = {};
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < kItems && rank * kItems + i < size; ++i) {
      keys[i] = all_keys[start + rank * kItems + i];
      values[i] = all_values[start + rank * kItems + i];
    }
    Sort(storage).CALL;
  }
  for (int i = 0; i < kItems; ++i) {
    const int position = kStriped ? i * threads + rank : rank * kItems + i;
    if (position >= size) continue;
    sorted_keys[start + position] = keys[i];
    sorted_values[start + position] = values[i];
  }
}
"""
NAMES = {np.dtype(dtype): name for dtype, name in TYPES.items()} | {
    np.dtype("u4"): "unsigned",
    np.dtype("i8"): "long long",
    np.dtype("c16"): "Pair",
}
METHODS = [
    "sort",
    "sort_descending",
    "sort_blocked_to_striped",
    "sort_descending_blocked_to_striped",
]


def source(key, value, block, items, bits=8, method="sort", whole=False, names=NAMES, include=""):
    x, y, z = (*block, 1, 1)[:3]
    arguments = [
        "keys",
        *["values"] * (value is not None),
        *["begin_bit, end_bit, size"] * (not whole),
    ]
    return f"""{cupyprims.device_source("block_radix_sort")}{include}
        struct Pair {{ double first, second; }};
        using Key = {names[key]};
        using Value = {"void" if value is None else names[value]};
        using Carried = {"Key" if value is None else "Value"};
        constexpr int kX = {x}, kY = {y}, kZ = {z}, kItems = {items}, kBits = {bits};
        constexpr bool kStriped = {int("striped" in method)};
        {KERNEL.replace("CALL", f"{method}({', '.join(arguments)})")}"""


def sort_tiles(keys, values=None, threads=64, items=4, size=None, bit_range=None, **options):
    """Sorts each `size` keys in a block of their own."""
    block = threads if isinstance(threads, tuple) else (threads,)
    whole = size is None and bit_range is None
    size = math.prod(block) * items if size is None else size
    value = None if values is None else values.dtype
    code = source(keys.dtype, value, block, items, whole=whole, **options)
    inputs = keys, keys if values is None else values
    results = [cupy.empty(a.shape, a.dtype) for a in inputs]
    arguments = (*inputs, *results, *(bit_range or (0, 8 * keys.itemsize)), size)
    cupy.RawKernel(code, "sort_tiles")((keys.size // size if size else 1,), block, arguments)
    return results


def check(host, value_dtype=None, by=None, **options):
    """`host` has a row for each tile. `by` is what should decide the order, if not the keys."""
    descending = "descending" in options.get("method", "")
    order = stable_order(host if by is None else by, descending)
    labels = np.arange(host.size, 0, -1).astype(value_dtype).reshape(host.shape)
    values = None if value_dtype is None else cupy.asarray(labels)
    keys, values = sort_tiles(cupy.asarray(host), values, **options)
    assert_same(keys, np.take_along_axis(host, order, 1))
    if value_dtype is not None:
        assert_same(values, np.take_along_axis(labels, order, 1))


def tiles(dtype, size):
    """Edge values; heavy ties; no zero or NaN, so that floats go bare; and one value."""
    dtype = np.dtype(dtype)
    plain = np.random.default_rng(size).uniform(1, 100, size).astype(dtype)
    rows = samples.hard(dtype, size), samples.tied(dtype, (size,)), plain, plain[:1].repeat(size)
    return np.stack(rows)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("value_dtype", [None, "i4"])
@pytest.mark.parametrize("method", METHODS[::3])
@pytest.mark.sanitize
def test_every_key_type(dtype, value_dtype, method):
    check(tiles(dtype, 256), value_dtype, method=method)


@pytest.mark.parametrize("value_dtype", [None, "i1", "c16"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.sanitize
def test_part_full_tiles(value_dtype, method):
    for size in (1, 33, 128, 129, 383, 384):
        check(tiles("f4", size), value_dtype, threads=96, size=size, method=method)


@pytest.mark.parametrize("method", METHODS[:2])
def test_the_greatest_keys_beside_the_filler(method):
    host = np.resize(np.array([2**31 - 1, -(2**31), 0], "i4"), (1, 200))
    check(host, "i4", size=200, method=method)
    check(host, None, size=200, method=method)


def test_an_empty_tile():
    nothing = np.empty((1, 0), "i4")
    check(nothing, "i4", size=0)


@pytest.mark.parametrize("value_dtype", [None, "i4"])
@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.sanitize
def test_bit_ranges(value_dtype, method):
    host = samples.random_bits(np.dtype("i4"), 500).reshape(2, 250)
    for begin, end in ((0, 32), (0, 5), (3, 20), (27, 32), (9, 9), (32, 32)):
        by = (host.astype("i8") + 2**31) >> begin & (1 << end - begin) - 1
        check(host, value_dtype, by, size=250, bit_range=(begin, end), method=method)


@pytest.mark.parametrize("method", METHODS[:2])
def test_a_floats_upper_bits_order_it_coarsely(method):
    host = np.random.default_rng(0).standard_normal((1, 256), "f4")
    host[0, ::50], host[0, 1::50], host[0, 2::50] = -np.nan, -0.0, 0.0
    by = (host.view("u4") & 0xFFFF0000).view("f4")
    check(host, "i4", by, bit_range=(16, 32), method=method)


@pytest.mark.parametrize(
    ("threads", "items", "bits"),
    [(32, 1, 8), (32, 7, 4), (64, 3, 1), (160, 5, 6), (256, 16, 8), (128, 8, 10), (1024, 8, 8)],
)
@pytest.mark.parametrize("value_dtype", [None, "i4"])
@pytest.mark.sanitize
def test_shapes_and_digit_widths(threads, items, bits, value_dtype):
    check(tiles("u4", threads * items)[:2], value_dtype, threads=threads, items=items, bits=bits)


@pytest.mark.parametrize("value_dtype", [None, "i4"])
@pytest.mark.parametrize("dtype", ["u4", "f4"])
@pytest.mark.sanitize
def test_reversed_lanes_are_repaired(reversed_lanes, dtype, value_dtype):
    check(tiles(dtype, 256), value_dtype)
    check(tiles(dtype, 150), value_dtype, size=150)


@pytest.mark.gpu("the emulator's blocks are one-dimensional, and whole warps")
@pytest.mark.parametrize("threads", [1, 5, 33, 1000, (10, 10), (16, 16), (3, 5, 7)], ids=str)
@pytest.mark.parametrize("value_dtype", [None, "i4"])
@pytest.mark.sanitize
def test_any_block_shape(threads, value_dtype):
    full = int(np.prod(threads)) * 4
    for size in (full, full - 1, full // 2):
        check(tiles("f4", size), value_dtype, threads=threads, size=size, method=METHODS[2])


@pytest.mark.gpu("the emulator has no CUDA headers")
@pytest.mark.parametrize(
    ("dtype", "name", "header"),
    [("float16", "__half", "cuda_fp16.h"), ("bfloat16", "__nv_bfloat16", "cuda_bf16.h")],
)
def test_16_bit_floats(dtype, name, header):
    pytest.importorskip("ml_dtypes")
    check(tiles(dtype, 256), names={np.dtype(dtype): name}, include=f"#include <{header}>")


def test_the_source_may_be_there_twice_and_beside_another():
    both = cupyprims.device_source("block_minmax", "block_radix_sort")
    assert "#include" not in both
    check(tiles("i4", 256), include=both)
