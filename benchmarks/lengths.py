"""Sweeps the lengths of 2**26 float32 elements' segments, and prints a table in microseconds."""

import functools
import statistics

import cupy

from benchmarks import test_segments as operations
from benchmarks.clock import seconds_per_call
from benchmarks.distributions import draw
from benchmarks.measure import torch
from cupyprims import segmented

SIZE = 2**26
MEANS = (1, 4, 15, 60, 300, 2000, 10**4, 10**5, 10**6)
MIXES = (*(f"about{mean}" for mean in MEANS), "power", "mostly_empty", "one_half")
OURS_ALONE = {
    "argsort": segmented.argsort,
    "top_k, k=10": functools.partial(segmented.top_k, k=10),
    "median": segmented.median,
}


def microseconds(call):
    call()
    if (once := seconds_per_call(call, 1)) > 0.01:
        return once * 1e6
    return (
        statistics.median(seconds_per_call(call, round(0.005 / once) + 1) for _ in range(5)) * 1e6
    )


def contest(operation, array):
    """Our time and the peers', once their answers are known to be ours."""
    operands, essence = operation.operands(array), operation.essence or (lambda _, found: found)
    ours = functools.partial(operation.ours, *operands)
    peers = (
        operation.cub(*operands),
        functools.partial(operation.torch, *map(torch.from_dlpack, operands)),
    )
    for peer in peers:
        assert cupy.array_equal(essence(array, ours()), essence(array, cupy.asarray(peer())))
    return [microseconds(call) for call in (ours, *peers)]


def main():
    array = draw(cupy, "f4", SIZE, "plain")
    header = ["lengths", "argmax", "CUB", "PyTorch", "sort", "CUB", "PyTorch", *OURS_ALONE]
    print(f"| {' | '.join(header)} |\n| --- |{' --: |' * (len(header) - 1)}")
    for mix in MIXES:
        times = [*contest(operations.argmax(mix), array), *contest(operations.sort(mix), array)]
        offsets = operations.with_offsets(SIZE, mix)
        times += (microseconds(functools.partial(f, array, offsets)) for f in OURS_ALONE.values())
        print(f"| {mix} | {' | '.join(f'{x:,.0f}' for x in times)} |", flush=True)


if __name__ == "__main__":
    main()
