"""Plans a selection in segments, in which each goes to the regime that a row of its length would."""

from typing import Any

from cupyprims._core.dtypes import Format, unsigned
from cupyprims._core.layout import Axis, divisor
from cupyprims._core.plans import Given, Launch, Plan, Pointer, Scratch
from cupyprims._core.specs import (
    DeviceFacts,
    bits_to_cover,
    bits_within,
    ceil_div,
    kernel,
    registers_for,
)
from cupyprims._rows.layout import Rows
from cupyprims._rows.segments import FILL, Segments, Survey, batches_for, striding_blocks, survey
from cupyprims._select import regimes, tuning
from cupyprims._select.problem import ARRAYS, Goal, Problem, Request

_GIVEN: tuple[Pointer, ...] = tuple(map(Given, ARRAYS))


def sort_is_faster(request: Request, size: int, total: int, count: int) -> bool:
    """``count`` is k, or the number of quantiles."""
    if request.goal is Goal.TOP:
        return count > tuning.MOST_SORTED or count**2 * total > tuning.MOST_PAIRS_PER_KEY * size
    return count > tuning.LIMITS[request.key.size].most_picks


def _problem(device: DeviceFacts, request: Request, segments: Segments, count: int) -> Problem:
    """A top k has a row of results for each segment, and statistics have one for each pick."""
    key_size, value_size, index_size = request.sizes
    if request.goal is Goal.TOP:
        steps, starts = request.sizes, (0, count * value_size, count * index_size)
        k, picks = count, 1
    else:
        steps, starts = (key_size, segments.total * value_size, 0), (0, value_size, 0)
        k, picks = 0, count
    rows = Rows(Axis(segments.size, steps), (Axis(segments.total, starts),))
    return Problem(device, request, rows, k, picks, picks)


def plan_selection(
    device: DeviceFacts, offset: Format, fields: tuple[Any, ...], size: int, total: int, count: int
) -> Plan:
    """Takes the address of each of `ARRAYS`, or 0, and the bytes of the picks."""
    request, segments, scratch = Request(*fields), Segments(offset, size, total), Scratch()
    problem, key_size = _problem(device, request, segments, count), request.key.size
    is_top = request.goal is Goal.TOP
    item_registers = registers_for(key_size + 2 * is_top)
    batches = batches_for(item_registers, tuning.LONGEST_BATCHED[is_top])
    blocks = {
        capacity: threads
        for registers, threads in tuning.SEGMENT_BLOCKS.items()
        if (capacity := registers // registers_for(key_size)) > batches.longest
        and regimes.staged_bytes(problem, capacity) <= regimes.room_beside(problem, threads)
    }
    lengths = (*batches.lengths, *blocks)
    part_size = regimes.sieve_tile(problem) * tuning.TILES_IN_PART
    surveyed = survey(segments, scratch, lengths, part_size)

    launches = [surveyed.launch]
    if size > lengths[-1]:
        launches += _long_segments(problem, segments, surveyed, part_size, scratch)
    for capacity, threads in reversed(blocks.items()):
        if size > (beyond := lengths[lengths.index(capacity) - 1]):
            listing = problem._replace(listed=surveyed.listed(capacity))
            launches.append(_in_blocks(listing, threads, capacity, segments.most_beyond(beyond)))

    shape, grid = batches.tiling(device, segments, key_size, item_registers)
    problem = problem._replace(listed=surveyed.listed(batches.longest, batches.most_items))
    spec, arguments = (
        problem.kernel("select_segments", **shape),
        (dict(arrays=_GIVEN), problem.job()),
    )
    return Plan((*launches, Launch(spec, grid, shape["kThreads"], arguments)), scratch, pauses=True)


def _in_blocks(problem: Problem, threads: int, capacity: int, most: int) -> Launch:
    staged = regimes.staged_bytes(problem, capacity)
    spec, per_sm = regimes.block_kernel(problem, threads, staged)
    beside = regimes.bytes_beside(problem, threads)
    blocks = striding_blocks(problem.device, per_sm, staged + beside, most)
    return Launch(spec, blocks, threads, (dict(arrays=_GIVEN), problem.job()))


def _long_segments(
    problem: Problem, segments: Segments, surveyed: Survey, part_size: int, scratch: Scratch
) -> list[Launch]:
    problem, device = problem._replace(listed=surveyed.whole), problem.device
    tasks = segments.most_beyond(surveyed.lengths[-1]) * problem.batch
    parts = segments.most_parts(surveyed.lengths[-1], part_size) * problem.batch
    samples, threads = (
        regimes.fitting_samples(problem, tuning.MOST_SAMPLES),
        tuning.SEGMENT_BRACKET_THREADS,
    )
    bracket, sieve, settle = regimes.long_kernels(problem, threads)

    # The fewest samples give the widest bracket.
    least_samples = min(tuning.LEAST_SAMPLES, samples)
    capacity_shift = bits_within(int(1 / regimes.candidate_share(least_samples)))
    memory, sizes = regimes.task_tables(
        problem,
        _GIVEN,
        scratch,
        tasks=tasks,
        samples=samples,
        capacity=segments.size >> capacity_shift,
        capacities=problem.batch,
        tiles=tuning.TILES_IN_PART,
        blocks=device.multiprocessors * tuning.SETTLE_BLOCKS_PER_SM,
    )
    sizes |= dict(
        least_sample_bits=bits_to_cover(least_samples),
        sample_spacing=tuning.SAMPLE_SPACING,
        capacity_shift=capacity_shift,
    )
    arguments, staged = (memory, problem.job(), sizes), regimes.staged_bytes(problem, samples)
    sieving = striding_blocks(device, tuning.SIEVE_BLOCKS_PER_SM, 0, parts * tuning.TILES_IN_PART)
    return [
        Launch(
            bracket,
            striding_blocks(device, 1024 // threads, staged, tasks),
            threads,
            arguments,
            staged,
        ),
        Launch(sieve, sieving, tuning.SIEVE_THREADS, arguments),
        Launch(
            settle,
            striding_blocks(device, tuning.SETTLE_BLOCKS_PER_SM, 0, parts),
            tuning.SETTLE_THREADS,
            arguments,
        ),
    ]


def plan_picks(
    device: DeviceFacts, offset: Format, fields: tuple[Any, ...], size: int, total: int, count: int
) -> Plan:
    """As `plan_selection`, for the statistics of segments that are sorted."""
    segments, scratch = Segments(offset, size, total), Scratch()
    surveyed = survey(segments, scratch)
    problem = _problem(device, Request(*fields), segments, count)._replace(listed=surveyed.whole)
    return Plan((surveyed.launch, regimes.from_sorted(problem, _GIVEN)), scratch, pauses=True)


def plan_top_of_sorted(
    device: DeviceFacts,
    offset: Format,
    key_size: int,
    index_size: int,
    size: int,
    total: int,
    k: int,
) -> Plan:
    """Takes the addresses of the sorted values, their indices, and the top k of each."""
    scratch, threads = Scratch(), tuning.PICK_THREADS
    surveyed = survey(Segments(offset, size, total), scratch)
    types = dict(Bits=unsigned(key_size), Index=unsigned(index_size))
    memory = dict(
        sorted=Given(0), order=Given(1), values=Given(2), indices=Given(3), survey=surveyed.address
    )
    launch = Launch(
        kernel("select/take_top.cu", **types, kThreads=threads),
        ceil_div(total * k, threads),
        threads,
        (memory, dict(k=divisor(k, 64), fill=FILL)),
    )
    return Plan((surveyed.launch, launch), scratch, pauses=True)
