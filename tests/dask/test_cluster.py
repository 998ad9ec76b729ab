"""On a real cluster: two worker processes on loopback, which share the GPU or each emulate one."""

import os
import signal

import cupy
import dask
import ml_dtypes
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import cupyprims.dask
from cupyprims import accel
from cupyprims.dask import ndimage
from examples import cluster as example
from tests import child, oracle, samples
from tests.dask.chunks import uploaded_by_chunk
from tests.filter import checks as filters
from tests.label.checks import answers
from tests.oracle import assert_equal, assert_same

pytestmark = pytest.mark.xdist_group("cluster")

LENGTH = 400 if hasattr(cupy, "emulated") else 300_000
HOST = samples.hard(np.dtype("f4"), 6 * LENGTH)
#: Chunks of unlike sizes: one is empty, and in `with_a_chunk_of_nans` the third is all NaN.
UNEVEN = (LENGTH, 0, 2 * LENGTH, 7, LENGTH, 2 * LENGTH - 7)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        # Otherwise the cluster drops a worker that is restarting 15 s after it was first killed.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=None, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def compute(client, *arrays):
    return dask.compute(*arrays, scheduler=client)


def test_results_are_numpys(client):
    a = uploaded_by_chunk(HOST, (UNEVEN,))
    extremes, top, order = compute(
        client,
        cupyprims.dask.minmax_with_indices(a, ignore_nan=True),
        cupyprims.dask.top_k(a, 5),
        cupyprims.dask.argsort(a, descending=True),
    )
    for result, answer in zip(extremes, oracle.extremes(HOST, ignore_nan=True), strict=True):
        assert_same(result, answer)
    expected = oracle.stable_order(HOST, descending=True)
    assert_same(top.indices, expected[:5])
    assert_same(order, expected)
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert [count > 0 for count in executed.values()] == [True, True]


def test_columns_cross_the_workers(client):
    host = HOST.reshape(-1, 12)
    a = uploaded_by_chunk(host, (len(host) // 6, -1))
    with client.as_current():  # so that Dask would choose its rechunking for clusters
        (found,) = compute(client, cupyprims.dask.sort(a, axis=0, stable=True))
    assert_same(found, np.sort(host, axis=0, stable=True))


def with_a_chunk_of_nans():
    host = np.random.default_rng(0).standard_normal(6 * LENGTH, "f4").round(2)
    host[LENGTH : 3 * LENGTH] = np.nan
    return host


def test_quantiles_and_the_nan_forms(client):
    a = uploaded_by_chunk(host := with_a_chunk_of_nans(), (UNEVEN,))
    cases = [
        (cupyprims.dask.median(a), np.float32("nan")),
        (cupyprims.dask.nanmedian(a), np.nanmedian(host)),
        (cupyprims.dask.nanpercentile(a, [1, 60, 100]), np.nanpercentile(host, [1, 60, 100])),
        (cupyprims.dask.median(a[a < 1]), np.median(host[host < 1])),
        (cupyprims.dask.sort(a[a < 1]), np.sort(host[host < 1])),
        (cupyprims.dask.min(a[a > 1]), host[host > 1].min()),
        (cupyprims.dask.nanmax(a), np.nanmax(host)),
        (cupyprims.dask.nanargmin(a), np.nanargmin(host)),
        (cupyprims.dask.unique(a), np.unique(host)),
    ]
    assert_cases(client, cases)


def assert_cases(client, cases):
    for found, (_, expected) in zip(compute(client, *(x for x, _ in cases)), cases, strict=True):
        assert_equal(found, np.asarray(expected))


def test_filters_labels_and_columns(client):
    host, chunks = (
        with_a_chunk_of_nans().reshape(-1, 4),
        ((LENGTH // 4, 0, LENGTH // 2, 1, 3 * LENGTH // 4 - 1), 3),
    )
    labels = np.arange(host.size, dtype="i4").reshape(host.shape) // LENGTH
    a, regions = uploaded_by_chunk(host, chunks), uploaded_by_chunk(labels, chunks)
    _, greatest, _, at_greatest, _ = answers(host, labels, range(7))
    cases = [
        (
            ndimage.median_filter(a, 3, mode="wrap"),
            filters.expected("median", host, size=3, mode="wrap"),
        ),
        (ndimage.maximum(a, regions, list(range(7))), greatest),
        (ndimage.maximum_position(a, regions, range(7)), at_greatest),
        (cupyprims.dask.nanmedian(a, 0), np.nanmedian(host, 0)),
    ]
    assert_cases(client, cases)


def test_bfloat16_keeps_its_dtype(client):
    host = samples.hard(np.dtype(ml_dtypes.bfloat16), 3 * LENGTH)
    whole, table = cupy.asarray(host), host.reshape(-1, 4)
    a, columns = uploaded_by_chunk(host, LENGTH), uploaded_by_chunk(table, (LENGTH // 4, 4))
    # The chunks start on one worker and are worked on by the other, so Dask sends each.
    holder, other = client.nthreads()
    a, columns = client.persist([a, columns], workers=[holder])
    cases = [
        (cupyprims.dask.nanmax(a), cupyprims.nanmax(whole).get()),
        (cupyprims.dask.nanmedian(a), cupyprims.nanmedian(whole).get()),
        (cupyprims.dask.sort(a), cupyprims.sort(whole).get()),
        (cupyprims.dask.sort(columns, 0), cupyprims.sort(whole.reshape(-1, 4), 0).get()),
        (cupyprims.dask.unique(a), cupyprims.unique(whole).get()),
        (cupyprims.dask.top_k(a, 3).values, cupyprims.top_k(whole, 3).values.get()),
        (ndimage.minimum_filter(a, 3), cupyprims.ndimage.minimum_filter(whole, 3).get()),
    ]
    for result, expected in cases:
        assert_equal(client.compute(result, workers=[other]).result(), expected)


def test_the_examples_work(client, capsys):
    with dask.config.set(scheduler=client):
        example.report(example.noise(4, LENGTH))
    assert "it has the same ends" in capsys.readouterr().out


@pytest.mark.gpu("dask-cuda looks for GPUs")
def test_the_example_on_dask_cuda_with_a_tenth_of_the_room():
    pytest.importorskip("dask_cuda")
    script = child.ROOT / "examples" / "cluster.py"
    assert "it has the same ends" in child.output(script, "--length=4000000", "--spill-at=25MB")


class Kill(WorkerPlugin):
    """Kills the first worker to finish a task of that step, with all that it holds."""

    def __init__(self, step, marker):
        self.step, self.marker = step, marker

    def transition(self, key, start, finish, **details):
        if (start, finish) == ("executing", "memory") and self.step in str(key):
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    "step", ["split-stage", "merge", "nanquantile-bracket", "nanquantile-sieve"]
)
@pytest.mark.slow
def test_a_sort_or_a_quantile_survives_a_killed_worker(client, tmp_path, step):
    before = set(client.run(os.getpid).values())
    client.register_plugin(Kill(step, tmp_path / "killed"), name="kill")
    if "quantile" in step:
        a = uploaded_by_chunk(host := with_a_chunk_of_nans(), (UNEVEN,))
        result, expected = cupyprims.dask.nanquantile(a, 0.4), np.nanquantile(host, 0.4)
    else:
        result = cupyprims.dask.sort(uploaded_by_chunk(HOST, LENGTH), stable=True)
        expected = np.sort(HOST, stable=True)
    assert_same(*compute(client, result), expected)

    client.wait_for_workers(2)
    client.unregister_worker_plugin("kill")
    assert len(before - set(client.run(os.getpid).values())) == 1


def calls_taken_by_accel():
    accel.stats(reset=True)
    cupy.asarray(HOST[:10]).argmax()
    return sum(calls.taken for calls in accel.stats().values())


@pytest.mark.slow
def test_the_plugin_turns_accel_on_and_off(client):
    def taken():
        return list(client.run(calls_taken_by_accel).values())

    assert taken() == [0, 0]
    for _ in range(2):
        client.register_plugin(cupyprims.dask.AccelPlugin())
    assert taken() == [1, 1]
    client.restart_workers(list(client.nthreads())[:1])
    client.wait_for_workers(2)
    assert taken() == [1, 1]
    client.unregister_worker_plugin(cupyprims.dask.AccelPlugin.name)
    assert taken() == [0, 0]
