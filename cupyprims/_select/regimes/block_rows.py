"""Contiguous rows that a block holds in shared memory."""

from cupyprims._core.specs import LANES, PACK_BYTES, Launch, ceil_div, registers_for
from cupyprims._core.stages import Step
from cupyprims._select.regimes.common import Job
from cupyprims._sort.regimes.on_chip import resident_threads, threads_for


def staged_bytes(length: int, job: Job) -> int:
    """What ``StagedRow`` in cuda/select/staged_row.cuh takes."""
    return length * job.request.key.size + PACK_BYTES


def room_beside(threads: int, job: Job) -> int:
    """The dynamic shared memory that is left by a `Searcher`, the top k and some sums."""
    device, tuning, _ = job.means
    searcher = threads * tuning.bins_per_thread * 4
    return device.shared_per_block - searcher - tuning.most_sorted * job.entry_size - 4096


def step(job: Job) -> Step | None:
    request, rows, (device, tuning, _) = job
    registers = registers_for(request.key.size)
    warps = threads_for(ceil_div(rows.length * registers, LANES), tuning.block_thread_registers)
    threads = min(warps * LANES, tuning.most_block_threads)
    beside = device.shared_per_block - room_beside(tuning.most_paired_threads, job)
    if 2 * (staged_bytes(rows.length, job) + beside) <= device.shared_per_sm:
        threads = min(threads, tuning.most_paired_threads)
    room = min(room_beside(threads, job), tuning.most_block_bytes + PACK_BYTES)
    if staged_bytes(rows.length, job) > room:
        return None
    resident = resident_threads(tuning.block_registers + 16 * (registers - 1), device)
    kernel = job.kernel(
        "select_block",
        room,
        kThreads=threads,
        kBinsPerThread=tuning.bins_per_thread,
        kItems=tuning.block_items // registers,
        kBlocksPerSm=min(max(resident // threads, 1), 16),  # sm_75 has no more
        kMostSorted=tuning.most_sorted,
    )
    return Step(Launch(kernel, rows.total, threads, staged_bytes(rows.length, job)), (job.words,))
