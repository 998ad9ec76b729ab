"""Contiguous rows of any length: a bracket from a sample, a sieve, and a search of what it kept."""

import math

from cupyprims._core.layout import divisor_words
from cupyprims._core.specs import LANES, PACK_BYTES, Launch, bits_to_cover, ceil_div, registers_for
from cupyprims._core.stages import Pointer, Scratch, Stage, Step
from cupyprims._select.regimes.block_rows import room_beside, staged_bytes
from cupyprims._select.regimes.common import Job
from cupyprims._select.tuning import Tuning

_PROGRESS_BYTES = 128  # `Progress` in cuda/select/task.cuh


def sample_size(length: int, tuning: Tuning) -> int:
    """A power of two."""
    wanted = max(length // tuning.sample_spacing, tuning.least_samples)
    return min(1 << bits_to_cover(wanted), tuning.most_samples)


def stage(job: Job, places: tuple[Pointer, ...], scratch: Scratch) -> Stage:
    request, rows, (device, tuning, _) = job
    tasks, samples = rows.total * len(request.picks), sample_size(rows.length, tuning)
    while staged_bytes(samples, job) > room_beside(tuning.most_bracket_threads, job):
        samples //= 2

    tiles, sieve = _sieve(job, tasks)
    resident = device.multiprocessors * tuning.settle_blocks_per_sm
    team = max(min(resident // tasks, rows.length // tuning.least_part_size), 1)
    # A block's counters have 32 bits.
    team = max(team, ceil_div(rows.length, 1 << 31))
    round_bytes = _round_bytes(job) if team > 1 else 0
    capacity = _capacity(job, samples)
    candidate_size = job.entry_size if request.goal.has_indices else max(request.key.size, 4)

    memory = (
        *places,
        scratch.allot(tasks * _PROGRESS_BYTES),
        scratch.allot(tasks * round_bytes),
        scratch.allot(tasks * capacity * candidate_size),
    )
    sizes = (
        bits_to_cover(samples),
        capacity,
        round_bytes // PACK_BYTES,
        *divisor_words(tiles),
        *divisor_words(team),
        tuning.least_part_size,
    )
    launches = _bracket(job, tasks, samples), sieve, _settle(job, tasks * team)
    return Stage(memory, tuple(Step(launch, (job.words, sizes)) for launch in launches))


def _capacity(job: Job, samples: int) -> int:
    """For the widest bracket, which is the median's, and for the chance in what that holds."""
    deviations = job.means.tuning.deviations
    spanned = deviations * math.sqrt(samples) + 6
    share = (spanned + deviations * math.sqrt(spanned)) / samples
    return ceil_div(math.ceil(min(share, 1) * job.rows.length), LANES) * LANES


def _round_bytes(job: Job) -> int:
    """Of all the rounds that a search may take: each resolves the bits of one bin's number."""
    tuning = job.means.tuning
    bins = tuning.settle_threads * tuning.bins_per_thread
    searched_size = job.request.key.size + job.position_size * job.request.goal.has_indices
    rounds = ceil_div(8 * searched_size, bits_to_cover(bins))
    return rounds * (PACK_BYTES + bins * job.position_size)


def _bracket(job: Job, tasks: int, samples: int) -> Launch:
    tuning = job.means.tuning
    threads = min(max(samples // tuning.bracket_items, LANES), tuning.most_bracket_threads)
    kernel = job.kernel(
        "bracket",
        room_beside(threads, job),
        kThreads=threads,
        kBinsPerThread=tuning.bins_per_thread,
        kItems=tuning.bracket_items,
        kDeviations=tuning.deviations,
    )
    return Launch(kernel, tasks, threads, staged_bytes(samples, job))


def _sieve(job: Job, tasks: int) -> tuple[int, Launch]:
    """The tiles in a row, and the launch."""
    device, tuning, _ = job.means
    threads = tuning.sieve_threads
    resident = min(tuning.sieve_blocks_per_sm, device.threads_per_sm // threads)
    items = tuning.sieve_registers // registers_for(job.request.key.size)
    kernel = job.kernel("sieve", kThreads=threads, kItems=items, kBlocksPerSm=resident)
    tiles = ceil_div(job.rows.length, threads * items)
    return tiles, Launch(kernel, tasks * tiles, threads)


def _settle(job: Job, blocks: int) -> Launch:
    tuning = job.means.tuning
    kernel = job.kernel(
        "settle",
        kThreads=tuning.settle_threads,
        kBinsPerThread=tuning.bins_per_thread,
        kBytes=tuning.settle_bytes,
        kBlocksPerSm=tuning.settle_blocks_per_sm,
        kMostSorted=tuning.most_sorted,
    )
    return Launch(kernel, blocks, tuning.settle_threads)
