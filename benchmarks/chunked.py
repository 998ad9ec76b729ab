"""Times cupyprims.dask beside dask.array on one GPU, and prints the tables in Markdown.

It needs 60 GB of GPU memory.
"""

import contextlib
import itertools
import statistics
import time

import cupy
import dask
import dask.array as da
from distributed import Client, LocalCluster, wait

import cupyprims.dask
from examples.cluster import noise
from tests.dask import large

ROUNDS = 9
CHUNKS, LENGTH = 16, 2**28
REDUCTIONS = {
    "argmin": (cupyprims.dask.argmin, da.argmin, 1.5),
    "top_k k=100": (lambda a: cupyprims.dask.top_k(a, 100).values, lambda a: da.topk(a, 100), 5),
}
SORT_SCALING = 15


def synchronize():
    cupy.cuda.runtime.deviceSynchronize()


def release():
    cupy.get_default_memory_pool().free_all_blocks()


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


def verdict(is_met):
    return "met" if is_met else "**missed**"


def measure(name, scheduler):
    """Rows for the reductions' table, and one for the sort's."""

    def sort_time(a):
        return milliseconds(scheduler, a, lambda a: scheduler.persisted(cupyprims.dask.sort(a)))

    size = CHUNKS * LENGTH
    tenths = [
        sort_time(scheduler.persisted(a))
        for a in (noise(2, LENGTH)[: size // 10], noise(CHUNKS, LENGTH // 10))
    ]
    a, rows = scheduler.persisted(noise(CHUNKS, LENGTH)), []
    for case, (*contenders, factor) in REDUCTIONS.items():
        ours, theirs = map(fetched, contenders)
        assert (ours(a) == theirs(a)).all()
        ours, theirs = (milliseconds(scheduler, a, call) for call in (ours, theirs))
        target = f"≥ {factor} x: {verdict(theirs >= factor * ours)}"
        rows.append([case, name, f"{ours:.1f}", f"{theirs:.1f} ({theirs / ours:.2f} x)", target])
    whole = sort_time(a)
    cells = (f"{tenth:.1f} ({whole / tenth:.1f} x)" for tenth in tenths)
    target = f"≤ {SORT_SCALING} x: {verdict(whole <= SORT_SCALING * min(tenths))}"
    return rows, [name, f"{whole:.1f}", *cells, target]


def peak_chunks(function, chunks, check=None):
    release()
    a = noise(chunks, LENGTH)
    blocks = function(a).to_delayed()
    with large.watching_tasks() as peak:
        results = dask.compute(*blocks, scheduler="synchronous")
    if check:
        release()
        check(results, (block.compute() for block in a.to_delayed()))
    return peak.bytes / (a.itemsize * LENGTH)


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def measure_all():
    with cluster() as scheduler:
        on_cluster = measure("cluster", scheduler)
    for name in ("synchronous", "threads"):
        with dask.config.set(scheduler=name):
            yield measure(name, Local())
    yield on_cluster


if __name__ == "__main__":
    reductions, sorts = zip(*measure_all(), strict=True)
    print(f"Dask {dask.__version__}. Milliseconds, for {CHUNKS} chunks of 1 GiB of float32.\n")
    rows = sorted(itertools.chain(*reductions), key=lambda row: row[0])
    table(["case", "scheduler", "ours", "dask.array", "target"], rows)
    table(["sort on", "16 GiB", "a tenth, in 2 chunks", "a tenth, in 16", "target"], sorts)
    peak = peak_chunks(cupyprims.dask.sort, CHUNKS, large.assert_is_sort_of)
    print(f"The sort is exact, and a task's peak is {peak:.2f} chunks.")
    peak = peak_chunks(cupyprims.dask.argsort, CHUNKS // 2)
    print(f"In an argsort of half as many chunks it is {peak:.2f}.")
