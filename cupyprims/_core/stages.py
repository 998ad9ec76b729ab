"""Plans of several launches that share one allocation of scratch memory, as plain values."""

from typing import NamedTuple

from cupyprims._core.specs import KernelSpec, Launch, ceil_div

SCRATCH = -1

Words = tuple[int, ...]


class Pointer(NamedTuple):
    base: int  # the number of one of the caller's arrays, or SCRATCH
    offset: int = 0


class Step(NamedTuple):
    launch: Launch
    constants: tuple[Words, ...]  # the kernel's arguments after the first


class Stage(NamedTuple):
    """Launches that take the same ``Memory`` as their first argument."""

    memory: tuple[Pointer, ...]
    steps: tuple[Step, ...]
    cleared: range = range(0)  # the bytes of scratch memory that must be zero before them


class Plan(NamedTuple):
    stages: tuple[Stage, ...]
    scratch_bytes: int = 0

    @property
    def kernels(self) -> list[KernelSpec]:
        return [step.launch.kernel for stage in self.stages for step in stage.steps]


class Scratch:
    """Hands out the parts of one allocation."""

    def __init__(self) -> None:
        self.bytes = 0

    def allot(self, size: int) -> Pointer:
        start = self.bytes
        self.bytes += ceil_div(size, 256) * 256
        return Pointer(SCRATCH, start)
