"""What moves through the passes over long rows; see cuda/sort/route.cuh."""

from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.specs import parameters, registers_for
from cupyprims._sort.problem import Request
from cupyprims._sort.tuning import Tuning


class Record(NamedTuple):
    cargo: str
    key_size: int
    payload_size: int
    tracks_origins: bool  # in a pass over a digit

    @property
    def size(self) -> int:
        return self.key_size + self.payload_size

    @property
    def registers(self) -> int:
        return registers_for(self.key_size) + registers_for(self.payload_size)


def record_of(request: Request, length: int, tuning: Tuning) -> Record:
    key_size = request.key.size
    index_size = 4 if length < tuning.narrow_index_limit else 8
    if request.index_size:
        return Record("kIndex", key_size, index_size, tracks_origins=False)
    if request.value_size in (1, 2, 4, 8):
        return Record("kValue", key_size, request.value_size, tracks_origins=True)
    if request.value_size:
        return Record("kIndexOfValue", key_size, index_size, tracks_origins=False)
    return Record("kNothing", key_size, 0, tracks_origins=not request.is_bare)


def route_parameters(request: Request, record: Record) -> str:
    """Declares the template arguments of ``Route``."""
    payload = result = unsigned(record.payload_size) if record.payload_size else "NoPayload"
    if record.cargo == "kIndex":
        result = unsigned(request.index_size)
    elif record.cargo == "kIndexOfValue":
        result = f"Opaque<{request.value_size}>"
    types = {"Dtype": request.key.cuda, "Payload": payload, "Result": result}
    return parameters(types, kCargo=f"Cargo::{record.cargo}", kWritesKeys=request.returns_keys)
