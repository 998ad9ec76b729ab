"""What the regimes share: their inputs, their result, and the choice to split outputs."""

from typing import NamedTuple

from cupyprims._core.specs import LANES, DeviceFacts, Launch, bits_to_cover
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.tuning import Tuning

LANE_BITS = bits_to_cover(LANES)
COUNTER_BYTES = 16  # scratch memory starts with a count of the blocks that have finished


class Means(NamedTuple):
    """What a plan may use."""

    device: DeviceFacts
    tuning: Tuning
    scratch_bytes: int

    def blocks_per_sm(self, threads_per_sm: int, threads: int) -> int:
        return max(min(threads_per_sm, self.device.threads_per_sm) // threads, 1)


class Step(NamedTuple):
    launch: Launch
    tiling: tuple[int, ...]  # `Tiling` in the kernel
    splits: int = 1
    scratch_bytes: int = 0
    last_block_combines: bool = False


def bits_within(count: int) -> int:
    """The exponent of the greatest power of two that is not above ``count``, or 0."""
    return max(count, 1).bit_length() - 1


class Split(NamedTuple):
    cost: float  # the time, as bytes at full bandwidth
    ways: int


def best_split(
    problem: Problem, means: Means, blocks: int, threads: int, per_sm: int, pieces: int
) -> Split:
    """Into how many to split each of ``blocks``, whose work comes in so many ``pieces``."""
    device, tuning, scratch_bytes = means
    resident = device.multiprocessors * per_sm
    saturating = device.multiprocessors * min(tuning.saturating_threads_per_sm / threads, per_sm)

    def priced(ways: int) -> Split:
        waves, rest = divmod(blocks * ways, resident)
        slots = waves * resident + (rest and max(rest, saturating))
        cost = slots * (problem.bytes / (blocks * ways) + tuning.block_cost_bytes)
        if ways > 1:
            launches = 0.5 if _suits_last_block(problem, ways, tuning) else 1  # half for a memset
            cost += launches * tuning.launch_cost_bytes
        return Split(cost, ways)

    affordable = (scratch_bytes - COUNTER_BYTES) // (problem.outputs * problem.partial_bytes)
    most = min(pieces, affordable, tuning.most_splits)
    choices = [waves * resident // blocks for waves in range(9)]
    if _suits_last_block(problem, 2, tuning):
        choices.append(tuning.last_block_parts // problem.outputs)
    return min(priced(max(1, min(ways, most))) for ways in choices)


def _suits_last_block(problem: Problem, splits: int, tuning: Tuning) -> bool:
    is_host_bound = problem.bytes <= tuning.last_block_input_bytes
    return is_host_bound and splits * problem.outputs <= tuning.last_block_parts


def split_step(
    problem: Problem, tuning: Tuning, launch: Launch, tiling: tuple[int, ...], splits: int
) -> Step:
    if splits == 1:
        return Step(launch, tiling)
    scratch_bytes = COUNTER_BYTES + splits * problem.outputs * problem.partial_bytes
    launch = launch._replace(blocks=launch.blocks * splits)
    return Step(launch, tiling, splits, scratch_bytes, _suits_last_block(problem, splits, tuning))
