"""What the regimes share: their inputs, their result, and the choice to split outputs."""

from typing import NamedTuple

from cupyprims._core.specs import DeviceFacts, Launch
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.tuning import Tuning

LANES, LANE_BITS = 32, 5
PACK = 16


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


def bits_within(count: int) -> int:
    """The exponent of the greatest power of two that is not above ``count``, or 0."""
    return max(count, 1).bit_length() - 1


def bits_to_cover(count: int) -> int:
    """The exponent of the least power of two that is not below ``count``."""
    return (count - 1).bit_length()


def best_splits(problem: Problem, means: Means, blocks: int, per_sm: int, pieces: int) -> int:
    """Into how many to split each of ``blocks``, whose work comes in so many ``pieces``."""
    device, tuning, scratch_bytes = means
    resident = device.multiprocessors * per_sm

    def cost(splits: int) -> float:
        """The time, as bytes at full bandwidth. A thin last wave of blocks does not reach that."""
        waves, rest = divmod(blocks * splits, resident)
        slots = waves * resident + (rest and max(rest, tuning.saturating_share * resident))
        block_bytes = problem.bytes / (blocks * splits) + tuning.block_cost_bytes
        return slots * block_bytes + (splits > 1) * tuning.launch_cost_bytes

    affordable = scratch_bytes // (problem.outputs * problem.partial_bytes)
    most = min(pieces, affordable, tuning.most_splits)
    whole_waves = (waves * resident // blocks for waves in range(9))
    return min((max(1, min(splits, most)) for splits in whole_waves), key=cost)


def split_step(problem: Problem, launch: Launch, tiling: tuple[int, ...], splits: int) -> Step:
    partials = splits * problem.outputs if splits > 1 else 0
    launch = launch._replace(blocks=launch.blocks * splits)
    return Step(launch, tiling, splits, partials * problem.partial_bytes)
