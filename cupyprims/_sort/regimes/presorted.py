"""One long row that may be in order already: copy it, and check on the way."""

from cupyprims._core.specs import KernelSpec, Launch, ceil_div, parameters
from cupyprims._core.stages import Stage, Step
from cupyprims._sort.problem import Request
from cupyprims._sort.regimes.common import Means
from cupyprims._sort.regimes.long_rows import Passes
from cupyprims._sort.regimes.records import record_of, route_parameters


def suits(request: Request, length: int, means: Means) -> bool:
    spoils_the_input = request.overlaps and not request.in_place
    return length >= means.tuning.least_presorted_length and not spoils_the_input


def stage(request: Request, length: int, passes: Passes, means: Means) -> Stage:
    device, tuning = means
    record, threads = record_of(request, length, tuning), tuning.presorted_threads
    items = max(tuning.presorted_registers // record.registers, 1)
    declared = route_parameters(request, record) + parameters({}, kThreads=threads, kItems=items)
    resident_blocks = device.multiprocessors * (device.threads_per_sm // threads)
    blocks = min(ceil_div(length, threads * items), resident_blocks)
    launch = Launch(KernelSpec("sort/presorted.cu", declared), blocks, threads)
    return Stage(passes.memory, (Step(launch, (passes.job,)),))
