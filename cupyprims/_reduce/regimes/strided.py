"""Any layout."""

from cupyprims._core.specs import SECTOR_BYTES, Launch, bits_to_cover, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.regimes.common import (
    LANE_BITS,
    Means,
    Step,
    best_split,
    bits_within,
    split_step,
)


def step(problem: Problem, means: Means) -> Step:
    tuning, walk = means.tuning, problem.walk()
    thread_bits = bits_within(tuning.threads)
    low, team_bits = 0, min(bits_within(problem.length // tuning.strided_loads), thread_bits)
    if problem.kept and 0 < problem.kept[-1].stride <= max(abs(walk[-1].stride), SECTOR_BYTES):
        # Neighbouring outputs lie closest, so a warp reads across them.
        low = max(min(bits_to_cover(problem.kept[-1].extent), LANE_BITS), thread_bits - team_bits)
        team_bits = thread_bits - low

    blocks = ceil_div(problem.outputs, tuning.threads >> team_bits)
    per_sm = means.blocks_per_sm(tuning.threads_per_sm, tuning.threads)
    batches = problem.length // (tuning.strided_loads << team_bits)
    splits = best_split(problem, means, blocks, tuning.threads, per_sm, batches).ways
    loads = tuning.strided_loads // (2 if problem.element.size > 8 else 1)
    kernel = problem.kernel("strided", kLoads=loads, kThreads=tuning.threads, kBlocksPerSm=per_sm)
    tiling = (low, low + team_bits, *problem.axes_words(walk, len(walk), 2))
    return split_step(problem, tuning, Launch(kernel, blocks, tuning.threads), tiling, splits)
