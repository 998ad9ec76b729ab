"""What a planner returns: launches with named arguments, and the scratch memory that they share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from cupyprims._core.specs import KernelSpec, ceil_div

#: One argument of a kernel: a C++ struct of 64-bit fields, by their names and in their order.
#: A field is an int, a `Given`, an `InScratch`, another struct, or a list of one of those.
Struct: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Given:
    """A field that each call supplies: the address of an array, or else ``size`` bytes."""

    number: int  # among the values that the call passes to its launcher
    size: int = 0


@dataclass(frozen=True, eq=False)
class InScratch:
    """An address in the call's scratch memory."""

    offset: int


Pointer: TypeAlias = Given | InScratch


def fields_of(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Flattens a struct. Each field comes with its full name in C++, such as ``axes[1].extent``."""
    if type(value) is dict:
        for key, item in value.items():
            yield from fields_of(item, f"{name}.{key}" if name else key)
    elif isinstance(value, list | tuple):
        for i, item in enumerate(value):
            yield from fields_of(item, f"{name}[{i}]")
    else:
        yield name, value


def as_signed(word: int) -> int:
    """Fields are packed as signed numbers, so a word from 2**63 up must be given as negative."""
    return word - (word >> 63 << 64)


def size_of(field: Any) -> int:
    return (type(field) is Given and field.size) or 8


class Launch(NamedTuple):
    kernel: KernelSpec
    blocks: int
    threads: int
    arguments: tuple[Struct, ...]
    shared_bytes: int | None = None  # if it takes less than the kernel may

    @property
    def checked_kernel(self) -> KernelSpec:
        """The kernel, with assertions that its C++ structs have these very fields."""
        lines = []
        for number, argument in enumerate(self.arguments):
            struct, offset = f"Argument{number}", 0
            lines.append(f"using {struct} = Argument<{number}, decltype({self.name})>::Type;")
            for name, field in fields_of(argument):
                lines.append(f"static_assert(CUPYPRIMS_OFFSET({struct}, {name}) == {offset});")
                offset += size_of(field)
            lines.append(f"static_assert(sizeof({struct}) == {offset});\n")
        return self.kernel._replace(checks="\n".join(lines))

    @property
    def name(self) -> str:
        return self.kernel.entry_point


class Scratch:
    """Hands out the parts of one allocation."""

    def __init__(self) -> None:
        self.bytes = 0
        self.cleared = (0, 0)  # the start and the size of what must be zero before any launch
        self.ends_cleared = False  # whether the plan's one launch leaves that zero again

    def allot(self, size: int) -> InScratch:
        start = self.bytes
        self.bytes += ceil_div(size, 256) * 256
        return InScratch(start)

    def clear_from(self, start: int) -> None:
        """Asks for zeros in everything that has been allotted since ``bytes`` was ``start``."""
        self.cleared = start, self.bytes - start


class Plan(NamedTuple):
    launches: tuple[Launch, ...] = ()
    scratch: Scratch = Scratch()
    notes: Any = None  # what the caller needs besides, such as the shape of the results
    pauses: bool = False  # whether the launcher calls its keyword `pause` after the first launch

    @property
    def kernels(self) -> list[KernelSpec]:
        return [launch.checked_kernel for launch in self.launches]

    @property
    def arguments(self) -> list[Struct]:
        """Each is listed once, even if several launches share it."""
        return list({id(x): x for launch in self.launches for x in launch.arguments}.values())
