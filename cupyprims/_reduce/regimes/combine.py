"""The second launch, after a step that split its outputs."""

from cupyprims._core.specs import Launch, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.regimes.common import Step, bits_within
from cupyprims._reduce.tuning import Tuning


def step(problem: Problem, splits: int, tuning: Tuning) -> Step:
    """Latency is all that counts, so each thread takes only a few parts."""
    thread_bits = bits_within(tuning.threads)
    low = max(thread_bits - bits_within(splits // tuning.parts_per_thread), 0)
    kernel = problem.kernel("combine", kThreads=tuning.threads)
    blocks = ceil_div(problem.outputs, 1 << low)
    return Step(Launch(kernel, blocks, tuning.threads), (low, thread_bits))
