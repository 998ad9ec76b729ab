"""The "block_minmax" device header, from a user's own kernel."""

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_same, extremes

# Elements are added backwards, one reduction follows another at once, and every thread reports.
KERNEL = """
extern "C" __global__ void search(const T* values, long long length, T* lows, long long* at_lows,
                                  T* highs, long long* at_highs) {
  const int threads = blockDim.x * blockDim.y * blockDim.z;
  const int rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  cupyprims::Minimum<T, cupyprims::NanPolicy::POLICY> low;
  cupyprims::Maximum<T, cupyprims::NanPolicy::POLICY> high;
  for (long long i = length - 1 - rank; i >= 0; i -= threads) {
    low.add(values[i], i);
    high.add(values[i], i);
  }
  low.REDUCE();
  low.REDUCE();
  high.REDUCE();
  lows[rank] = low.value(), at_lows[rank] = low.index();
  highs[rank] = high.value(), at_highs[rank] = high.index();
}
"""
TYPES = {
    "?": "bool",
    "i1": "signed char",
    "u2": "unsigned short",
    "i4": "int",
    "u8": "unsigned long long",
    "f4": "float",
    "f8": "double",
}


def search(array, type_name, threads, policy="kPropagate", reduce="reduce_block", include=""):
    block = threads if isinstance(threads, tuple) else (threads,)
    kernel = KERNEL.replace("POLICY", policy).replace("REDUCE", reduce)
    source = f"{cupyprims.device_source('block_minmax')}{include}\nusing T = {type_name};{kernel}"
    results = [cupy.empty(int(np.prod(block)), dtype) for dtype in (array.dtype, "i8") * 2]
    cupy.RawKernel(source, "search")((1,), block, (array, array.size, *results))
    return results


def check(host, type_name, threads, ignore_nan=False, **options):
    policy = "kIgnore" if ignore_nan else "kPropagate"
    results = search(cupy.asarray(host), type_name, threads, policy, **options)
    for result, answer in zip(results, extremes(host, ignore_nan), strict=True):
        assert_same(result, answer.reshape(1).repeat(result.size))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("ignore_nan", [False, True])
@pytest.mark.sanitize
def test_a_block(dtype, ignore_nan):
    for length in (1, 40, 1000):
        check(samples.hard(np.dtype(dtype), length, length), TYPES[dtype], 96, ignore_nan)
        check(samples.tied(dtype, (length,)), TYPES[dtype], 96, ignore_nan)


def test_a_warp():
    host = samples.tied("i4", (64,))
    at_lows = search(cupy.asarray(host), "int", 64, reduce="reduce_warp")[1]
    assert_same(at_lows, np.repeat([32 + host[32:].argmin(), host[:32].argmin()], 32))


@pytest.mark.parametrize("value", [-np.inf, np.inf, np.nan])
@pytest.mark.parametrize("ignore_nan", [False, True])
def test_one_value_throughout(value, ignore_nan):
    check(np.full(5, value, np.float32), "float", 64, ignore_nan)


@pytest.mark.parametrize("policy", ["kPropagate", "kIgnore"])
def test_no_element(policy):
    results = search(cupy.empty(0, "f4"), "float", 32, policy)
    assert [result.tolist()[0] for result in results] == [0, -1, 0, -1]


@pytest.mark.gpu("the emulator's blocks are one-dimensional, and whole warps")
@pytest.mark.parametrize("threads", [1, 5, 33, 1000, 1024, (10, 10), (16, 16), (3, 5, 7)], ids=str)
@pytest.mark.sanitize
def test_any_block_shape(threads):
    for seed in range(5):
        check(samples.tied("f4", (1500,), seed), "float", threads, ignore_nan=True)


@pytest.mark.gpu("the emulator has no CUDA headers")
@pytest.mark.parametrize(
    ("dtype", "type_name", "header"),
    [("float16", "__half", "cuda_fp16.h"), ("bfloat16", "__nv_bfloat16", "cuda_bf16.h")],
)
def test_16_bit_floats(dtype, type_name, header):
    pytest.importorskip("ml_dtypes")
    host = samples.hard(np.dtype(dtype), 1000)
    check(host, type_name, 128, ignore_nan=True, include=f"#include <{header}>")


def test_as_an_elementwise_preamble():
    code = "cupyprims::Maximum<float> best; best.add(x, 0); best.add(y, 1); z = best.index();"
    preamble = cupyprims.device_source("block_minmax")
    choose = cupy.ElementwiseKernel("float32 x, float32 y", "int64 z", code, preamble=preamble)
    x, y = cupy.asarray([[1, 0, 3], [2, 1e-40, 3]], np.float32)
    assert choose(x, y).tolist() == [1, 1, 0]


def test_the_source_may_be_there_twice():
    check(samples.tied("i4", (99,)), "int", 32, include=cupyprims.device_source("block_minmax"))


def test_the_source_needs_no_other_file():
    assert "#include" not in cupyprims.device_source("block_minmax")


def test_errors_point_at_the_users_own_line():
    source = cupyprims.device_source("block_minmax") + "\nno_such_type x;"
    with pytest.raises(Exception, match=r"your source[(:]2\b"):
        cupy.RawKernel(source, "none")((1,), (32,), ())


@pytest.mark.parametrize(
    ("name", "error"), [("../common/types.cuh", ValueError), (["block_minmax"], TypeError)]
)
def test_an_unknown_name_is_refused(name, error):
    with pytest.raises(error, match="names must be"):
        cupyprims.device_source(name)
