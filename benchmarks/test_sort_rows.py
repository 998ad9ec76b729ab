"""Sorts along an axis, and the block sort that users' kernels get."""

import dataclasses
import functools
from pathlib import Path

import cupy
import pytest

import cupyprims
from benchmarks import cub
from benchmarks.cases import BEST_PEER, Case, Faster, NearFloor, Operation
from benchmarks.measure import contest, measure
from benchmarks.test_sort import ARGSORT, SORT

TILE_THREADS, TILE_SIZE = 256, 256 * 16


@functools.cache
def tile_kernel(dtype):
    key = {"uint32": "unsigned", "float32": "float"}[dtype.name]
    kernel = Path(__file__).with_name("block_sort.cu").read_text()
    header = cupyprims.device_source("block_radix_sort")
    return cupy.RawKernel(f"{header}using Key = {key};\n{kernel}", "sort_tiles")


def sort_tiles(array):
    result = cupy.empty_like(array)
    tile_kernel(array.dtype)((array.size // TILE_SIZE,), (TILE_THREADS,), (array, result))
    return result


BLOCK_SORT = Operation("BlockRadixSort 256x16", sort_tiles, None, cub=cub.sort_tiles)
WITH_INDICES = Operation(
    "sort_with_indices",
    cupyprims.sort_with_indices,
    None,
    lambda tensor, axis: tuple(tensor.sort(dim=axis, stable=True)),
)
SORT_WITHOUT_CUB = dataclasses.replace(SORT, cub_rows=None)
NEAR_FLOOR = NearFloor(1.4)


def ahead(factor):
    return Faster(BEST_PEER, factor)


CASES = [
    Case(SORT, "float32", (2**22, 9), NEAR_FLOOR, axis=-1),
    Case(SORT, "float32", (2**21, 32), NEAR_FLOOR, axis=-1),
    Case(SORT, "float32", (2**18, 256), NEAR_FLOOR, axis=-1),
    Case(SORT, "float32", (2**16, 1000), ahead(5), axis=-1),
    Case(SORT, "float32", (8192, 8192), ahead(4), axis=-1),
    Case(SORT, "float32", (512, 128_256), ahead(2), axis=-1),
    Case(SORT, "float32", (256, 2**18), NearFloor(4.5), axis=-1),
    Case(SORT_WITHOUT_CUB, "float64", (1024, 50_000), NearFloor(4.5), axis=-1),
    Case(ARGSORT, "float32", (64, 128_256), ahead(3.6), axis=-1),
    Case(SORT, "float32", (8192, 8192), ahead(5), axis=0),
    Case(SORT, "float32", (64, 1024, 1024), NEAR_FLOOR, axis=0),
    Case(ARGSORT, "float32", (2**21, 32), ahead(10), axis=-1),
    Case(ARGSORT, "float32", (2**16, 1000), ahead(2.5), axis=-1),
    Case(ARGSORT, "float32", (8192, 8192), ahead(5), axis=-1),
    Case(ARGSORT, "float32", (512, 128_256), ahead(2.5), axis=-1),
    Case(ARGSORT, "float32", (1801, 2560), ahead(2.5), axis=0),
    Case(ARGSORT, "float64", (128, 200_000), ahead(2), axis=0, view=".T", values="mostly0"),
    Case(BLOCK_SORT, "uint32", 2**26, Faster("CUB", 1.5)),
    Case(BLOCK_SORT, "float32", 2**26, Faster("CUB", 1.5)),
    # No targets: other results, skewed keys, small inputs, and awkward layouts.
    Case(WITH_INDICES, "float32", (2**18, 256), axis=-1),
    Case(WITH_INDICES, "float32", (8192, 8192), axis=-1),
    Case(SORT, "float32", (8192, 8192), axis=-1, values="mostly0"),
    Case(SORT, "float32", (8192, 8192), axis=-1, values="sorted"),
    Case(SORT_WITHOUT_CUB, "int64", (8192, 4096), axis=-1, values="below1e6"),
    Case(SORT_WITHOUT_CUB, "uint8", (2**23, 9), axis=-1),
    Case(SORT, "float32", (100, 100), axis=-1),
    Case(SORT, "float32", (2**14, 1000, 3), axis=1),
    Case(SORT, "float32", (1000, 2**16), axis=-1, view=".T"),
]

SWEEP_SIZE = 2**25
SWEEP_LENGTHS = sorted(
    {2, 4, 32, 1000, 1024, 4096, 2**15, 2**22, *(2**n + 1 for n in range(1, 23))}
)
SWEEP = [
    Case(
        operation,
        dtype,
        (SWEEP_SIZE // length, length) if axis else (length, SWEEP_SIZE // length),
        ahead(1),
        axis=axis,
        sweep=f"{operation.name} axis={axis} {dtype}",
    )
    for dtype in ("float16", "float32", "float64")
    for operation in (SORT_WITHOUT_CUB, ARGSORT)
    for axis in (-1, 0)
    for length in SWEEP_LENGTHS
]


@pytest.fixture(scope="module")
def _compiled_side_by_side():
    cupyprims.precompile({case.dtype for case in SWEEP})


@contest(CASES)
def test_sort_rows(benchmark, case, contender):
    measure(benchmark, case, contender)


@pytest.mark.usefixtures("_compiled_side_by_side")
@contest(SWEEP)
def test_sort_length_sweep(benchmark, case, contender):
    measure(benchmark, case, contender)
