"""What the host costs: shapes that never repeat, accel on small arrays, and a first call.

Each table needs its own way of timing, so they run here and not under pytest.
"""

import argparse
import contextlib
import functools
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import cupy

import cupyprims
from cupyprims import accel
from cupyprims._core import launcher

ROUNDS, CALLS = 7, 300
MOST_EXTRA_MICROSECONDS = 5
MOST_WINDOW_SECONDS = 2.5
MOST_COMPILE_SECONDS = 1.5


def microseconds(call, arrays):
    """The mean time of a call, so that the making of any new template counts."""
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for array in arrays:
        call(array)
    cupy.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) / len(arrays) * 1e6


def views(sides, count, crops=False):
    """Up to `count` arrays, no two of one shape. Each side lies in its range."""
    rng = random.Random(0)
    shapes = list(dict.fromkeys(tuple(rng.randint(*x) for x in sides) for _ in range(8 * count)))
    whole = cupy.random.default_rng(0).standard_normal([high + crops for _, high in sides], "f4")
    if crops:
        return [whole[tuple(map(slice, shape))] for shape in shapes[:count]]
    return [whole.ravel()[: math.prod(shape)].reshape(shape) for shape in shapes[:count]]


def compile_for(calls):
    """Takes pairs of a function and its arrays."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda pair: microseconds(*pair), calls))


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n| --- |{' --: |' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def with_axis(function, axis, *arguments):
    return lambda a: function(a, *arguments, axis=axis)


def new_shapes():
    whole = {
        "argmax": cupyprims.argmax,
        "minmax_with_indices": cupyprims.minmax_with_indices,
        "sort": with_axis(cupyprims.sort, None),
        "median": cupyprims.median,
        "percentile 90": lambda a: cupyprims.percentile(a, 90),
        "top_k k=5": with_axis(cupyprims.top_k, None, 5),
        "unique": cupyprims.unique,
        "pad reflect 3": lambda a: cupyprims.pad(a, 3, "reflect"),
        "brev": lambda a: cupyprims.intrinsics.brev(a.view("u4")),
    }
    along = {
        f"{name} axis={axis}": with_axis(getattr(cupyprims, name), axis)
        for name in ("argmax", "sort", "median")
        for axis in (-1, 0)
    }
    count = (ROUNDS + 1) * CALLS
    inputs = {
        "2,000 to 8,000": (views([(2000, 8000)], count), whole),
        "100,000 to 200,000": (views([(100_000, 200_000)], count), whole),
        "30 to 300 on each side": (views([(30, 300)] * 2, count), whole | along),
        "crops of that size": (views([(30, 300)] * 2, count, True), {"argmax": cupyprims.argmax}),
    }
    compile_for((call, arrays) for arrays, calls in inputs.values() for call in calls.values())
    for label, (arrays, calls) in inputs.items():
        for name, call in calls.items():
            launcher.forget_plans()
            # Each round meets its shapes for the first time, and then for the second.
            rounds = (arrays[i * CALLS : (i + 1) * CALLS] for i in range(ROUNDS + 1))
            (first, _), *later = [(microseconds(call, x), microseconds(call, x)) for x in rounds]
            repeated = statistics.median(again for _, again in later)
            extra = statistics.median(new - again for new, again in later)
            flag = ", **missed**" if extra > MOST_EXTRA_MICROSECONDS else ""
            yield f"{name}, {label}", f"{repeated:.1f}", f"{extra:+.1f}{flag}", f"{first:.0f}"


def speed_up(call, arrays):
    """Of accel over CuPy alone, on shapes that are new to it. The two take turns."""
    ratios = []
    for _ in range(ROUNDS):
        times = []
        for mode in (contextlib.nullcontext, accel.enabled):
            launcher.prepare.cache_clear()
            with mode():
                times.append(microseconds(call, arrays))
        ratios.append(times[0] / times[1])
    return statistics.median(ratios)


def named(name, *arguments, **options):
    return lambda a: getattr(cupy, name)(a, *arguments, **options)


def under_accel():
    whole = {name: named(name) for name in ("max", "argmax", "ptp", "nanmax", "nanargmax")}
    whole |= {name: named(name) for name in ("sort", "argsort", "median", "nanmedian", "unique")}
    whole |= {name: named(name, 0) for name in ("partition", "argpartition")}
    whole |= {"percentile": named("percentile", 90), "pad": named("pad", 3, "edge")}
    along = {
        f"{name} axis={axis}": named(name, axis=axis)
        for name in ("max", "argmax", "sort", "median")
        for axis in (-1, 0)
    }
    sizes = (1, 40), (500, 1000), (4000, 8000), (30_000, 60_000), (1 << 19, 1 << 20)
    cases = []
    for calls, rank in ((whole, 1), (along, 2)):
        by_size = [views([[round(x ** (1 / rank)) for x in size]] * rank, 40) for size in sizes]
        cases += [(name, call, by_size) for name, call in calls.items()]
    for mode in (contextlib.nullcontext, accel.enabled):
        with mode():
            compile_for((call, arrays) for _, call, by_size in cases for arrays in by_size)
    for name, call, by_size in cases:
        yield name, *(f"{speed_up(call, arrays):.2f} x" for arrays in by_size)


def masked_regions():
    """A loop over the 300 regions of a label image, which have 2,000 to 4,000 pixels."""
    sizes = random.Random(0).sample(range(2000, 4001), 300)
    labels = cupy.full(1 << 20, -1, "i4")
    labels[: sum(sizes)] = cupy.repeat(cupy.arange(300), sizes)
    image = cupy.random.default_rng(0).standard_normal((1024, 1024), "f4")
    masks = [labels.reshape(image.shape) == label for label in range(300)]
    for name, work, target in (
        ("max and argmax", lambda a: (a.max(), a.argmax()), 1.05),
        ("sort and median", lambda a: (cupy.sort(a), cupy.median(a)), 1.3),
    ):
        ratio = speed_up(functools.partial(lambda mask, work: work(image[mask]), work=work), masks)
        yield name, f"{ratio:.2f} x", f"≥ {target} x: {'met' if ratio >= target else '**missed**'}"


FIRST_CALL = """
import time, cupy, numpy, cupyprims
a = cupy.asarray(numpy.random.default_rng(0).normal(0, 999, {length}).astype("{dtype}"))
{setup}
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""


def first_call_seconds(call, dtype, length, setup=""):
    with tempfile.TemporaryDirectory() as cache:
        script = FIRST_CALL.format(call=call, dtype=dtype, length=length, setup=setup)
        empty = {"CUPY_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1", "CUPYPRIMS_COMPILE": "lazy"}
        return float(
            subprocess.check_output([sys.executable, "-c", script], env=os.environ | empty)
        )


def first_calls():
    direct = [
        (f"cupyprims.{call}", dtype, length)
        for call, dtype, length in (
            ("argmax(a)", "f4", 1 << 20),
            ("sort(a)", "f4", 3000),
            ("sort(a, stable=True)", "f4", 1 << 24),
            ("argsort(a)", "f8", 1 << 24),
            ("argsort(a)", "c16", 1 << 20),
            ("median(a)", "f8", 1 << 24),
            ("top_k(a, 1000)", "f8", 1 << 24),
            ("unique(a, return_inverse=True, return_counts=True)", "i4", 1 << 22),
            ("unique(a.reshape(-1, 4), axis=0)", "f4", 1 << 20),
            ("lexsort([a, a])", "f4", 1 << 20),
            ("searchsorted(a, a)", "f4", 1 << 24),
            ("isin(a, a[:1000])", "i8", 1 << 24),
            ("rankdata(a)", "f4", 1 << 24),
            ("rankdata(a.reshape(-1, 1 << 14), axis=1)", "f4", 1 << 24),
            ("nanquantile(a, 0.3)", "f4", 1 << 24),
            ("segmented.argmax(a, range(0, a.size, 15))", "f4", 1 << 20),
            ("segmented.sort(a, range(0, a.size, 15))", "f4", 1 << 20),
            ("segmented.argsort(a, 3 ** numpy.arange(13))", "f8", 1 << 20),
            ("segmented.median(a, 3 ** numpy.arange(13))", "f4", 1 << 20),
            ("ndimage.extrema(a, a.view('u1')[: a.size], [7, 1])", "f4", 1 << 20),
            ("ndimage.median(a, a.view('u1')[: a.size], [7, 1])", "f4", 1 << 20),
        )
    ]
    routed = [(x, "i4", 1 << 22) for x in ("cupy.isin(a, a[::2])", "cupy.unique(a, False, True)")]
    jobs = [*direct, *routed, *((*case, "cupyprims.accel.install()") for case in routed)]
    seconds = [first_call_seconds(*job) for job in jobs]
    for (call, dtype, length), taken in zip(direct, seconds, strict=False):
        flag = ", **missed**" if taken > MOST_COMPILE_SECONDS else ""
        yield f"`{call}`, {length:,} {cupy.dtype(dtype)}", f"{taken:.2f}{flag}"
    for (call, *_), stock, ours in zip(routed, seconds[-4:], seconds[-2:], strict=False):
        yield f"`{call}`, more than without accel", f"{ours - stock:+.2f}"


def first_windows():
    """The largest network of each kind, and one window for each other kernel."""
    for name, window, dtype in (
        *(("median", size, "f4") for size in ((1, 3, 3), (1, 9, 9), (1, 11, 11), 5, (1, 1, 141))),
        ("median", (1, 11, 11), "f2"),
        ("median", (1, 7, 7), "f8"),
        ("median", (1, 1, 61), "f8"),
        *(("median", (1, width, width), "f4") for width in (15, 101, 201)),
        ("maximum", 101, "f4"),
    ):
        call = f"cupyprims.ndimage.{name}_filter(a.reshape(64, 128, 512), {window})"
        taken = first_call_seconds(call, dtype, 1 << 22)
        flag = ", **missed**" if taken > MOST_WINDOW_SECONDS else ""
        yield f"`{name}_filter`, size {window}, {cupy.dtype(dtype)}", f"{taken:.2f}{flag}"


TABLES = {
    new_shapes: ("float32", "repeated, µs", "new shape", f"mean of the first {CALLS}"),
    under_accel: ("elements up to", "40", "1,000", "8,000", "60,000", "2^20"),
    masked_regions: ("`a[mask]`, and then", "under accel", "target"),
    first_calls: ("first call, with an empty cache", "seconds"),
    first_windows: ("first call with a window", "seconds"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=", ".join(table.__name__ for table in TABLES))
    wanted = parser.parse_args().tables
    for table, header in TABLES.items():
        if table.__name__ in wanted or not wanted:
            print_table(header, table())
