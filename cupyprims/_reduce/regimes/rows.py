"""A contiguous reduced axis."""

from cupyprims._core.layout import Axis
from cupyprims._core.specs import PACK_BYTES, Launch, bits_to_cover, ceil_div
from cupyprims._reduce.problem import Problem
from cupyprims._reduce.regimes.common import (
    LANE_BITS,
    Means,
    Step,
    best_split,
    bits_within,
    split_step,
)
from cupyprims._reduce.tuning import Tuning


def step(problem: Problem, means: Means, least_run_bytes: int) -> Step | None:
    tuning, size = means.tuning, problem.element.size
    *others, run = problem.walk()
    if abs(run.stride) != size or run.extent * size < least_run_bytes:
        return None

    runs, team_bits = problem.length // run.extent, _team_bits(problem, means)
    group_bits = max(_thread_bits(problem, run.extent, tuning), team_bits - bits_within(runs))
    group_bits = min(group_bits, team_bits)
    threads = max(tuning.least_row_threads, 1 << team_bits)
    blocks = ceil_div(problem.outputs, threads >> team_bits)

    round_length = (tuning.packs * PACK_BYTES << group_bits) // size
    groups = 1 << team_bits - group_bits
    per_sm = means.blocks_per_sm(tuning.threads_per_sm, threads)
    rounds = ceil_div(run.extent, round_length)
    splits = best_split(problem, means, blocks, threads, per_sm, runs * rounds // groups).ways

    # Cut runs only as needed to give every group an equal share, and to keep places short.
    most_rounds = max(tuning.short_place_limit // round_length, 1)
    sharers = ceil_div(splits * groups, runs)
    segments_in_run = sharers * ceil_div(rounds, sharers * most_rounds)
    segment_length = min(ceil_div(rounds, segments_in_run) * round_length, tuning.short_place_limit)
    along_run = (*(segment_length * stride for stride in run.strides), segment_length)
    segments = [
        *(Axis(axis.extent, (*axis.strides, 0)) for axis in others),
        Axis(ceil_div(run.extent, segment_length), along_run),
    ]

    kernel = problem.kernel(
        "rows", kBackward=run.stride < 0, kPacks=tuning.packs, kMostThreads=tuning.small_row_threads
    )
    tiling = (
        *(team_bits, group_bits),
        *(run.extent, run.strides[1], segment_length, runs * segments[-1].extent),
        *problem.axes_words(segments, len(segments), 3),
    )
    return split_step(problem, tuning, Launch(kernel, blocks, threads), tiling, splits)


def _thread_bits(problem: Problem, length: int, tuning: Tuning) -> int:
    """The threads for so many elements, as an exponent. Two at least, to read whole sectors."""
    packs = length * problem.element.size // PACK_BYTES
    load = (problem.sides - 1) * (1 + problem.tracks_places)
    lane_bits = min(bits_within(packs // tuning.packs_across_lanes[load]), LANE_BITS)
    return max(1, lane_bits, bits_within(packs // tuning.packs_across_warps))


def _team_bits(problem: Problem, means: Means) -> int:
    device, tuning, _ = means
    size = problem.length * problem.element.size
    to_fill_the_device = ceil_div(device.multiprocessors * tuning.threads_per_sm, problem.outputs)
    bits = min(bits_to_cover(to_fill_the_device), bits_within(size // PACK_BYTES // tuning.packs))
    is_small = problem.bytes <= 4 * tuning.launch_cost_bytes
    most_threads = tuning.small_row_threads if is_small else tuning.most_row_threads
    return min(max(bits, _thread_bits(problem, problem.length, tuning)), bits_within(most_threads))
