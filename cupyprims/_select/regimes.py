"""For each way to select: whether it fits a problem, and its launches."""

import math
from collections.abc import Sequence

from cupyprims._core.layout import divisor
from cupyprims._core.plans import Launch, Pointer, Scratch
from cupyprims._core.specs import (
    LANES,
    PACK_BYTES,
    SECTOR_BYTES,
    bits_to_cover,
    ceil_div,
    registers_for,
)
from cupyprims._core.tracing import ceil_of, fixed, greater, lesser
from cupyprims._rows import on_chip
from cupyprims._rows.layout import walk
from cupyprims._select import tuning
from cupyprims._select.problem import KEYS, Goal, Problem

_PROGRESS_BYTES = 128  # `Progress` in cuda/select/task.cuh


def from_sorted(problem: Problem, pointers: Sequence[Pointer]) -> Launch:
    """Reads statistics off rows that are sorted."""
    threads = tuning.PICK_THREADS
    blocks = ceil_div(problem.rows.total, threads) * problem.batch
    arguments = dict(arrays=pointers), problem.job()
    return Launch(problem.kernel("pick", kThreads=threads), blocks, threads, arguments)


def short_rows(problem: Problem, pointers: Sequence[Pointer]) -> Launch | None:
    """Fits rows that a network holds in the registers of one thread, or of one warp."""
    device, request, rows, k, picks, _ = problem
    size, stride = request.key.size, rows.along.strides[KEYS]
    registers, is_top = registers_for(size), request.goal is Goal.TOP
    most_items = tuning.TOP_NETWORK_REGISTERS // registers if is_top else tuning.NETWORK_ITEMS
    if request.goal.is_partition or rows.length > LANES * most_items:
        return None
    if is_top:
        suits = (k <= tuning.MOST_KEPT) & (k <= greater(tuning.MOST_TOP_SHARE * rows.length, 2.0))
    else:
        limits = tuning.LIMITS[size]
        suits = (
            rows.length <= (limits.longest_row if stride == size else limits.longest_column) * picks
        )
    if not suits:
        return None
    kept = fixed(1 << bits_to_cover(k)) if is_top else 0

    def shared_bytes(network: on_chip.Network) -> int:
        """The size of ``Shared`` in cuda/select/select_short.cu, which asserts that it fits."""
        top_entries = network.rows * (kept + 1) if kept else 1
        return network.slots * size + (top_entries + 1) * problem.entry_size

    is_across = rows.lie_across(KEYS) and on_chip.repays_a_walk_across(abs(stride), rows.length)
    network = on_chip.network_for(
        rows.length,
        most_items,
        registers,
        SECTOR_BYTES // size if is_across else 1,
        not is_across,
        lambda network: shared_bytes(network) <= device.shared_per_block,
    )
    spec = problem.kernel(
        "select_short",
        shared_bytes(network),
        kWalk=walk(is_across, stride == size),
        kKept=max(kept, 1),
        kSharedBytes=shared_bytes(network),
        **network.parameters((network.rounds * network.items + 2 * kept) * registers, device),
    )
    arguments = dict(arrays=pointers), problem.job()
    return Launch(spec, ceil_div(rows.total, network.rows), network.threads, arguments)


def _staged_bytes(problem: Problem, length: int) -> int:
    """What ``StagedRow`` in cuda/select/staged_row.cuh takes."""
    return length * problem.request.key.size + PACK_BYTES


def _room_beside(problem: Problem, threads: int) -> int:
    """The dynamic shared memory that is left by a `Searcher`, the top k and some sums."""
    taken = threads * tuning.BINS_PER_THREAD * 4 + tuning.MOST_SORTED * problem.entry_size + 4096
    return problem.device.shared_per_block - taken


def block_rows(problem: Problem, pointers: Sequence[Pointer]) -> Launch | None:
    """Fits contiguous rows that a block holds in shared memory."""
    device, request, rows, *_ = problem
    registers, staged = registers_for(request.key.size), _staged_bytes(problem, rows.length)
    warps = on_chip.threads_for(
        ceil_div(rows.length * registers, LANES), tuning.BLOCK_THREAD_REGISTERS
    )
    threads = fixed(lesser(warps * LANES, tuning.MOST_BLOCK_THREADS))
    beside = device.shared_per_block - _room_beside(problem, tuning.MOST_PAIRED_THREADS)
    if threads > tuning.MOST_PAIRED_THREADS and 2 * (staged + beside) <= device.shared_per_sm:
        threads = tuning.MOST_PAIRED_THREADS
    room = min(_room_beside(problem, threads), tuning.MOST_BLOCK_BYTES + PACK_BYTES)
    if staged > room:
        return None
    resident = device.resident_threads(tuning.BLOCK_REGISTERS + 16 * (registers - 1))
    spec = problem.kernel(
        "select_block",
        room,
        kThreads=threads,
        kBinsPerThread=tuning.BINS_PER_THREAD,
        kItems=tuning.BLOCK_ITEMS // registers,
        kBlocksPerSm=min(max(resident // threads, 1), 16),  # sm_75 has no more
        kMostSorted=tuning.MOST_SORTED,
    )
    return Launch(spec, rows.total, threads, (dict(arrays=pointers), problem.job()), staged)


def sample_size(length: int) -> int:
    """Returns a power of two."""
    wanted = greater(length // tuning.SAMPLE_SPACING, tuning.LEAST_SAMPLES)
    return int(fixed(lesser(1 << bits_to_cover(wanted), tuning.MOST_SAMPLES)))


def long_rows(problem: Problem, pointers: Sequence[Pointer], scratch: Scratch) -> list[Launch]:
    """Fits contiguous rows of any length: a bracket from a sample, a sieve, and a last search."""
    device, (goal, key, *_), rows, *_ = problem
    tasks, samples = rows.total * problem.batch, sample_size(rows.length)
    while _staged_bytes(problem, samples) > _room_beside(problem, tuning.MOST_BRACKET_THREADS):
        samples //= 2
    threads = tuning.MOST_BRACKET_THREADS
    if 4 * samples <= threads * tuning.BRACKET_ITEMS:  # one smaller kernel serves all small samples
        threads //= 4
    shape = dict(
        kThreads=threads, kBinsPerThread=tuning.BINS_PER_THREAD, kItems=tuning.BRACKET_ITEMS
    )
    bracket = problem.kernel(
        "bracket", _room_beside(problem, threads), **shape, kDeviations=tuning.DEVIATIONS
    )

    items = tuning.SIEVE_REGISTERS // registers_for(key.size)
    per_sm = min(tuning.SIEVE_BLOCKS_PER_SM, device.threads_per_sm // tuning.SIEVE_THREADS)
    sieve = problem.kernel(
        "sieve", kThreads=tuning.SIEVE_THREADS, kItems=items, kBlocksPerSm=per_sm
    )
    tiles = ceil_div(rows.length, tuning.SIEVE_THREADS * items)

    per_sm, bins = tuning.SETTLE_BLOCKS_PER_SM, tuning.SETTLE_THREADS * tuning.BINS_PER_THREAD
    shape = dict(
        kThreads=tuning.SETTLE_THREADS, kBinsPerThread=tuning.BINS_PER_THREAD, kBlocksPerSm=per_sm
    )
    settle = problem.kernel(
        "settle", **shape, kBytes=tuning.SETTLE_BYTES, kMostSorted=tuning.MOST_SORTED
    )
    blocks = lesser(device.multiprocessors * per_sm // tasks, rows.length // tuning.LEAST_PART_SIZE)
    blocks = greater(blocks, ceil_div(rows.length, 1 << 31))  # a block's counters have 32 bits

    # Each round of a search resolves the bits of one bin's number.
    rounds = ceil_div(
        8 * (key.size + problem.position_size * goal.has_indices), bits_to_cover(bins)
    )
    round_bytes = (blocks > 1) * (rounds * (PACK_BYTES + bins * problem.position_size))
    # Candidates need room for the widest bracket, which is the median's, and for chance besides.
    spanned = tuning.DEVIATIONS * math.sqrt(samples) + 6
    share = min((spanned + tuning.DEVIATIONS * math.sqrt(spanned)) / samples, 1.0)
    capacity = ceil_div(ceil_of(share * rows.length), LANES) * LANES
    candidate_size = problem.entry_size if goal.has_indices else max(key.size, 4)

    memory = dict(
        arrays=pointers,
        progress=scratch.allot(tasks * _PROGRESS_BYTES),
        rounds=scratch.allot(tasks * round_bytes),
        candidates=scratch.allot(tasks * capacity * candidate_size),
    )
    sizes = dict(
        sample_bits=bits_to_cover(samples),
        capacity=capacity,
        round_packs=round_bytes // PACK_BYTES,
        tiles=divisor(tiles),
        blocks_per_task=divisor(blocks),
        least_part_size=tuning.LEAST_PART_SIZE,
    )
    arguments = memory, problem.job(), sizes
    return [
        Launch(bracket, tasks, threads, arguments, _staged_bytes(problem, samples)),
        Launch(sieve, tasks * tiles, tuning.SIEVE_THREADS, arguments),
        Launch(settle, tasks * blocks, tuning.SETTLE_THREADS, arguments),
    ]
