"""On a real cluster: two worker processes on loopback, which share the GPU or each emulate one."""

import os
import signal

import cupy
import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import cupyprims.dask
from cupyprims import accel
from examples import cluster as example
from tests import child, oracle, samples
from tests.dask.chunks import uploaded_by_chunk
from tests.oracle import assert_same

pytestmark = pytest.mark.xdist_group("cluster")

LENGTH = 400 if hasattr(cupy, "emulated") else 300_000
HOST = samples.hard(np.dtype("f4"), 6 * LENGTH)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=None, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def compute(client, *arrays):
    return dask.compute(*arrays, scheduler=client)


def test_results_are_numpys(client):
    a = uploaded_by_chunk(HOST, ((LENGTH, 0, 2 * LENGTH, 7, LENGTH, 2 * LENGTH - 7),))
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


@pytest.mark.parametrize("step", ["split-stage", "merge"])
@pytest.mark.slow
def test_a_sort_survives_a_killed_worker(client, tmp_path, step):
    before = set(client.run(os.getpid).values())
    client.register_plugin(Kill(step, tmp_path / "killed"), name="kill")
    result = cupyprims.dask.sort(uploaded_by_chunk(HOST, LENGTH), stable=True)
    (found,) = compute(client, result)
    assert_same(found, np.sort(HOST, stable=True))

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
