"""A whole contiguous array."""

from cupyprims._core.specs import PACK_BYTES, Launch, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.regimes.common import COUNTER_BYTES, Means, Step

_BYTES_PER_BLOCK = 32  # `TileScratch` in the kernel: at most two candidates
_NO_TILING = (0,)


def step(problem: Problem, means: Means) -> Step | None:
    device, tuning, scratch_bytes = means
    along, *more = problem.reduced
    if problem.kept or more or (along.extent > 1 and along.stride != problem.element.size):
        return None
    threads = tuning.flat_threads
    per_sm = means.blocks_per_sm(tuning.threads_per_sm, threads)
    kernel = problem.kernel("flat", kThreads=threads, kPacks=tuning.packs, kBlocksPerSm=per_sm)
    blocks = min(
        ceil_div(problem.bytes, threads * tuning.packs * PACK_BYTES),
        device.multiprocessors * per_sm,
        (scratch_bytes - COUNTER_BYTES) // _BYTES_PER_BLOCK,
    )
    if problem.bytes <= tuning.flat_one_block_bytes or blocks <= 1:
        return Step(Launch(kernel, 1, threads), _NO_TILING)
    scratch_bytes = COUNTER_BYTES + blocks * _BYTES_PER_BLOCK
    return Step(
        Launch(kernel, blocks, threads), _NO_TILING, 1, scratch_bytes, last_block_combines=True
    )
