"""The "border_wrap" device header, from a user's own kernel. The docs' examples test it too."""

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims import Border, BorderWrap
from tests import samples
from tests.border.test_pad import noise
from tests.border.test_wrap import FAR
from tests.oracle import assert_same, source_indices
from tests.reduce.test_header import TYPES
from tests.samples import every_border, on_device

# A thread for each of 32 points, in an image of rows, columns and channels.
PIXELS = """
extern "C" __global__ void run(cupyprims::BorderWrap<const T, kBorder, true, true, false> image,
                               const long long* ys, const long long* xs, T* pixels, T* values,
                               bool* is_null) {
  const int i = threadIdx.x, channels = image.length(2);
  for (int c = 0; c < channels; ++c) {
    pixels[i * channels + c] = image(ys[i], xs[i], c);
    if (i == 0) values[c] = image.border_value(c);
  }
  if (i == 0) values[channels] = image.border_value();
  is_null[i] = image.ptr(ys[i], xs[i], 0) == nullptr;
}
"""
WRITER = """
extern "C" __global__ void run(cupyprims::BorderWrap<T, kBorder, false, true> rows) {
  if (threadIdx.x >= 2) return;
  if (T* element = rows.ptr(threadIdx.x, threadIdx.x - 1)) *element = 50 + threadIdx.x;
}
"""


def source(kernel, border, type_name):
    header = cupyprims.device_source("border_wrap")
    declared = f"constexpr auto kBorder = cupyprims::Border({int(border)}); using T = {type_name};"
    return header + declared + kernel


def run(kernel, wrapped, type_name, *arguments):
    function = cupy.RawKernel(source(kernel, wrapped.border, type_name), "run")
    function((1,), (32,), (wrapped.kernel_arg(), *arguments))


def check_pixels(host, type_name, border, value):
    ys = np.array([*FAR, *range(-12, 12)])
    xs = np.array([*range(-4, 4), *FAR, *range(-6, 10)])
    results = [cupy.empty(shape, host.dtype) for shape in ((32, 3), 4)] + [cupy.empty(32, "?")]
    wrapped = BorderWrap(on_device(host), border, value=value, axes=(0, 1))
    run(PIXELS, wrapped, type_name, cupy.asarray(ys), cupy.asarray(xs), *results)

    rows, columns = (
        source_indices(points.astype(object), length, border).astype(int)
        for points, length in zip((ys, xs), host.shape, strict=False)
    )
    outside, colour = (rows < 0) | (columns < 0), np.full(3, value, host.dtype)
    assert_same(results[0], np.where(outside[:, None], colour, host[rows, columns]))
    assert_same(results[1], colour[[0, 1, 2, 0]])
    assert_same(results[2], outside)


@every_border
@pytest.mark.parametrize("value", [-0.0, (1, 2, 3)])
@pytest.mark.sanitize
def test_reads_at_any_coordinate(border, value):
    check_pixels(noise("f4", 3, 10, 7)[::-1, ::2].T, "float", border, value)
    check_pixels(noise("f4", 1, 2, 3), "float", border, value)


@pytest.mark.parametrize(("dtype", "type_name"), [*TYPES.items(), ("c16", "uint4")])
def test_element_types(dtype, type_name):
    check_pixels(noise(dtype, 7, 5, 3), type_name, Border.CONSTANT, 1)


@pytest.mark.gpu("the emulator has no 16-bit float headers")
def test_half():
    kernel = PIXELS.replace("extern", "#include <cuda_fp16.h>\nextern").replace(" T", " __half")
    pixels, values = cupy.empty((32, 1), "f2"), cupy.empty(2, "f2")
    wrapped = BorderWrap(cupy.ones((1, 9, 1), "f2"), value=2.5, axes=(0, 1))
    points = cupy.zeros(32, "i8"), cupy.arange(32)
    run(kernel, wrapped, "void", *points, pixels, values, cupy.empty(32, "?"))
    assert pixels[:, 0].tolist() == [1] * 9 + [2.5] * 23


@pytest.mark.parametrize(
    ("border", "first_row"), [(Border.CONSTANT, [0, 0, 0]), (Border.WRAP, [0, 0, 50])]
)
@pytest.mark.sanitize
def test_writes_through_ptr_at_an_unsigned_coordinate(border, first_row):
    array = cupy.asarray(np.zeros((2, 3), "i4"))
    run(WRITER, BorderWrap(array, border, axes=1), "int")
    assert array.tolist() == [first_row, [51, 0, 0]]


@every_border
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_the_index_function_in_an_elementwise_kernel(border, dtype):
    index_of = cupy.ElementwiseKernel(
        f"{dtype} c, {dtype} n",
        f"{dtype} index",
        f"index = cupyprims::border_index<cupyprims::Border({int(border)})>(c, n)",
        preamble=cupyprims.device_source("border_wrap"),
    )
    limits = np.iinfo(dtype)
    points = np.concatenate([samples.hard(np.dtype(dtype), 200), np.arange(-30, 30, dtype=dtype)])
    for length in (1, 2, 3, 10, limits.max // 2 + 2, limits.max):
        expected = source_indices(points.astype(object), length, border).astype(dtype)
        assert_same(index_of(cupy.asarray(points), length), expected)


def test_the_source_needs_no_other_file():
    assert "#include" not in cupyprims.device_source("border_wrap")


READER = """
extern "C" __global__ void run(Image image, Element* pixels) {
  if (threadIdx.x < 6) pixels[threadIdx.x] = image(int(threadIdx.x) / 3 - 1, threadIdx.x % 3);
}
"""


@pytest.mark.parametrize("dtype", TYPES)
def test_the_argument_keeps_its_arrays_and_has_the_named_type(dtype):
    def wrapped():
        return BorderWrap(cupy.asarray([[1, 0, 1]], dtype), value=(0, 1, 1), axes=0)

    declared = f"using Image = {wrapped().cuda_type}; using Element = {TYPES[dtype]};"
    kernel = cupy.RawKernel(cupyprims.device_source("border_wrap") + declared + READER, "run")
    argument, pixels = wrapped().kernel_arg(), cupy.empty(6, dtype)
    bystanders = [cupy.asarray([7, 7, 7], dtype) for _ in range(4)]
    kernel((1,), (32,), (argument, pixels))
    assert pixels.tolist() == [0, 1, 1, 1, 0, 1]
    assert all(x.tolist() == np.full(3, 7, dtype).tolist() for x in bystanders)
