"""`pad`, and a `BorderWrap`'s slices and gathers."""

import dataclasses
import functools
import itertools

import cupy

import cupyprims
from benchmarks.cases import Case, Faster, NearFloor, Operation
from benchmarks.measure import contest, measure, torch
from cupyprims import Border, BorderWrap

TORCH_MODES = {
    "constant": "constant",
    "edge": "replicate",
    "reflect": "reflect",
    "wrap": "circular",
}
SQUARE = (2**14, 2**14)
NEAR_FLOOR = NearFloor(1.3)


def pad(mode, widths, with_torch=True):
    """One width for a matrix, or one for each axis. PyTorch pads only the last two here."""
    each = (widths, widths) if isinstance(widths, int) else widths
    pairs = widths if isinstance(widths, int) else tuple((width, width) for width in widths)
    last_two, torch_mode = (each[-1], each[-1], each[-2], each[-2]), TORCH_MODES.get(mode)
    with_torch = with_torch and torch_mode and not any(each[:-2])
    return Operation(
        f"pad {mode} {str(widths).replace(' ', '')}",
        lambda a: cupyprims.pad(a, pairs, mode),
        lambda a: cupy.pad(a, pairs, mode),
        (lambda t: torch.nn.functional.pad(t, last_two, torch_mode)) if with_torch else None,
        torch_batches=len(each) < 4,
        routed=True,
    )


def sliced(name, like, border, margin, shift=0, **keywords):
    """The slice that equals a pad, and has its peers. It includes making the `BorderWrap`."""

    def ours(a):
        wrapped = BorderWrap(a, border, **keywords)
        key = [slice(None)] * a.ndim
        for axis in wrapped.axes:
            key[axis] = slice(shift - margin, shift + a.shape[axis] + margin)
        return wrapped[tuple(key)]

    return dataclasses.replace(like, name=f"BorderWrap {name}", ours=ours, routed=False)


@functools.cache
def coordinates(length):
    return cupy.arange(-7, length + 7)


def gathered(a):
    return BorderWrap(a, Border.WRAP)[coordinates(a.shape[0])[:, None], coordinates(a.shape[1])]


VIDEO, PIXELS = (64, 1080, 1920, 3), pad("reflect", (0, 5, 5, 0))
NO_PEERS = Operation("", None, None)
CASES = [
    *(Case(pad(mode, 7), "float32", SQUARE, NearFloor(1.1)) for mode in TORCH_MODES),
    Case(pad("reflect", 7), "float32", (512, 512), Faster("PyTorch")),
    Case(PIXELS, "uint8", VIDEO, NearFloor(1.2)),
    Case(pad("symmetric", (3, 3, 3)), "float32", (512, 512, 512), NearFloor(1.2)),
    # Slices, held to their pads' targets.
    *(
        Case(sliced(name, pad(mode, 7), mode, 7, shift), "float32", SQUARE, NearFloor(1.1))
        for name, mode, shift in (
            ("constant 7", "constant", 0),
            ("reflect 7", "reflect", 0),
            ("wrap 7, 2^50 away", "wrap", 2**50),
        )
    ),
    Case(sliced("reflect 5", PIXELS, "reflect", 5, axes=(1, 2)), "uint8", VIDEO, NearFloor(1.2)),
    Case(
        sliced("colour 5", NO_PEERS, "constant", 5, axes=(1, 2), value=(255, 128, 0)),
        "uint8",
        VIDEO,
        NearFloor(1.2),
    ),
    # Odd widths and narrow elements.
    Case(pad("reflect", 7), "uint8", (20_001, 20_003), NEAR_FLOOR),
    Case(pad("wrap", 3), "float16", (16_383, 16_385), NEAR_FLOOR),
    Case(pad("edge", (0, 3, 3)), "uint8", (256, 1081, 1921), NEAR_FLOOR),
    Case(pad("constant", (0, 0, 1, 1)), "float16", (128, 512, 56, 56), NEAR_FLOOR),
    Case(pad("reflect", (0, 4, 4, 0)), "uint8", (2**17, 32, 32, 3), NEAR_FLOOR),
    Case(pad("reflect", 4095), "uint8", (8191, 8191), NEAR_FLOOR),
    Case(pad("reflect", 7, with_torch=False), "uint8", (65_537, 65_539), NEAR_FLOOR),
    # No targets: a small image, wide borders of pixels, views and gathers.
    Case(pad("reflect", 3), "uint8", (100, 100)),
    Case(sliced("reflect 3", pad("reflect", 3), "reflect", 3), "uint8", (100, 100)),
    Case(pad("reflect", (2047, 2047, 0)), "uint8", (4096, 4096, 3)),
    Case(PIXELS, "uint8", VIDEO, view="[...,::-1]"),
    Case(pad("reflect", 7, with_torch=False), "float32", SQUARE, view=".T"),
    *(
        Case(sliced("reflect 7", pad("reflect", 7), "reflect", 7), dtype, SQUARE, view=".T")
        for dtype in ("float32", "uint8")
    ),
    Case(
        dataclasses.replace(
            pad("wrap", 7), name="BorderWrap gather 7", ours=gathered, routed=False
        ),
        "float32",
        SQUARE,
    ),
]

SWEEP_BYTES = 2**28
SWEEP = [
    Case(
        pad(mode, (0, 3, 3), with_torch=False),
        dtype,
        (max(SWEEP_BYTES // (size * (width + 6) * (height + 6)), 1), height, width),
        NEAR_FLOOR,
        sweep=f"pad {mode} 3 {dtype}",
    )
    for (dtype, size), mode in itertools.product(
        (("uint8", 1), ("float16", 2), ("float32", 4)), ("constant", "reflect")
    )
    for width in (7, 15, 33, 63, 101, 151, 201, 255, 301, 401, 513, 1001, 2049, 4099, 10_001)
    for height in [min(width, 1001)]
]


@contest(CASES + SWEEP)
def test_borders(benchmark, case, contender):
    measure(benchmark, case, contender)
