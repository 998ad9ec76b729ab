"""`cupy.ElementwiseKernel` for dtypes that it names, and one output. complex128 is only bits."""

import functools

import cupy
import numpy
from cupy._machine import RawKernel

_THREADS = 64
_TYPES = {"bool": "bool", "float32": "float", "float64": "double", "complex128": "uint4"} | {
    f"{prefix}int{bits}": f"{sign} {name}"
    for prefix, sign in (("", "signed"), ("u", "unsigned"))
    for bits, name in {8: "char", 16: "short", 32: "int", 64: "long long"}.items()
}


class ElementwiseKernel:
    """Operands are copied to contiguous arrays of the common shape, unless they are `raw`."""

    def __init__(self, in_params, out_params, operation, name="kernel", preamble=""):
        declared = [text.split() for text in f"{in_params},{out_params}".split(",")]
        self._parameters = [(words[0] == "raw", *words[-2:]) for words in declared]
        arguments = "".join(f", {_TYPES[dtype]}* _{x}" for _, dtype, x in self._parameters)
        names = "".join(
            f"auto& {x} = _{x}{'' if raw else '[i]'};" for raw, _, x in self._parameters
        )
        self._source = f"""{preamble}
            extern "C" __global__ void elementwise(long long _size{arguments}) {{
              const long long i = blockIdx.x * {_THREADS} + threadIdx.x;
              if (i < _size) {{ {names} {operation}; }}
            }}"""

    @functools.cached_property
    def _kernel(self):
        return RawKernel(self._source, "elementwise")

    def __call__(self, *operands, block_size=128):
        given = list(zip(self._parameters, operands, strict=False))
        assert all(getattr(x, "dtype", dtype) == dtype for (_, dtype, _), x in given)
        shapes = [getattr(x, "shape", ()) for (raw, *_), x in given if not raw]
        has_out = len(operands) == len(self._parameters)
        shape = shapes[-1] if has_out else numpy.broadcast_shapes(*shapes)
        result = cupy.empty(shape, self._parameters[-1][1])
        inputs = [
            x if raw else cupy.asarray(numpy.broadcast_to(cupy._host_of(x), shape), dtype)
            for (raw, dtype, _), x in given[: len(self._parameters) - 1]
        ]
        if result.size:
            blocks = -(-result.size // _THREADS)
            self._kernel((blocks,), (_THREADS,), (result.size, *inputs, result))
        if not has_out:
            return result
        operands[-1][...] = result
        return operands[-1]
