import cupy

import cupyprims
from benchmarks import cub
from benchmarks.cases import Case, Faster, NearFloor, Operation
from benchmarks.measure import contest, measure, torch


def min_and_max_with_indices(a):
    return a.min(), a.argmin(), a.max(), a.argmax()


ARGMIN = Operation("argmin", cupyprims.argmin, cupy.argmin, torch and torch.argmin, cub.argmin)
MAX = Operation("max", cupyprims.max, cupy.max, torch and torch.max)
MINMAX = Operation(
    "minmax", cupyprims.minmax, lambda a: (a.min(), a.max()), torch and torch.aminmax
)
BOTH = Operation(
    "minmax_with_indices",
    cupyprims.minmax_with_indices,
    min_and_max_with_indices,
    lambda tensor: (*tensor.min(0), *tensor.max(0)),
)

PYTORCH, FLOOR = Faster("PyTorch"), NearFloor(1.05)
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
]


@contest(CASES)
def test_extremes(benchmark, case, contender):
    measure(benchmark, case, contender)
