"""The five borders, and their names."""

import enum

from cupyprims._core.tracing import greater


class Border(enum.IntEnum):
    """What lies beyond an array's edge. Names and values are CV-CUDA's and OpenCV's.

    ============ ================ =========
    member       extends ``abcd`` numpy.pad
    ============ ================ =========
    CONSTANT     ``vvv|abcd|vvv`` constant
    REPLICATE    ``aaa|abcd|ddd`` edge
    REFLECT      ``cba|abcd|dcb`` symmetric
    WRAP         ``bcd|abcd|abc`` wrap
    REFLECT101   ``dcb|abcd|cba`` reflect
    ============ ================ =========

    Examples
    --------
    >>> cupyprims.pad(cupy.asarray([1, 2, 3]), 2, cupyprims.Border.REFLECT).tolist()
    [2, 1, 1, 2, 3, 3, 2]
    """

    CONSTANT = 0
    REPLICATE = 1
    REFLECT = 2
    WRAP = 3
    REFLECT101 = 4


def cuda_name(border: Border) -> str:
    """Its name in cuda/border/index.cuh."""
    return f"Border::k{border.name.title()}"


NUMPY_MODES = {
    "constant": Border.CONSTANT,
    "edge": Border.REPLICATE,
    "symmetric": Border.REFLECT,
    "wrap": Border.WRAP,
    "reflect": Border.REFLECT101,
}

SCIPY_MODES = {
    "reflect": Border.REFLECT,
    "constant": Border.CONSTANT,
    "nearest": Border.REPLICATE,
    "mirror": Border.REFLECT101,
    "wrap": Border.WRAP,
    "grid-mirror": Border.REFLECT,
    "grid-constant": Border.CONSTANT,
    "grid-wrap": Border.WRAP,
}


def period_of(border: Border, length: int) -> int | None:
    """After how many coordinates the extended axis repeats, if it does."""
    if border in (Border.CONSTANT, Border.REPLICATE):
        return None
    if border is Border.REFLECT101:
        return greater(2 * (length - 1), 1)
    return length if border is Border.WRAP else 2 * length
