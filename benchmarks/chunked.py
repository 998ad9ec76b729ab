"""Times cupyprims.dask on one GPU, and prints the tables in Markdown.

It needs 60 GB of GPU memory.
"""

import contextlib
import functools
import itertools
import statistics
import time

import cupy
import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import cupyprims.dask
from examples.cluster import noise
from tests.dask import large

ROUNDS = 9
CHUNKS, LENGTH, SIDE = 16, 2**28, 2**14
REDUCTIONS = {
    "argmin": (cupyprims.dask.argmin, da.argmin, 1.5),
    "top_k k=100": (lambda a: cupyprims.dask.top_k(a, 100).values, lambda a: da.topk(a, 100), 5),
}
#: Each is taken down so many columns.
QUANTILES = {
    "median": (cupyprims.dask.median, 1),
    "3 percentiles": (functools.partial(cupyprims.dask.percentile, q=[25, 50, 75]), 1),
    "101 percentiles": (functools.partial(cupyprims.dask.percentile, q=np.arange(101)), 1),
    "median of 16 columns": (cupyprims.dask.median, 16),
    "median of 16,384 columns": (cupyprims.dask.median, SIDE),
}
FILTERS = [("median_filter", size) for size in (3, 5, 9, 15)] + [("maximum_filter", 15)]
GRIDS = (CHUNKS, 1), (4, CHUNKS // 4)
SORT_SCALING, LEAD_ON_SORT, FILTER_SHARE = 15, 4, 0.8


def synchronize():
    cupy.cuda.runtime.deviceSynchronize()


def release():
    cupy.get_default_memory_pool().free_all_blocks()


def in_rows_of(a, length):
    """Views each chunk as a matrix."""
    chunks = (LENGTH // length,) * a.npartitions, (length,)
    meta = cupy.empty((0, 0), a.dtype)
    new_axis = 1 if a.ndim == 1 else None
    return a.map_blocks(cupy.reshape, (-1, length), chunks=chunks, new_axis=new_axis, meta=meta)


def image(grid):
    def draw(block_id):
        return cupy.random.default_rng(block_id).standard_normal((SIDE, SIDE), "f4")

    return da.map_blocks(
        draw, chunks=tuple((SIDE,) * n for n in grid), meta=cupy.empty((0, 0), "f4")
    )


class Local:
    """One of the schedulers that run tasks in this process."""

    def persisted(self, a):
        a = a.persist()
        synchronize()
        return a

    def forget_all_but(self, chunks):
        pass


class Cluster:
    def __init__(self, client):
        self.client = client

    def persisted(self, a):
        a = a.persist()
        wait(a)
        self.client.run(synchronize)
        return a

    def forget_all_but(self, chunks):
        """An equal call would find the last one's results."""
        while sum(map(len, self.client.has_what().values())) > chunks:
            time.sleep(0.02)
        time.sleep(0.05)


@contextlib.contextmanager
def cluster():
    """One worker with one thread, as dask-cuda starts for each GPU."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": None}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        yield Cluster(client)


def milliseconds(scheduler, a, call):
    """With the making of the graph. The first two rounds warm up."""
    times = []
    for _ in range(2 + ROUNDS):
        scheduler.forget_all_but(a.npartitions)
        start = time.perf_counter()
        call(a)
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[2:])


def fetched(function):
    return lambda a: function(a).compute().get()


def left_on_gpu(scheduler, function):
    return lambda a: scheduler.persisted(function(a))


def verdict(is_met):
    return "met" if is_met else "**missed**"


def marked(figure, is_met):
    return figure if is_met else f"**{figure}**"


def measure(name, scheduler):
    """Rows for the tables of the reductions, the sort and the quantiles."""
    sort, size = left_on_gpu(scheduler, cupyprims.dask.sort), CHUNKS * LENGTH
    tenths = [
        milliseconds(scheduler, scheduler.persisted(a), sort)
        for a in (noise(2, LENGTH)[: size // 10], noise(CHUNKS, LENGTH // 10))
    ]
    a, reductions, quantiles = scheduler.persisted(noise(CHUNKS, LENGTH)), [], []
    for case, (*contenders, factor) in REDUCTIONS.items():
        ours, theirs = map(fetched, contenders)
        assert (ours(a) == theirs(a)).all()
        ours, theirs = (milliseconds(scheduler, a, call) for call in (ours, theirs))
        cells = f"{ours:.1f}", f"{theirs:.1f} ({theirs / ours:.2f} x)"
        reductions.append([case, name, *cells, f"≥ {factor} x: {verdict(theirs >= factor * ours)}"])
    whole = milliseconds(scheduler, a, sort)
    for function, columns in QUANTILES.values():
        a = scheduler.persisted(in_rows_of(a, columns))
        ours = milliseconds(scheduler, a, fetched(functools.partial(function, axis=0)))
        lead = whole / ours
        shown = marked(f"{lead:.1f} x", lead >= LEAD_ON_SORT)
        quantiles.append(f"{ours:.1f} ({shown})")
    cells = (f"{tenth:.1f} ({whole / tenth:.1f} x)" for tenth in tenths)
    target = f"≤ {SORT_SCALING} x: {verdict(whole <= SORT_SCALING * min(tenths))}"
    return reductions, [name, f"{whole:.1f}", *cells, target], quantiles


def measure_both():
    with cluster() as scheduler:
        on_cluster = measure("cluster", scheduler)
    return measure("threads", Local()), on_cluster


def measure_filters(grid):
    """Beside the time to filter the same image as one array."""
    local, a = Local(), image(grid)

    def times(ndimage, operand, finish):
        filters = (functools.partial(getattr(ndimage, name), size=n) for name, n in FILTERS)
        return [milliseconds(local, a, lambda _, f=f: finish(f(operand))) for f in filters]

    release()
    whole = times(cupyprims.ndimage, a.compute(), lambda _: synchronize())
    release()
    chunked = times(cupyprims.dask.ndimage, local.persisted(a), local.persisted)
    for alone, ours in zip(whole, chunked, strict=True):
        shown = f"{alone / ours:.0%}"
        yield f"{alone:.1f}", f"{ours:.1f} ({marked(shown, alone >= FILTER_SHARE * ours)})"


def peak_chunks(function, chunks, check=None):
    release()
    a = noise(chunks, LENGTH)
    blocks = function(a).to_delayed()
    with large.watching_tasks() as peak:
        results = dask.compute(*blocks.flat, scheduler="synchronous")
    if check:
        release()
        check(results, (block.compute() for block in a.to_delayed()))
    return f"{peak.bytes / (a.itemsize * LENGTH):.2f}"


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


if __name__ == "__main__":
    reductions, sorts, quantiles = zip(*measure_both(), strict=True)
    print(f"Dask {dask.__version__}. Milliseconds, for {CHUNKS} chunks of 1 GiB of float32.\n")
    rows = sorted(itertools.chain(*reductions), key=lambda row: row[0])
    table(["case", "scheduler", "ours", "dask.array", "target"], rows)
    table(["sort on", "16 GiB", "a tenth, in 2 chunks", "a tenth, in 16", "target"], sorts)
    peaks = [
        peak_chunks(lambda a, f=f, n=n: f(in_rows_of(a, n), axis=0), CHUNKS)
        for f, n in QUANTILES.values()
    ]
    table(["case", "threads", "cluster", "peak"], zip(QUANTILES, *quantiles, peaks, strict=True))

    by_grid = [list(measure_filters(grid)) for grid in GRIDS]
    header = [x for n, m in GRIDS for x in ("one array", f"{n} x {m} chunks")]
    rows = zip(FILTERS, *by_grid, strict=True)
    table(["case", *header], ([f"{name} size={n}", *sum(x, ())] for (name, n), *x in rows))
    peak = peak_chunks(cupyprims.dask.sort, CHUNKS, large.assert_is_sort_of)
    print(f"The sort is exact, and a task's peak is {peak} chunks.")
    peak = peak_chunks(cupyprims.dask.argsort, CHUNKS // 2)
    print(f"In an argsort of half as many chunks it is {peak}.")
