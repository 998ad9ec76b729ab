"""The one way from a call to its launches: `prepare`, allocate the results, then launch.

A small call takes as long as this module does, so the work is cached at two levels. A template
serves every shape that takes the same way through a planner, and the last few thousand shapes keep
what their template gave. That leaves a repeated call only its addresses to fill in.
"""

import functools
import itertools
import struct
from array import array
from collections.abc import Callable
from typing import Any, TypeAlias

import cupy
from cupy.cuda import MemoryPointer, alloc, get_current_stream
from cupy.cuda.function import CPointer

from cupyprims._core import runtime, tracing
from cupyprims._core.plans import Given, InScratch, Plan, fields_of, size_of
from cupyprims._core.tracing import Symbol, Templates

# No entry of either cache grows with an array's length or with the number of quantiles. A shape
# takes 1 to 2 KB, and a template 10 to 100 KB.
MOST_SHAPES = 4096
MOST_TEMPLATES = 1024
_KEPT_SCRATCH_BYTES = 1 << 19

#: Launches a plan on the current stream. It takes an address or bytes for each `Given`, and the
#: keyword ``scratch`` if the caller brings its own.
Launcher: TypeAlias = "functools.partial[None]"

_templates: dict[object, Templates] = {}
_traces = itertools.count(1)


@functools.lru_cache(maxsize=MOST_SHAPES)
def prepare(
    planner: Callable[..., Plan], device: int, request: tuple[Any, ...], *numbers: Any
) -> tuple[Any, Launcher]:
    """Returns the notes and the launcher of ``planner(facts of the device, *request, *numbers)``.

    ``request`` is what seldom varies, such as the dtype. ``numbers`` are lengths, strides and the
    like, alone or in plain tuples. A planner raises the error for any that is wrong.
    """
    if (templates := _templates.get(key := (planner, device, request))) is None:
        templates = _templates[key] = Templates(functools.partial(_plan_and_pack, *key))
    return templates[Templates.ENTRY](numbers)  # type: ignore[no-any-return]


def forget_plans() -> None:
    prepare.cache_clear()
    _templates.clear()


def load_together(*launchers: Launcher) -> None:
    """Compiles the kernels of a call that has several plans side by side, and not plan by plan."""
    if new := [x.args[0] for x in launchers if not x.args[0].idle]:
        runtime.load_all(new[0].device, [kernel for frames in new for kernel in frames.kernels])


def _scratch_for(device: int, size: int, start: int, cleared: int, may_keep: bool, own: Any) -> Any:
    """Returns scratch memory in which ``cleared`` bytes from ``start`` are zero."""
    if own is None and may_keep and not get_current_stream(device).ptr:
        return _kept_scratch(device)
    scratch = alloc(size) if own is None else own
    if cleared:
        (scratch + start).memset_async(0, cleared)
    return scratch


@functools.cache
def _kept_scratch(device: int) -> MemoryPointer:
    """This is zeroed once, which spares a small call an allocation and a memset.

    Only the default stream may use it: there kernels never overlap, and no graph is captured.
    """
    scratch = MemoryPointer(cupy.cuda.Memory(_KEPT_SCRATCH_BYTES), 0)
    scratch.memset_async(0, _KEPT_SCRATCH_BYTES)
    return scratch


class _Frames:
    """A frame is a buffer for a plan's arguments, and each kernel with its pointers into that.

    Making one takes longer than a launch. The driver copies the arguments, so each call borrows a
    frame and then gives it back.
    """

    def __init__(self, device: int, plan: Plan) -> None:
        self.device, self.kernels = device, plan.kernels
        self.idle: list[list[Any]] = []
        self.size, starts = 0, {}
        for argument in plan.arguments:
            starts[id(argument)] = self.size
            self.size += sum(size_of(field) for _, field in fields_of(argument))
        self.starts = [[starts[id(x)] for x in launch.arguments] for launch in plan.launches]

    def new(self) -> list[Any]:
        frame: list[Any] = [buffer := array("B", bytes(self.size))]
        functions = runtime.load_all(self.device, self.kernels)
        for function, starts in zip(functions, self.starts, strict=True):
            frame += function, tuple(CPointer(buffer.buffer_info()[0] + x) for x in starts)
        return frame


def _plan_and_pack(
    planner: Callable[..., Plan], device: int, request: tuple[Any, ...], *numbers: Any
) -> tuple[Any, Launcher]:
    """This is what gets traced. It writes a plan's launches out as a function such as this one.

        def function(frames, bound0, bound1, given0, given1, *unused, scratch=None):
            ...  # borrow a frame
            pack_into(frame[0], 0, given0, given1, bound0)
            frame[1](bound1, frame[2], 0, 256)
            give_back(frame)

    The template binds the numbers that differ between shapes. Looping over the plan instead would
    cost each call half a microsecond more.
    """
    if next(_traces) % MOST_TEMPLATES == 0:
        forget_plans()
    plan = planner(runtime.device_facts(device), *request, *numbers)
    frames, fields = _Frames(device, plan), [field for _, field in fields_of(plan.arguments)]
    codes, values = _packing(fields)
    bound: list[Symbol] = []

    def spell(x: Any) -> str:
        if type(x) is Given:
            return f"given{x.number}"
        if type(x) is InScratch:
            return f"start + {spell(x.offset)}"
        if type(x) is Symbol:
            bound.append(x)
            return f"bound{len(bound) - 1}"
        return repr(x)  # a number, or the bytes of some

    lines = []
    if any(type(x) is InScratch for x in fields):
        size, cleared = plan.scratch.bytes, plan.scratch.cleared
        may_keep = plan.scratch.ends_cleared and size <= _KEPT_SCRATCH_BYTES
        listed = ", ".join(map(spell, (device, size, *cleared, may_keep)))
        lines += [f"scratch = scratch_for({listed}, scratch)", "start = scratch.ptr"]
    lines += ["try: frame = borrow()", "except IndexError: frame = None"]
    lines += [
        "frame = frame or frames.new()",
        f"pack_into(frame[0], 0, {', '.join(map(spell, values))})",
    ]
    for i, (kernel, blocks, threads, _, shared) in enumerate(plan.launches):
        shared_bytes = spell(kernel.shared_bytes if shared is None else shared)
        listed = f"{spell(blocks * threads)}, frame[{2 * i + 2}], {shared_bytes}, {spell(threads)}"
        lines.append(f"frame[{2 * i + 1}]({listed})")
        lines += ["pause and pause()"] * (plan.pauses and i == 0)
    lines.append("give_back(frame)")

    givens = range(max((x.number + 1 for x in fields if type(x) is Given), default=0))
    names = "frames", *(f"bound{i}" for i in range(len(bound))), *(f"given{i}" for i in givens)
    constants: dict[str, Any] = dict(borrow=frames.idle.pop, give_back=frames.idle.append)
    constants |= dict(pack_into=struct.Struct(codes).pack_into, scratch_for=_scratch_for)
    keywords = "scratch=None", *["pause=None"] * plan.pauses
    launch = tracing.define(", ".join((*names, "*unused", *keywords)), lines, constants)
    return plan.notes, tracing.call(functools.partial, launch, frames, *bound)


def _packing(fields: list[Any]) -> tuple[str, list[Any]]:
    """Returns a format for `struct` and its values. Each run of numbers is packed in advance."""
    codes, values = "=", []
    for is_address, run in itertools.groupby(fields, lambda x: type(x) in (Given, InScratch)):
        if is_address:
            values += (addresses := list(run))
            codes += "".join(
                f"{x.size}s" if type(x) is Given and x.size else "Q" for x in addresses
            )
        else:
            layout = struct.Struct(f"={len(words := list(run))}q")
            values.append(tracing.call(layout.pack, *words))
            codes += f"{layout.size}s"
    return codes, values
