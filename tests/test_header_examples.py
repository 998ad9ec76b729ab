"""The examples in docs/device-headers.md are right for every type that the page lists."""

import cupy
import numpy as np
import pytest
import scipy.ndimage

import cupyprims
from cupyprims._core.dtypes import integer
from tests import oracle, samples
from tests.child import ROOT
from tests.doctests import run_examples

#: As the page's table has them.
TYPES = {
    "bool": ("bool", ""),
    "float16": ("__half", "#include <cuda_fp16.h>"),
    "bfloat16": ("__nv_bfloat16", "#include <cuda_bf16.h>"),
    "float32": ("float", ""),
    "float64": ("double", ""),
} | {dtype.name: (integer(dtype), "") for dtype in samples.INTEGERS}

needs_headers = pytest.mark.gpu("the emulator has none of CUDA's or CuPy's headers")
every_type = pytest.mark.parametrize(
    "dtype",
    [pytest.param(x, marks=[needs_headers] * bool(TYPES[x.name][1])) for x in samples.DTYPES],
    ids=str,
)


@pytest.fixture(scope="module")
def page():
    return run_examples((ROOT / "docs/device-headers.md").read_text(encoding="utf-8"), "page")


def kernel_for(dtype, header, source, name):
    type_name, include = TYPES[dtype.name]
    assert "using Score = float;" in source
    source = source.replace("using Score = float;", f"{include}\nusing Score = {type_name};")
    return cupy.RawKernel(cupyprims.device_source(header) + source, name)


@every_type
def test_the_best_candidate(page, dtype):
    scores, winner = samples.hard(dtype, 300), cupy.empty(1, "i8")
    candidates = cupy.asarray(np.arange(300, dtype="i4")[::-1].copy())
    best = kernel_for(dtype, "block_minmax", page["best_source"], "best")
    best((1,), (128,), (cupy.asarray(scores), candidates, 300, winner))
    assert winner.tolist() == [oracle.ordered(scores).argmax()]


@every_type
def test_the_ranking(page, dtype):
    scores, ranking = samples.hard(dtype, 600).reshape(2, 300), cupy.empty((2, 300), "i4")
    rank = kernel_for(dtype, "block_radix_sort", page["rank_source"], "rank")
    rank((2,), (128,), (cupy.asarray(scores), 300, ranking))
    assert ranking.tolist() == oracle.stable_order(scores, descending=True).tolist()


@every_type
def test_the_stencil(page, dtype):
    image, weights = page["image"][:4].astype(dtype), page["weights"]
    wrapped = cupyprims.BorderWrap(cupy.asarray(image), value=1)
    found = page["correlate"](wrapped, cupy.asarray(weights), TYPES[dtype.name][1])
    expected = scipy.ndimage.correlate(image.astype("f8"), weights, mode="constant", cval=1)
    oracle.assert_same(found, expected)


@needs_headers
@samples.over(samples.COMPLEX)
def test_a_border_wrap_of_complex_numbers(dtype):
    wrapped, found = (
        cupyprims.BorderWrap(cupy.asarray([1 + 2j], dtype), value=3j),
        cupy.empty(2, dtype),
    )
    source = f"""#include <cupy/complex.cuh>
        using Signal = {wrapped.cuda_type};
        extern "C" __global__ void run(Signal signal, decltype(signal(0))* found) {{
          found[threadIdx.x] = signal(threadIdx.x);
        }}"""
    kernel = cupy.RawKernel(cupyprims.device_source("border_wrap") + source, "run")
    kernel((1,), (2,), (wrapped.kernel_arg(), found))
    assert found.tolist() == [1 + 2j, 3j]
