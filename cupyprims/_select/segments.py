"""Plans a selection in segments. Each goes to the regime that a row of its length would."""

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
from cupyprims._rows.segments import FILL, Batches, Lists, Segments, first_plan, striding_blocks
from cupyprims._select import regimes, tuning
from cupyprims._select.problem import ARRAYS, Goal, Problem, Request

_GIVEN: tuple[Pointer, ...] = tuple(map(Given, ARRAYS))


def sort_is_faster(request: Request, size: int, total: int, count: int) -> bool:
    """``count`` is k, or the number of quantiles."""
    if request.goal is Goal.TOP:
        most_in_blocks = min(total, size // tuning.LONGEST_BATCHED[True])
        pairs = count**2 * most_in_blocks  # which those compare to put their top k in order
        return count > tuning.MOST_SORTED or pairs > tuning.MOST_PAIRS_PER_KEY * size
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
    return Problem(device, request, rows, k, picks, segments.listed())


def plan_selection(
    device: DeviceFacts,
    offset: Format,
    fields: tuple[Any, ...],
    number: int | None,
    size: int,
    total: int,
    count: int,
) -> Plan:
    """Plans the list of that number, or else the `first_plan`.

    Takes the address of each of `ARRAYS`, or 0, and the bytes of the picks.
    """
    request, segments = Request(*fields), Segments(offset, size, total)
    problem, key_size = _problem(device, request, segments, count), request.key.size
    is_top = request.goal is Goal.TOP
    batches = Batches(registers_for(key_size + 2 * is_top), tuning.LONGEST_BATCHED[is_top])
    blocks = {
        capacity: threads
        for registers, threads in tuning.SEGMENT_BLOCKS.items()
        if (capacity := registers // registers_for(key_size)) > batches.lengths[-1]
        and regimes.staged_bytes(problem, capacity) <= regimes.room_beside(problem, threads)
    }
    lists = Lists(
        batches.lengths, tuple(blocks), regimes.sieve_tile(problem) * tuning.TILES_IN_PART
    )

    if number == 0:
        return _long_segments(problem, segments, lists)
    if number is not None:
        problem = problem._replace(listed=segments.listed(number))
        capacity, most = lists.capacities[-number], segments.most_beyond(lists.beyond[number])
        return Plan((_in_blocks(problem, blocks[capacity], capacity, most),))

    problem = problem._replace(listed=segments.listed(*lists.of_batches))
    shape, grid = batches.tiling(device, segments, key_size)
    spec = problem.kernel("select_segments", **shape)
    arguments = dict(arrays=_GIVEN), problem.job()
    return first_plan(segments, lists, Launch(spec, grid, shape["kThreads"], arguments))


def _in_blocks(problem: Problem, threads: int, capacity: int, most: int) -> Launch:
    staged = regimes.staged_bytes(problem, capacity)
    spec, per_sm = regimes.block_kernel(problem, threads, staged)
    beside = regimes.bytes_beside(problem, threads)
    blocks = striding_blocks(problem.device, per_sm, staged + beside, most)
    return Launch(spec, blocks, threads, (dict(arrays=_GIVEN), problem.job()))


def _long_segments(problem: Problem, segments: Segments, lists: Lists) -> Plan:
    device, scratch = problem.device, Scratch()
    tasks = segments.most_beyond(lists.beyond[0]) * problem.picks
    parts = segments.most_parts(lists.beyond[0], lists.part_size) * problem.picks
    samples = regimes.fitting_samples(problem, tuning.MOST_SAMPLES)
    threads = tuning.SEGMENT_BRACKET_THREADS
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
        capacities=problem.picks,
        tiles=tuning.TILES_IN_PART,
        blocks=device.multiprocessors * tuning.RESIDENT_BLOCKS.settle,
    )
    sizes |= dict(
        least_sample_bits=bits_to_cover(least_samples),
        sample_spacing=tuning.SAMPLE_SPACING,
        capacity_shift=capacity_shift,
    )
    arguments, staged = (memory, problem.job(), sizes), regimes.staged_bytes(problem, samples)
    bracketing = striding_blocks(device, tuning.MOST_BRACKET_THREADS // threads, staged, tasks)
    sieving = striding_blocks(device, tuning.RESIDENT_BLOCKS.sieve, 0, parts * tuning.TILES_IN_PART)
    settling = striding_blocks(device, tuning.RESIDENT_BLOCKS.settle, 0, parts)
    launches = (
        Launch(bracket, bracketing, threads, arguments, staged),
        Launch(sieve, sieving, tuning.SIEVE_THREADS, arguments),
        Launch(settle, settling, tuning.SETTLE_THREADS, arguments),
    )
    return Plan(launches, scratch)


def plan_picks(
    device: DeviceFacts, offset: Format, fields: tuple[Any, ...], size: int, total: int, count: int
) -> Plan:
    """Reads statistics off segments that are sorted. See `regimes.from_sorted`."""
    problem = _problem(device, Request(*fields), Segments(offset, size, total), count)
    return Plan((regimes.from_sorted(problem, _GIVEN),))


def plan_top_of_sorted(
    device: DeviceFacts,
    offset: Format,
    key_size: int,
    origin_size: int,
    index_size: int,
    size: int,
    total: int,
    k: int,
) -> Plan:
    """Takes the addresses of the sorted values, their indices, and the top k of each."""
    threads, types = (
        tuning.PICK_THREADS,
        dict(Bits=unsigned(key_size), Origin=unsigned(origin_size), Index=unsigned(index_size)),
    )
    spec = kernel("select/take_top.cu", **types, kThreads=threads)
    memory = dict(sorted=Given(0), order=Given(1), values=Given(2), indices=Given(3))
    job = dict(offsets=Segments(offset, size, total).offsets, k=divisor(k, 64), fill=FILL)
    return Plan((Launch(spec, ceil_div(total * k, threads), threads, (memory, job)),))
