"""The one way from a call to its launches: `prepare`, allocate the results, then `run`.

A small call takes as long as this module does, so the work is cached at two levels. A template
serves every shape that takes the same way through a planner, and the last few thousand shapes keep
what their template gave. That leaves a repeated call only its addresses to fill in.
"""

import functools
import itertools
import operator
import struct
from array import array
from collections.abc import Callable
from typing import Any, TypeAlias

import cupy
from cupy.cuda import MemoryPointer, alloc, get_current_stream
from cupy.cuda.function import CPointer

from cupyprims._core import runtime, tracing
from cupyprims._core.plans import Given, InScratch, Plan, fields_of, size_of
from cupyprims._core.specs import KernelSpec
from cupyprims._core.tracing import Templates

# No entry of either cache grows with an array's length or with the number of quantiles. A shape
# takes about 1 KB and a template about 30 KB.
MOST_SHAPES = 4096
MOST_TEMPLATES = 1024
_KEPT_SCRATCH_BYTES = 1 << 19

#: A plan for one shape, packed for `run`. It is a plain tuple because a template builds it.
Ready: TypeAlias = tuple[Any, ...]

_templates: dict[object, Templates] = {}
_traces = itertools.count(1)


@functools.lru_cache(maxsize=MOST_SHAPES)
def prepare(
    planner: Callable[..., Plan], device: int, request: tuple[Any, ...], *numbers: Any
) -> tuple[Any, Ready]:
    """Returns the notes and the launches of ``planner(facts of the device, *request, *numbers)``.

    ``request`` is what seldom varies, such as the dtype. ``numbers`` are lengths, strides and the
    like, alone or in plain tuples. A planner raises the error for any that is wrong.
    """
    if (templates := _templates.get(key := (planner, device, request))) is None:
        templates = _templates[key] = Templates(functools.partial(_plan_and_pack, *key))
    return templates[Templates.ENTRY](numbers)  # type: ignore[no-any-return]


def forget_plans() -> None:
    prepare.cache_clear()
    _templates.clear()


def run(ready: Ready, values: tuple[Any, ...], scratch: MemoryPointer | None = None) -> None:
    """Launches on the current stream. ``values`` has an address or bytes for each `Given`."""
    program, grids, packed, scratch_layout = ready
    if scratch_layout:
        size, offsets, cleared_start, cleared_size, ends_cleared = scratch_layout
        if scratch is None and ends_cleared and not get_current_stream(program.device).ptr:
            scratch = _kept_scratch(program.device)
        else:
            if scratch is None:
                scratch = alloc(size)
            if cleared_size:
                (scratch + cleared_start).memset_async(0, cleared_size)
        start = scratch.ptr
        packed += tuple([start + offset for offset in offsets])
    try:
        frame = program.idle_frames.pop()
    except IndexError:
        frame = program.new_frame()
    buffer, calls = frame
    program.pack_into(buffer, 0, *program.arrange(values + packed))
    for number, all_threads, shared_bytes, threads in grids:
        function, arguments = calls[number]
        function(all_threads, arguments, shared_bytes, threads)
    program.idle_frames.append(frame)


def load_together(*several: Ready) -> None:
    """Compiles the kernels of a call that runs several plans side by side, and not plan by plan."""
    if new := [ready[0] for ready in several if not ready[0].idle_frames]:
        runtime.load_all(new[0].device, [kernel for program in new for kernel in program.kernels])


@functools.cache
def _kept_scratch(device: int) -> MemoryPointer:
    """Zeroed once, which spares a small call an allocation and a memset.

    Only the default stream may use it: there kernels never overlap, and no graph is captured.
    """
    scratch = MemoryPointer(cupy.cuda.Memory(_KEPT_SCRATCH_BYTES), 0)
    scratch.memset_async(0, _KEPT_SCRATCH_BYTES)
    return scratch


class _Program:
    """The kernels of a template, and where their arguments lie in one buffer.

    A frame is such a buffer, with CuPy's pointers into it. Making those takes longer than a launch,
    and the driver copies the arguments, so each call borrows a frame and gives it back.
    """

    __slots__ = ("arrange", "device", "idle_frames", "kernels", "pack_into", "size", "starts")

    def __init__(
        self,
        device: int,
        kernels: list[KernelSpec],
        starts: list[list[int]],
        pieces: list[tuple[str, int]],
    ) -> None:
        """Each piece of the buffer has a code of `struct`, and an index among `run`'s values."""
        self.device, self.kernels, self.starts = device, kernels, starts
        layout = struct.Struct("=" + "".join(code for code, _ in pieces))
        self.size, self.pack_into = layout.size, layout.pack_into
        self.arrange = operator.itemgetter(*[index for _, index in pieces] or [slice(0)])
        self.idle_frames: list[Any] = []

    def new_frame(self) -> tuple[Any, list[Any]]:
        buffer = array("B", bytes(self.size))
        address, _ = buffer.buffer_info()
        arguments = (tuple(CPointer(address + start) for start in own) for own in self.starts)
        functions = runtime.load_all(self.device, self.kernels)
        return buffer, list(zip(functions, arguments, strict=True))


def _plan_and_pack(
    planner: Callable[..., Plan], device: int, request: tuple[Any, ...], *numbers: Any
) -> tuple[Any, Ready]:
    """This is what gets traced."""
    if next(_traces) % MOST_TEMPLATES == 0:
        forget_plans()
    plan = planner(runtime.device_facts(device), *request, *numbers)

    # An argument that several launches share is packed once.
    fields: list[Any] = []
    starts: dict[int, int] = {}
    for argument in (x for launch in plan.launches for x in launch.arguments):
        if id(argument) not in starts:
            starts[id(argument)] = sum(map(size_of, fields))
            fields += (field for _, field in fields_of(argument))
    pieces, packed, offsets = _pieces_of(fields)
    by_launch = [[starts[id(x)] for x in launch.arguments] for launch in plan.launches]

    grids = tuple(
        (number, blocks * threads, kernel.shared_bytes if shared is None else shared, threads)
        for number, (kernel, blocks, threads, _, shared) in enumerate(plan.launches)
    )
    scratch, layout = plan.scratch, None
    if offsets:
        is_kept = scratch.ends_cleared and scratch.bytes <= _KEPT_SCRATCH_BYTES
        layout = scratch.bytes, offsets, *scratch.cleared, is_kept
    return plan.notes, (_Program(device, plan.kernels, by_launch, pieces), grids, packed, layout)


def _pieces_of(fields: list[Any]) -> tuple[list[tuple[str, int]], tuple[bytes, ...], Any]:
    """Packs each run of numbers now, and lists the offsets into scratch memory.

    `run` joins the call's values, the packed runs and the scratch addresses, in that order. The
    indices of the last two count from the end, so they hold however many values a call passes.
    """
    scratch = list(dict.fromkeys(x for x in fields if type(x) is InScratch))
    pieces: list[tuple[str, int]] = []
    packed: list[bytes] = []
    for is_pointer, run in itertools.groupby(fields, lambda x: type(x) in (Given, InScratch)):
        if not is_pointer:
            words = list(run)
            packed.insert(0, tracing.call(struct.Struct(f"={len(words)}q").pack, *words))
            pieces.append((f"{8 * len(words)}s", -len(packed) - len(scratch)))
            continue
        for x in run:
            if type(x) is InScratch:
                pieces.append(("Q", scratch.index(x) - len(scratch)))
            else:
                pieces.append((f"{x.size}s" if x.size else "Q", x.number))
    return pieces, tuple(packed), tuple(x.offset for x in scratch)
