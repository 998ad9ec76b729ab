import dataclasses

import cupy
import numpy as np

import cupyprims
from benchmarks import cub
from benchmarks.cases import Case, Faster, NearFloor, Operation
from benchmarks.measure import contest, measure, torch


def min_and_max_with_indices(a, axis=None):
    return a.min(axis), a.argmin(axis), a.max(axis), a.argmax(axis)


ARGMIN = Operation(
    "argmin", cupyprims.argmin, cupy.argmin, torch and torch.argmin, cub.argmin, routed=True
)
MAX = Operation("max", cupyprims.max, cupy.max, torch and torch.max, routed=True)
MAX_ALONG = dataclasses.replace(MAX, torch=torch and torch.amax)  # `max` would find indices too
MINMAX = Operation(
    "minmax",
    cupyprims.minmax,
    lambda a, axis=None: (a.min(axis), a.max(axis)),
    lambda tensor, axis=None: torch.aminmax(tensor, dim=axis),
    routed=True,
)
BOTH = Operation(
    "minmax_with_indices",
    cupyprims.minmax_with_indices,
    min_and_max_with_indices,
    lambda tensor, axis=0: (*tensor.min(axis), *tensor.max(axis)),
    routed=True,
)

PYTORCH, FLOOR, NEAR_FLOOR = Faster("PyTorch"), NearFloor(1.05), NearFloor(1.15)
CASES = [
    *(Case(ARGMIN, "float32", length, PYTORCH) for length in (1024, 2**16, 2**20, 2**24)),
    Case(ARGMIN, "float32", 2**28, FLOOR),
    Case(ARGMIN, "float32", 300_000_007, FLOOR),
    Case(ARGMIN, "uint8", 2**30, FLOOR),
    Case(ARGMIN, "float16", 2**29, FLOOR),
    Case(ARGMIN, "int32", 2**28, FLOOR),
    Case(ARGMIN, "float64", 2**27, FLOOR),
    Case(MAX, "float32", (512, 512), PYTORCH),
    Case(MINMAX, "float32", 2**28, FLOOR),
    Case(BOTH, "float32", 2**20, PYTORCH),
    Case(BOTH, "float32", 2**28, FLOOR),
    Case(BOTH, "uint8", 2**30, FLOOR),
    Case(BOTH, "int16", 2**29, FLOOR),
    Case(BOTH, "float64", 2**27, FLOOR),
    Case(ARGMIN, "float32", (2**26, 3), NEAR_FLOOR, axis=-1),
    Case(ARGMIN, "float32", (2**23, 21), NEAR_FLOOR, axis=-1),
    Case(ARGMIN, "float32", (2**20, 256), NEAR_FLOOR, axis=-1),
    Case(ARGMIN, "float16", (4096, 50257), NEAR_FLOOR, axis=-1),
    Case(ARGMIN, "float32", (32, 2**23), NEAR_FLOOR, axis=-1),
    Case(ARGMIN, "float32", (64, 128256), Faster("PyTorch", 1.4), axis=-1),
    Case(ARGMIN, "float32", (2**14, 2**14), NEAR_FLOOR, axis=0),
    Case(ARGMIN, "float32", (2**25, 8), NEAR_FLOOR, axis=0),
    Case(ARGMIN, "float32", (8, 21, 1024, 1024), NEAR_FLOOR, axis=1),
    Case(ARGMIN, "uint8", (256, 2048, 2048), NEAR_FLOOR, axis=0),
    Case(ARGMIN, "float32", (2**14, 2**14), NEAR_FLOOR, view=".T"),
    Case(ARGMIN, "float32", (2**14, 2**14), NEAR_FLOOR, view="[1:-1,1:-1]"),
    Case(MAX_ALONG, "float32", (2_000_000, 100), NEAR_FLOOR, axis=0),
    # No targets: both extremes at once, small inputs, and the layouts that suit the kernels least.
    Case(MINMAX, "uint8", (2**15, 8191), axis=0),
    Case(MINMAX, "uint8", (2**26, 5), axis=-1),
    Case(BOTH, "float32", (2**14, 2**14), axis=-1),
    Case(BOTH, "float64", (2**18, 129), axis=-1),
    Case(BOTH, "uint8", (2**20, 201), axis=0),
    Case(ARGMIN, "float32", (100, 100), axis=-1),
    Case(ARGMIN, "float32", (100_000, 3), axis=0),
    Case(ARGMIN, "uint8", (2**14, 6000, 3), axis=1),
    Case(MAX_ALONG, "uint8", (2, 2**27 - 1), axis=0),
    Case(ARGMIN, "float32", (8192, 8192), view="[:,::2]"),
    Case(ARGMIN, "uint8", (8192, 8192, 4), view="[...,:3]"),
]

SWEEP_BYTES = 256 << 20
SWEEP_LENGTHS = [
    *(2, 3, 4, 5, 7, 8, 13, 16, 17, 31, 32, 33, 63, 64, 100, 127, 128, 129, 201, 256, 257, 1000),
    *(1025, 4096, 4099, 2**14 + 1, 50_257, 2**16, 100_003, 2**17, 300_007, 2**20 - 1, 2**20),
    *(1_900_001, 2**22 + 1, 2**24 - 1, 2**24, 2**25 + 1, 2**26 - 1, 2**27),
]
SWEEP = [
    Case(
        ARGMIN,
        dtype,
        (SWEEP_BYTES // np.dtype(dtype).itemsize // length, length),
        NearFloor(1.5),
        axis=axis,
        sweep=f"argmin axis={axis} {dtype}",
    )
    for dtype in ("uint8", "float16", "float32", "float64")
    for axis in (-1, 0)
    for length in SWEEP_LENGTHS
    if 2 * length * np.dtype(dtype).itemsize <= SWEEP_BYTES
]


@contest(CASES)
def test_extremes(benchmark, case, contender):
    measure(benchmark, case, contender)


@contest(SWEEP)
def test_row_length_sweep(benchmark, case, contender):
    measure(benchmark, case, contender)
