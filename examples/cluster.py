"""Search and sort one array on all of this machine's GPUs. Needs dask-cuda; see docs/dask.md."""

import argparse

import cupy
import dask
import dask.array as da

import cupyprims.dask


def noise(chunks: int, length: int) -> da.Array:
    """Each chunk is made by the worker that needs it."""

    def draw(block_id: tuple[int]) -> cupy.ndarray:
        return cupy.random.default_rng(block_id[0]).standard_normal(length, dtype="float32")

    return da.map_blocks(draw, chunks=((length,) * chunks,), meta=cupy.empty(0, "float32"))


def report(a: da.Array) -> None:
    a = a.persist()
    extremes, top = dask.compute(cupyprims.dask.minmax_with_indices(a), cupyprims.dask.top_k(a, 3))
    print(f"The least of {a.size:,} is {float(extremes.min):.3f}, at {int(extremes.argmin):,}.")
    print(f"The greatest three are at {top.indices.tolist()}.")

    median = float(cupyprims.dask.quantile(a, 0.5, method="higher").compute())
    print(f"The upper median is {median:.5f}.")

    ordered = cupyprims.dask.sort(a)  # it stays on the workers: only these slices come back
    middle = a.size // 2
    first, centre, last = dask.compute(ordered[:1], ordered[middle : middle + 1], ordered[-3:])
    assert first.tolist() == [float(extremes.min)]
    assert last.tolist() == top.values.tolist()[::-1]
    assert centre.tolist() == [median]
    print("Sorted, it has the same ends and the same middle.")


if __name__ == "__main__":
    from dask_cuda import LocalCUDACluster
    from distributed import Client

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=16)
    parser.add_argument("--length", type=int, default=2**26, help="float32 elements in a chunk")
    parser.add_argument("--spill-at", default="0.8", help="as a share of a GPU, or like 2GB")
    options = parser.parse_args()
    with (
        LocalCUDACluster(device_memory_limit=options.spill_at) as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(cupyprims.dask.AccelPlugin())  # for CuPy calls in other tasks
        report(noise(options.chunks, options.length))
