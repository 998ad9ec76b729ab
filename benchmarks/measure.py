"""How one contender is checked and timed on one case."""

import contextlib
import functools
import statistics

import cupy
import pytest

from benchmarks import cub
from benchmarks.cases import ACCEL, OURS, PEERS
from benchmarks.clock import device_clock, seconds_per_call
from cupyprims import accel

try:
    import torch
except ImportError:
    torch = None

ROUNDS = 15
ROUND_SECONDS = 0.01
SWEEP_ROUNDS = 5
SWEEP_ROUND_SECONDS = 0.002


@functools.cache
def copy_bandwidth():
    """Bytes read plus bytes written in a second, by a large device-to-device copy."""
    source = cupy.random.default_rng(0).random(2**28, "f4")
    copy = functools.partial(cupy.copyto, cupy.empty_like(source), source)
    return 2 * source.nbytes / statistics.median(seconds_per_call(copy, 10) for _ in range(ROUNDS))


def contest(cases):
    """Decorates a test so that it runs every available contender on each case in turn."""

    def enters(case, contender):
        if contender == "PyTorch":
            return torch and torch.cuda.is_available() and case.operation.torch
        if contender == "CUB":
            return case.cub and cub.library()
        if contender == ACCEL:
            return case.operation.routed
        return case.operation.ours if contender == OURS else case.operation.cupy

    # The host's speed drifts, so accel runs between the two that it is compared with.
    names = (OURS, ACCEL, *PEERS)
    entries = [(case, name) for case in cases for name in names if enters(case, name)]
    parametrize = pytest.mark.parametrize(("case", "contender"), entries, ids=str)
    return lambda test: pytest.mark.benchmark(timer=device_clock)(parametrize(test))


def _call(case, contender, operands):
    operation, axis = case.operation, () if case.axis is None else (case.axis,)
    if contender == "CUB":
        return case.cub(*operands) or pytest.skip("cub.cu has no entry for this dtype")
    if contender == "PyTorch":
        tensors = (_tensor(x, operation.torch_batches) for x in operands)
        return functools.partial(operation.torch, *tensors, *axis)
    function = operation.ours if contender == OURS else operation.cupy
    return functools.partial(function, *operands, *axis)


def _tensor(operand, as_batch):
    if not isinstance(operand, cupy.ndarray):
        return operand
    return torch.from_dlpack(operand[None] if as_batch else operand)


def _arrays(results):
    return [cupy.asarray(x) for x in (results if isinstance(results, tuple) else [results])]


def _are_equal(a, b):
    return cupy.array_equal(a, b) or cupy.array_equal(a, b, equal_nan=True)


def _scratch_bytes(call):
    """What a fresh pool had to take from the device, less the results."""
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        results = call()
    scratch = pool.total_bytes() - pool.used_bytes()
    del results
    pool.free_all_blocks()
    return scratch


def measure(benchmark, case, contender):
    operands = case.operation.operands(case.input())
    reference = _call(case, OURS if case.operation.ours else "CuPy", operands)
    expected = None if contender == OURS else _arrays(reference())
    with accel.enabled() if contender == ACCEL else contextlib.nullcontext():
        call = _call(case, contender, operands)
        _check(benchmark, case, contender, operands, call, expected)
        del expected
        _time(benchmark, case, call)


def _check(benchmark, case, contender, operands, call, expected):
    results = _arrays(call())
    if contender == "PyTorch" and case.operation.torch_batches:
        results = [result[0] for result in results]
    benchmark.group = str(case)
    benchmark.extra_info["contender"] = contender
    if contender == OURS:
        input_bytes = sum(x.nbytes for x in operands if isinstance(x, cupy.ndarray))
        traffic = input_bytes + sum(result.nbytes for result in results)
        benchmark.extra_info |= {
            "input_bytes": input_bytes,
            "traffic_bytes": traffic,
            "floor_seconds": traffic / copy_bandwidth(),
            "scratch_bytes": _scratch_bytes(call),
        }
    else:
        if essence := case.operation.essence:
            expected, results = ([essence(operands[0], *x)] for x in (expected, results))
        tolerance = case.operation.tolerance
        agree = functools.partial(cupy.allclose, atol=tolerance) if tolerance else _are_equal
        assert all(agree(a, b) for a, b in zip(expected, results, strict=True))


def _time(benchmark, case, call):
    rounds, seconds = (SWEEP_ROUNDS, SWEEP_ROUND_SECONDS) if case.sweep else (ROUNDS, ROUND_SECONDS)
    if (once := seconds_per_call(call, 1)) > 5 * seconds:  # so slow that noise does not matter
        benchmark.pedantic(call, rounds=1 if case.sweep else 5)
        return
    repeats = max(3, round(seconds / min(once, seconds_per_call(call, 3))))
    benchmark.pedantic(call, rounds=rounds, iterations=repeats, warmup_rounds=1)
