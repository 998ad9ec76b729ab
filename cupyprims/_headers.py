"""The device headers that users' own kernels can include."""

from cupyprims._core import specs
from cupyprims._core.messages import brief

_HEADERS = {
    "block_minmax": "block/block_minmax.cuh",
    "block_radix_sort": "block/block_radix_sort.cuh",
    "border_wrap": "border/border_wrap.cuh",
    "float4": "elementwise/float4.cuh",
}


def device_source(*names: str) -> str:
    """Return self-contained CUDA C++17 with the named device headers.

    Put it before the source of a `cupy.RawKernel` or `cupy.RawModule`, or in the preamble of a
    `cupy.ElementwiseKernel`. It may be there more than once.

    Parameters
    ----------
    *names : str
        ``"block_minmax"``: minima and maxima with indices, across a warp or a block.
        ``"block_radix_sort"``: a stable sort of the keys, or keys and values, that a block holds.
        ``"border_wrap"``: the borders' index function, and a `BorderWrap` to read in a kernel.
        ``"float4"``: arithmetic operators that keep subnormals, and aligned loads and stores.

    Examples
    --------
    >>> "using Minimum" in cupyprims.device_source("block_minmax")
    True
    """
    for name in names:
        if not isinstance(name, str):
            raise TypeError(
                f"names must be strings, each an argument of its own, not {brief(name)}"
            )
        if name not in _HEADERS:
            raise ValueError(
                f"names must be among {', '.join(map(repr, _HEADERS))}, not {brief(name)}"
            )
    headers = "".join(specs.inline_headers(_HEADERS[name]) for name in dict.fromkeys(names))
    return headers + '#line 1 "your source"\n'  # the compiler's messages count from here
