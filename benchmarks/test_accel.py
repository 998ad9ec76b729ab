"""What only accel has: small calls, methods, CuPy's own callers, and whole examples.

The other files run their cases under accel too.
"""

import dataclasses
import functools

import cupy
import numpy as np
from cupyx.scipy import ndimage, signal

import cupyprims
from benchmarks.cases import Case, CheapPatch, Operation, SpedUp
from benchmarks.distributions import ball
from benchmarks.measure import contest, measure
from examples import peaks, ranks, stripes

routed = functools.partial(Operation, routed=True)


def function(name, *arguments, **direct_options):
    """`cupy.name`, beside the direct call that does the same."""
    return routed(
        f"cupy.{name}",
        lambda a, *axis: getattr(cupyprims, name)(a, *arguments, *axis, **direct_options),
        lambda a, *axis: getattr(cupy, name)(a, *arguments, *axis),
    )


ARGMAX = routed("a.argmax", lambda a: cupyprims.argmax(a), lambda a: a.argmax())
MAX = routed("a.max", lambda a: cupyprims.max(a), lambda a: a.max())


def into(name, dtype=None):
    """A reduction of the first axis into an `out`, by default of the input's dtype."""
    return routed(
        " ".join(filter(None, (f"cupy.{name}", dtype, "out"))),
        lambda a, out: getattr(cupyprims, name)(a, 0, out=out),
        lambda a, out: getattr(cupy, name)(a, 0, out=out),
        operands=lambda a: (a, cupy.empty(a.shape[1:], dtype or a.dtype)),
    )


SORT = function("sort", stable=True)
IN_PLACE = routed(
    "a.sort",
    lambda a: cupyprims.sort(a, stable=True, out=a),
    lambda a: a.sort() or a,
    operands=lambda a: (a.copy(),),
)
HANDED_BACK = dataclasses.replace(IN_PLACE, ours=None)
SMALL = [ARGMAX, MAX, *map(function, ("argmin", "min", "ptp", "nanargmax", "argsort"))]
SMALL += [SORT, IN_PLACE, function("pad", 1)]
PARTITION_IN_PLACE = routed(
    "a.partition",
    None,
    lambda a: a.partition(5) or a[5],
    operands=lambda a: (a.copy(),),
)
SELECTIONS = [*map(function, ("unique", "median", "nanmedian")), function("percentile", 50)]
SELECTIONS += [function("partition", 5), function("argpartition", 5), PARTITION_IN_PLACE]


def example(name, program, inputs, shape, dtype="float32"):
    """With its arrays on the GPU, and again from the host and back."""

    def from_host(*arrays):
        results = program(*map(cupy.asarray, arrays))
        return tuple(x.get() for x in (results if isinstance(results, tuple) else [results]))

    inputs = functools.cache(inputs)
    on_gpu = routed(name, None, program, operands=lambda _: tuple(map(cupy.asarray, inputs())))
    copying = routed(f"{name} from the host", None, from_host, operands=lambda _: inputs())
    return Case(on_gpu, dtype, shape, SpedUp(3)), Case(copying, dtype, shape)


def sky():
    """A 16-bit mosaic of the Hubble deep field."""
    return (np.tile(peaks.photograph() * 60_000, (4, 4)).astype("u2"),)


def subtract_sky(frame):
    """Replaces hot pixels, and takes away a background that is estimated in wide windows."""
    typical = signal.medfilt2d(frame, 3)
    mended = cupy.where(frame // 2 > typical, typical, frame)
    return mended.astype("f4") - ndimage.percentile_filter(mended, 30, 25)


def find_spots(frame):
    """As in fluorescence microscopy: denoises, keeps what is smaller than a disc, marks maxima."""
    spots = ndimage.white_tophat(ndimage.median_filter(frame, 5), footprint=ball(25))
    return (spots == ndimage.maximum_filter(spots, 7)) & (spots > 3000)


CASES = [
    *(Case(operation, "float32", 10, CheapPatch()) for operation in SMALL),
    Case(IN_PLACE, "int32", 10, CheapPatch()),
    Case(into("max"), "float32", (2, 5), CheapPatch()),
    *(Case(into(name, "float64"), "float32", (2, 5)) for name in ("max", "median")),
    *(Case(into(name, "int32"), "float32", (2, 5)) for name in ("max", "argmax")),
    Case(function("nanmax"), "float32", 10),
    Case(function("nanmax"), "float32", 2**26),
    # Where CuPy is at its best: contiguous runs that it gives to CUB, and sorts that need no copy.
    Case(MAX, "float32", 2**28),
    Case(function("max"), "float32", (4096, 4096), axis=-1),
    Case(SORT, "float64", 2**14),
    *(Case(IN_PLACE, "float32", n, values="sorted") for n in (2**17, 2**24, 2**28)),
    *(Case(IN_PLACE, "float64", n, values="sorted") for n in (2**14, 2**17, 2**24, 2**27)),
    *(Case(IN_PLACE, "uint8", n, values="sorted") for n in (2**16, 2**24)),
    Case(SORT, "float64", 2**24, values="few"),
    Case(HANDED_BACK, "complex64", 10, values="sorted"),
    *(Case(operation, "float32", 10) for operation in SELECTIONS),
    *(Case(function("lexsort"), "float32", (3, n)) for n in (10, 10_000)),
    Case(PARTITION_IN_PLACE, "float32", 2**26),
    *example("stripes.py", stripes.remove_stripes, lambda: stripes.scan()[1:], (1801, 2560)),
    *example("ranks.py", ranks.z_scores, ranks.experiment, (200_000, 128)),
    *example("peaks.py", peaks.find_peaks, lambda: (peaks.photograph(),), (872, 1000)),
    *example("subtract_sky", subtract_sky, sky, (3488, 4000), "uint16"),
    *example("find_spots", find_spots, sky, (3488, 4000), "uint16"),
]


@contest(CASES)
def test_accel(benchmark, case, contender):
    measure(benchmark, case, contender)
