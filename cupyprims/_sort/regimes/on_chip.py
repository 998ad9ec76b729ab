"""What the two regimes that sort whole rows on chip share; see cuda/sort/on_chip.cuh."""

from collections.abc import Callable
from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.specs import (
    SECTOR_BYTES,
    DeviceFacts,
    KernelSpec,
    Launch,
    bits_to_cover,
    ceil_div,
    parameters,
)
from cupyprims._core.stages import Step
from cupyprims._sort.problem import KEYS, PAYLOADS, SORTED_KEYS, VALUES, Request, Rows
from cupyprims._sort.regimes.common import piece_size, rows_argument, walk
from cupyprims._sort.tuning import Tuning

_REGISTERS_PER_SM = 1 << 16


def capacity_for(length: int) -> int:
    """The least of 1, 2, 3, 4, 6, 8, 12 and so on that holds the length."""
    power = 1 << bits_to_cover(length)
    return power * 3 // 4 if 2 < length <= power * 3 // 4 else power


def threads_for(capacity: int, most_items: int) -> int:
    """The least power of two that shares a capacity out."""
    return 1 << bits_to_cover(ceil_div(capacity, most_items))


def resident_threads(registers_per_thread: int, device: DeviceFacts) -> int:
    return min(_REGISTERS_PER_SM // registers_per_thread, device.threads_per_sm)


class Tiling(NamedTuple):
    """A sort, and which of its arrays a block walks across the rows."""

    request: Request
    rows: Rows
    across: tuple[int, ...]

    @property
    def piece_size(self) -> int:
        return piece_size(self.request.value_size, most=8)

    @property
    def slot_bytes(self) -> int:
        """Of ``Staging``, for each element."""
        return max(self.request.key.size, self.piece_size) + 2 * (not self.request.is_bare)

    @property
    def walks_along(self) -> bool:
        """In any of the arrays."""
        return len(self.across) < 2 + bool(self.request.value_size)

    @property
    def rows_in_a_sector(self) -> int:
        """Of the results if they are walked across, and otherwise of the input."""
        written = (SORTED_KEYS, PAYLOADS) if self.request.result in self.across else ()
        sizes = filter(None, (self.request.sizes[array] for array in written or self.across))
        return SECTOR_BYTES // min(
            (piece_size(size, SECTOR_BYTES) for size in sizes), default=SECTOR_BYTES
        )

    def _walk(self, *arrays: int) -> str:
        """Of arrays that have one layout. Those that are absent have no strides, and no size."""
        key_size, _, sorted_size, payload_size = self.request.sizes
        units = key_size, self.piece_size, sorted_size, self.piece_size or payload_size
        is_contiguous = all(self.rows.along.strides[array] == units[array] for array in arrays)
        return walk(arrays[0] in self.across, is_contiguous)

    def step(
        self, file: str, tuning: Tuning, tile_rows: int, threads: int, shared: int, **constants: int
    ) -> Step:
        request, rows = self.request, rows_argument(self.rows, tuning)
        types = {
            "Dtype": request.key.cuda,
            "Count": rows.count_type,
            "Index": unsigned(request.index_size or 8),
            "Piece": unsigned(self.piece_size) if request.value_size else "void",
        }
        declared = parameters(
            types,
            kRank=rows.rank,
            kKeyWalk=self._walk(KEYS),
            kValueWalk=self._walk(VALUES),
            kResultWalk=self._walk(request.result, PAYLOADS),
            kTracksOrigins=not request.is_bare,
            kSharedBytes=shared,
            **constants,
        )
        kernel = KernelSpec(f"sort/{file}.cu", declared, shared)
        pieces = request.value_size and request.value_size // self.piece_size
        job = (*rows.words, *request.key_words, request.begin_bit, request.end_bit, pieces)
        return Step(Launch(kernel, ceil_div(self.rows.total, tile_rows), threads), (job,))


def tiling_of(request: Request, rows: Rows, repays_a_walk: Callable[[int], bool]) -> Tiling:
    """Walks an array across if it lies so, and if ``repays_a_walk(bytes between positions)``."""

    def across(rows: Rows) -> tuple[int, ...]:
        return tuple(
            array
            for array in (KEYS, VALUES, request.result)
            if rows.lie_across(array) and repays_a_walk(abs(rows.along.strides[array]))
        )

    # Scattered writes cost more than scattered reads, so the results choose first.
    rows = rows.numbered_as_in(request.result)
    if request.result not in across(rows):
        rows = rows.numbered_as_in(KEYS)
    return Tiling(request, rows, across(rows))
