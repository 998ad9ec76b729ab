"""One long row of bare keys with few possible values: count each, and write it so many times."""

from cupyprims._core.dtypes import unsigned
from cupyprims._core.specs import PACK_BYTES, KernelSpec, Launch, ceil_div, parameters
from cupyprims._core.stages import Pointer, Scratch, Stage, Step
from cupyprims._sort.problem import KEYS, SORTED_KEYS, Request
from cupyprims._sort.regimes.common import Means
from cupyprims._sort.regimes.tally import shared_bytes_for, windows_for


def suits(request: Request, length: int, means: Means) -> bool:
    least_length = means.tuning.least_counted_lengths.get(request.key.size)
    return request.is_bare and least_length is not None and length >= least_length


def stage(
    request: Request, length: int, places: tuple[Pointer, ...], scratch: Scratch, means: Means
) -> Stage:
    tuning = means.tuning
    values, row_bytes = 256**request.key.size, length * request.key.size
    offset_size = 4 if length < tuning.narrow_count_limit else 8
    types = {"Dtype": request.key.cuda, "Offset": unsigned(offset_size)}

    windows = windows_for(values, row_bytes, means)
    declared = parameters(types, kThreads=tuning.tally_threads, kPacks=tuning.tally_packs)
    kernel = KernelSpec("sort/count_values.cu", declared, shared_bytes_for(windows.bins))
    count = Launch(kernel, windows.blocks, tuning.tally_threads)

    threads, packs = tuning.fill_threads, tuning.fill_packs
    kernel = KernelSpec("sort/fill.cu", parameters(types, kThreads=threads, kPacks=packs))
    fill = Launch(kernel, ceil_div(row_bytes, threads * packs * PACK_BYTES), threads)

    arrivals, starts = scratch.allot(4), scratch.allot(values * offset_size)
    job = (length, -request.descending, *windows.words)
    memory = (places[KEYS], places[SORTED_KEYS], arrivals, starts)
    steps = (Step(count, (job,)), Step(fill, (job,)))
    return Stage(memory, steps, range(arrivals.offset, scratch.bytes))
