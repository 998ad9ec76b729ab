"""For each way to select: whether it fits a problem, and its launches."""

import math
from collections.abc import Sequence

from cupyprims._core.layout import Axis, divisor, is_multiple
from cupyprims._core.plans import Given, Launch, Pointer, Scratch, Struct
from cupyprims._core.specs import (
    LANES,
    PACK_BYTES,
    SECTOR_BYTES,
    WORD_BYTES,
    KernelSpec,
    bits_to_cover,
    ceil_div,
    registers_for,
)
from cupyprims._core.tracing import ceil_of, fixed, greater, lesser
from cupyprims._rows import on_chip
from cupyprims._rows.layout import walk
from cupyprims._select import tuning
from cupyprims._select.problem import ARRAYS, INDICES, KEYS, PICK, VALUES, Goal, Problem

_PROGRESS_BYTES = 128  # `Progress` in cuda/select/task.cuh
_KEYS_IN_WORD_STRIPE = 32  # see cuda/select/split_words.cuh


def from_sorted(
    problem: Problem, pointers: Sequence[Pointer], weights: Struct | None = None
) -> Launch:
    """Reads statistics off sorted rows. It takes `Quantiles.for_sorted_rows` after the results."""
    problem, threads, total = (
        problem._replace(is_sorted=True),
        tuning.PICK_THREADS,
        problem.rows.total,
    )
    most = tuning.MOST_LISTED_Q if problem.request.goal.is_quantile else 1
    spec = problem.kernel(
        "pick", kThreads=threads, kMostListed=most, kHasWeights=weights is not None
    )
    picks = dict(count=problem.picks, rows=divisor(total, 64), uploaded_q=pointers[INDICES])
    picks["listed"] = Given(len(ARRAYS), 8 + 8 * most)
    picks["weights"] = weights or dict(sums=0, chunk_bits=0, findings=0)
    arguments = dict(arrays=pointers), problem.job(), picks
    return Launch(spec, ceil_div(total * problem.picks, threads), threads, arguments)


def _room_beside_picks(problem: Problem, network: on_chip.Network) -> int:
    """The dynamic shared memory that cuda/select/pick_table.cuh leaves."""
    has_table = problem.request.goal is Goal.NANQUANTILES
    return problem.device.shared_per_block - has_table * network.threads * PICK.size


def short_columns(
    problem: Problem, pointers: Sequence[Pointer], misalignment: int
) -> Launch | None:
    """Fits statistics of narrow keys, if a word holds the keys of adjacent rows."""
    device, request, rows, *_ = problem
    size, columns = request.key.size, WORD_BYTES // request.key.size
    if not (request.goal.is_statistic and columns > 1 and rows.across):
        return None
    *outer, (extent, strides) = rows.across
    offsets = misalignment, extent * size, rows.along.stride, *(axis.stride for axis in outer)
    is_short = rows.length <= lesser(
        tuning.LIMITS[size].longest_column * problem.picks, LANES * tuning.NETWORK_ITEMS
    )
    are_adjacent = (strides[KEYS] == size) & (strides[VALUES] == request.result.size)
    if not (is_short & are_adjacent & is_multiple(WORD_BYTES, *offsets)):
        return None

    of_words = Axis(extent // columns, tuple(stride * columns for stride in strides))
    problem = problem._replace(rows=rows._replace(across=(*outer, of_words)))
    network = on_chip.network_for(
        rows.length,
        tuning.NETWORK_ITEMS,
        1,
        SECTOR_BYTES // WORD_BYTES,
        False,
        lambda network: network.slots * WORD_BYTES <= _room_beside_picks(problem, network),
    )
    shared_bytes, shape = network.slots * WORD_BYTES, network.parameters(network.items, device)
    spec = problem.kernel("select_columns", shared_bytes, kSharedBytes=shared_bytes, **shape)
    arguments = dict(arrays=pointers), problem.job()
    return Launch(spec, ceil_div(problem.rows.total, network.rows), network.threads, arguments)


def short_rows(problem: Problem, pointers: Sequence[Pointer]) -> Launch | None:
    """Fits rows that a network holds in the registers of one thread, or of one warp."""
    device, request, rows, k, picks, *_ = problem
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
        lambda network: shared_bytes(network) <= _room_beside_picks(problem, network),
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


def staged_bytes(problem: Problem, length: int) -> int:
    """What ``StagedRow`` in cuda/select/staged_row.cuh takes."""
    return length * problem.request.key.size + PACK_BYTES


def bytes_beside(problem: Problem, threads: int) -> int:
    """What a `Searcher`, the top k and some sums take at most."""
    return threads * tuning.BINS_PER_THREAD * 4 + tuning.MOST_SORTED * problem.entry_size + 4096


def room_beside(problem: Problem, threads: int) -> int:
    """The dynamic shared memory that those leave."""
    return problem.device.shared_per_block - bytes_beside(problem, threads)


def block_kernel(
    problem: Problem, threads: int, room: int, reads_words: bool = False
) -> tuple[KernelSpec, int]:
    """Also returns how many blocks the registers of a multiprocessor are to hold."""
    registers = registers_for(problem.request.key.size)
    resident = problem.device.resident_threads(tuning.BLOCK_REGISTERS + 16 * (registers - 1))
    per_sm = min(max(resident // threads, 1), 16)  # sm_75 has no more
    spec = problem.kernel(
        "select_block",
        room,
        kThreads=threads,
        kBinsPerThread=tuning.BINS_PER_THREAD,
        kItems=tuning.BLOCK_ITEMS // registers,
        kReadsWords=reads_words,
        kBlocksPerSm=per_sm,
        kMostSorted=tuning.MOST_SORTED,
    )
    return spec, per_sm


def block_rows(problem: Problem, pointers: Sequence[Pointer]) -> Launch | None:
    """Fits contiguous rows that a block holds in shared memory."""
    device, request, rows, *_ = problem
    registers, staged = registers_for(request.key.size), staged_bytes(problem, rows.length)
    warps = on_chip.threads_for(
        ceil_div(rows.length * registers, LANES), tuning.BLOCK_THREAD_REGISTERS
    )
    threads = fixed(lesser(warps * LANES, tuning.MOST_BLOCK_THREADS))
    beside = bytes_beside(problem, tuning.MOST_PAIRED_THREADS)
    if threads > tuning.MOST_PAIRED_THREADS and 2 * (staged + beside) <= device.shared_per_sm:
        threads = tuning.MOST_PAIRED_THREADS
    room = min(room_beside(problem, threads), tuning.MOST_BLOCK_BYTES + PACK_BYTES)
    if staged > room:
        return None
    is_narrow_top = request.goal is Goal.TOP and request.key.size < WORD_BYTES
    reads_words = is_narrow_top and bool(staged > tuning.MOST_BYTES_READ_BY_KEY)
    spec, _ = block_kernel(problem, threads, room, reads_words)
    return Launch(spec, rows.total, threads, (dict(arrays=pointers), problem.job()), staged)


def sample_size(length: int) -> int:
    """Returns a power of two."""
    wanted = greater(length // tuning.SAMPLE_SPACING, tuning.LEAST_SAMPLES)
    return int(fixed(lesser(1 << bits_to_cover(wanted), tuning.MOST_SAMPLES)))


def fitting_samples(problem: Problem, samples: int) -> int:
    while staged_bytes(problem, samples) > room_beside(problem, tuning.MOST_BRACKET_THREADS):
        samples //= 2
    return samples


def candidate_share(samples: int) -> float:
    """Candidates need room for the widest bracket, which is the median's, and for chance too."""
    spanned = tuning.DEVIATIONS * math.sqrt(samples) + 6
    return min((spanned + tuning.DEVIATIONS * math.sqrt(spanned)) / samples, 1.0)


def sieve_items(key_size: int) -> int:
    return tuning.SIEVE_REGISTERS // registers_for(key_size)


def sieve_tile(problem: Problem) -> int:
    size = problem.request.key.size
    takes_words = size < WORD_BYTES and not problem.request.goal.is_partition
    return tuning.SIEVE_THREADS * (_KEYS_IN_WORD_STRIPE if takes_words else sieve_items(size))


def _resident_blocks(problem: Problem) -> tuning.ResidentBlocks:
    is_narrow = problem.request.key.size < WORD_BYTES and problem.request.goal.is_statistic
    return tuning.NARROW_RESIDENT_BLOCKS if is_narrow else tuning.RESIDENT_BLOCKS


def long_kernels(
    problem: Problem, bracket_threads: int
) -> tuple[KernelSpec, KernelSpec, KernelSpec]:
    bracket = problem.kernel(
        "bracket",
        room_beside(problem, bracket_threads),
        kThreads=bracket_threads,
        kBinsPerThread=tuning.BINS_PER_THREAD,
        kItems=tuning.BRACKET_ITEMS,
        kDeviations=tuning.DEVIATIONS,
    )
    per_sm = min(
        _resident_blocks(problem).sieve, problem.device.threads_per_sm // tuning.SIEVE_THREADS
    )
    sieve = problem.kernel(
        "sieve",
        kThreads=tuning.SIEVE_THREADS,
        kItems=sieve_items(problem.request.key.size),
        kBlocksPerSm=per_sm,
    )
    settle = problem.kernel(
        "settle",
        kThreads=tuning.SETTLE_THREADS,
        kBinsPerThread=tuning.BINS_PER_THREAD,
        kBlocksPerSm=tuning.RESIDENT_BLOCKS.settle,
        kBytes=tuning.SETTLE_BYTES,
        kMostSorted=tuning.MOST_SORTED,
    )
    return bracket, sieve, settle


def task_tables(
    problem: Problem,
    pointers: Sequence[Pointer],
    scratch: Scratch,
    *,
    tasks: int,
    samples: int,
    capacity: int,
    capacities: int,
    tiles: int,
    blocks: int,
) -> tuple[Struct, Struct]:
    """Returns ``Memory`` and ``Sizes`` of cuda/select/task.cuh.

    There is room for ``capacities`` times ``capacity`` candidates. ``blocks`` may settle each task.
    """
    goal, key, *_ = problem.request
    blocks = greater(blocks, ceil_div(problem.rows.length, 1 << 31))  # a block counts in 32 bits
    # Each round of a search resolves the bits of one bin's number.
    bins = tuning.SETTLE_THREADS * tuning.BINS_PER_THREAD
    rounds = ceil_div(
        8 * (key.size + problem.position_size * goal.has_indices), bits_to_cover(bins)
    )
    round_bytes = (blocks > 1) * (rounds * (PACK_BYTES + bins * problem.position_size))
    candidate_size = problem.entry_size if goal.has_indices else key.size
    memory = dict(
        arrays=pointers,
        progress=scratch.allot(tasks * _PROGRESS_BYTES),
        rounds=scratch.allot(tasks * round_bytes),
        candidates=scratch.allot(capacities * capacity * candidate_size),
    )
    sizes = dict(
        sample_bits=bits_to_cover(samples),
        capacity=capacity,
        round_packs=round_bytes // PACK_BYTES,
        tiles=divisor(tiles),
        blocks_per_task=divisor(blocks),
        least_part_size=tuning.LEAST_PART_SIZE,
        least_sample_bits=0,
        sample_spacing=0,
        capacity_shift=0,
    )
    return memory, sizes


def long_rows(problem: Problem, pointers: Sequence[Pointer], scratch: Scratch) -> list[Launch]:
    """Fits contiguous rows of any length: a bracket from a sample, a sieve, and a last search."""
    device, _, rows, *_ = problem
    tasks, samples = rows.total * problem.picks, fitting_samples(problem, sample_size(rows.length))
    threads = tuning.MOST_BRACKET_THREADS
    if 4 * samples <= threads * tuning.BRACKET_ITEMS:  # one smaller kernel serves all small samples
        threads //= 4
    bracket, sieve, settle = long_kernels(problem, threads)

    tiles = ceil_div(rows.length, sieve_tile(problem))
    settling = _resident_blocks(problem).settle * device.multiprocessors
    memory, sizes = task_tables(
        problem,
        pointers,
        scratch,
        tasks=tasks,
        samples=samples,
        capacity=ceil_div(ceil_of(candidate_share(samples) * rows.length), LANES) * LANES,
        capacities=tasks,
        tiles=tiles,
        blocks=lesser(settling // tasks, rows.length // tuning.LEAST_PART_SIZE),
    )
    arguments, blocks = (memory, problem.job(), sizes), sizes["blocks_per_task"]["value"]
    return [
        Launch(bracket, tasks, threads, arguments, staged_bytes(problem, samples)),
        Launch(sieve, tasks * tiles, tuning.SIEVE_THREADS, arguments),
        Launch(settle, tasks * blocks, tuning.SETTLE_THREADS, arguments),
    ]
