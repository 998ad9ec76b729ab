"""A sort as plain values: what is asked, and the records that it moves."""

from typing import Any, NamedTuple

from cupyprims._core.dtypes import Format, unsigned
from cupyprims._core.plans import as_signed
from cupyprims._core.specs import registers_for
from cupyprims._rows.rank_rule import RankRule
from cupyprims._sort import tuning

# The arrays of a sort; `Array` in cuda/sort/on_chip.cuh. Payloads are indices or sorted values.
KEYS, VALUES, SORTED_KEYS, PAYLOADS = ARRAYS = range(4)


class Request(NamedTuple):
    """In what order to sort, and what to return."""

    key: Format
    begin_bit: int
    end_bit: int
    descending: bool = False
    stable: bool = True
    returns_keys: bool = True
    index_size: int = 0  # of the returned indices, if any
    value_size: int = 0  # of the values that follow the keys, if any
    overlaps: bool = False  # whether the sorted keys share memory with the keys
    in_place: bool = False  # whether they are the very same elements
    rank_rule: RankRule | None = None  # on chip, ranks can be returned in the place of indices

    @property
    def sizes(self) -> tuple[int, ...]:
        """The size of each array's elements, or 0 if there is no such array."""
        key_size, payload_size = self.key.size, self.index_size or self.value_size
        return key_size, self.value_size, key_size * self.returns_keys, payload_size

    @property
    def result(self) -> int:
        """One of the arrays that are written. If there are two, they have one layout."""
        return SORTED_KEYS if self.returns_keys else PAYLOADS

    @property
    def merges_ties(self) -> bool:
        """Whether all zeros get one key and all NaNs another. Complex keys need that for order."""
        return self.key.is_complex or (self.key.is_float and self.stable)

    @property
    def uses_all_bits(self) -> bool:
        return self.end_bit - self.begin_bit == 8 * self.key.size

    @property
    def is_bare(self) -> bool:
        """Whether nothing in the results shows the order of ties."""
        return self.uses_all_bits and not (self.merges_ties or self.index_size or self.value_size)

    @property
    def range_mask(self) -> int:
        """The bits of a key that count. A kernel extends its sign to 128 bits."""
        return -1 if self.uses_all_bits else as_signed((1 << self.end_bit) - (1 << self.begin_bit))


class Record(NamedTuple):
    """What the passes over long rows move for each element; see cuda/sort/record_io.cuh."""

    payload_kind: str
    key_size: int
    payload_size: int
    tracks_origins: bool  # in a pass over a digit

    @property
    def size(self) -> int:
        return self.key_size + self.payload_size

    @property
    def registers(self) -> int:
        return registers_for(self.key_size) + registers_for(self.payload_size)

    @property
    def is_interleaved(self) -> bool:
        """Whether a buffer keeps keys and payloads in one column; see cuda/sort/records.cuh."""
        return self.key_size == self.payload_size == 4

    def parameters(self, request: Request) -> dict[str, Any]:
        """The template arguments of ``RecordIo``."""
        payload = result = unsigned(self.payload_size) if self.payload_size else "NoPayload"
        if self.payload_kind == "kIndex":
            result = unsigned(request.index_size)
        elif self.payload_kind == "kIndexOfValue":
            result = f"Opaque<{request.value_size}>"
        types = dict(Dtype=request.key.signless(False)[0], Payload=payload, Result=result)
        return dict(
            types,
            kPayloadKind=f"PayloadKind::{self.payload_kind}",
            kWritesKeys=request.returns_keys,
        )


def record_of(request: Request, length: int) -> Record:
    key_size = request.key.size
    if request.value_size in (1, 2, 4, 8):
        return Record("kValue", key_size, request.value_size, tracks_origins=True)
    if request.index_size or request.value_size:
        kind = "kIndex" if request.index_size else "kIndexOfValue"
        return Record(kind, key_size, 4 if length < tuning.NARROW_INDEX_LIMIT else 8, False)
    return Record("kNothing", key_size, 0, tracks_origins=not request.is_bare)
