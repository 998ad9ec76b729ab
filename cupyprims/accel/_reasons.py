"""Why a call goes back to CuPy, as `stats` reports it."""

import enum
from collections.abc import Callable
from typing import TypeAlias

from cupyprims._core.arrays import Array


class Reason(enum.StrEnum):
    NOT_AN_ARRAY = "not a cupy.ndarray"
    SUBCLASS = "an array subclass"
    NO_WORK = "nothing to compute"
    CUPY_REFUSES = "arguments that CuPy refuses"
    DEPRECATED = "an argument that CuPy warns of"
    OWN_QUANTILE = "a quantile whose shape or dtype is not NumPy's"
    STRUCTURE = "a structure, which may not be flat"
    TUPLE_FOOTPRINT = "a footprint that CuPy may read as a size"
    # CuPy is often faster at these.
    COMPLEX = "complex numbers"
    COMPUTED_PAD = "a pad mode that computes its border"


Server: TypeAlias = Callable[..., Array | Reason | None]
