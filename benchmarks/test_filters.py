"""The filters of `cupyprims.ndimage`. `windows.py` sweeps their widths."""

import cupyx.scipy.ndimage

from benchmarks.cases import Case, Faster, NearFloor, Operation
from benchmarks.measure import contest, measure, torch
from cupyprims import ndimage


def filter_of(name, size, *first, with_torch=False):
    """PyTorch's pooling ignores what lies beyond an edge, which gives the same maxima."""
    name = f"{name}_filter"
    return Operation(
        " ".join((name, *map(str, first), f"size={size}".replace(" ", ""))),
        lambda a: getattr(ndimage, name)(a, *first, size),
        lambda a: getattr(cupyx.scipy.ndimage, name)(a, *first, size),
        (lambda t: torch.nn.functional.max_pool2d(t, size, 1, size // 2)) if with_torch else None,
        torch_batches=True,
        routed=True,
    )


def median(size, dtype, shape, lead):
    return Case(filter_of("median", size), dtype, shape, Faster("CuPy", lead))


SMALL, MEDIUM, LARGE, VOLUME = (2048, 2048), (4096, 4096), (8192, 8192), (256, 512, 512)
CASES = [
    Case(filter_of("median", 3), "float32", MEDIUM, NearFloor(1.3)),
    median(5, "float32", MEDIUM, 15),
    median(7, "float32", MEDIUM, 25),
    median(9, "float32", MEDIUM, 40),
    median(15, "float32", SMALL, 110),
    median(31, "float32", SMALL, 200),
    median(5, "uint16", MEDIUM, 33),
    median((5, 5, 1), "uint8", (2160, 3840, 3), 24),
    median(51, "uint8", (1024, 1024), 400),
    median(3, "uint16", VOLUME, 40),
    median(5, "float32", (128, 256, 256), 40),
    median(501, "float32", 2**22, 300),
    median((1, 21), "float32", (2048, 2560), 14),
    Case(filter_of("percentile", 11, 10), "float32", SMALL, Faster("CuPy", 20)),
    Case(filter_of("maximum", 3, with_torch=True), "float32", LARGE, NearFloor(1.15)),
    Case(filter_of("maximum", 15, with_torch=True), "float32", LARGE, NearFloor(1.3)),
    Case(filter_of("maximum", 101), "float32", LARGE, NearFloor(2.3)),
    Case(filter_of("minimum", 7), "uint8", VOLUME, NearFloor(3)),
    # Where CuPy is at its best, or we are at our worst.
    Case(filter_of("median", 3), "float32", (64, 64), Faster("CuPy")),
    Case(filter_of("maximum", (1, 2)), "float32", (64, 64), Faster("CuPy")),
    Case(filter_of("median", 3), "float32", MEDIUM, Faster("CuPy"), view=".T"),
    Case(filter_of("maximum", (1, 3)), "float32", MEDIUM, Faster("CuPy"), view=".T"),
    Case(filter_of("maximum", (1, 3, 3)), "float32", (2**18, 4, 4), Faster("CuPy")),
    Case(filter_of("rank", (1, 13, 13), 1), "float32", (2**16, 8, 8), Faster("CuPy")),
    Case(filter_of("rank", (1, 15, 15), 1), "float32", (2**18, 4, 4), Faster("CuPy")),
    Case(filter_of("maximum", (2, 1)), "float32", (2**22, 3), Faster("CuPy")),
]


@contest(CASES)
def test_filters(benchmark, case, contender):
    measure(benchmark, case, contender)
