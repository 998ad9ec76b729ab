"""Arithmetic on float4 arrays: float32 arrays whose last axis has length 4 (x, y, z, w).

Leading axes broadcast. A scalar is a number, a 0-d array, or an array whose last axis has length 1,
which gives each vector its own. Results are NumPy's in float32, bit for bit but for the payloads of
NaNs: subnormals are kept, and division is true division.
"""

from cupyprims._core import arrays as _arrays
from cupyprims._core.arrays import Array as _Array
from cupyprims._elementwise import vectors as _vectors
from cupyprims._elementwise.function import Argument as _Argument
from cupyprims._elementwise.run import Operand as _Operand
from cupyprims._elementwise.run import apply as _apply


def add(a: _Operand, b: _Operand, out: _Array | None = None) -> _Array:
    """Return ``a + b``, of two float4 arrays, or of one and a scalar on either side.

    ``out`` is any float32 view of the result's shape, and may be an operand.

    Examples
    --------
    >>> float4.add(cupy.asarray([1, 2, 3, 4], "float32"), 0.5).tolist()
    [1.5, 2.5, 3.5, 4.5]
    """
    return _apply(_vectors.ARITHMETIC["+"], (a, b), out)


def subtract(a: _Operand, b: _Operand, out: _Array | None = None) -> _Array:
    """Return ``a - b``, of two float4 arrays, or of one and a scalar on either side.

    ``out`` is any float32 view of the result's shape, and may be an operand.

    Examples
    --------
    >>> float4.subtract(1, cupy.asarray([1, 2, 3, 4], "float32")).tolist()
    [0.0, -1.0, -2.0, -3.0]
    """
    return _apply(_vectors.ARITHMETIC["-"], (a, b), out)


def multiply(a: _Operand, b: _Operand, out: _Array | None = None) -> _Array:
    """Return ``a * b``, of two float4 arrays, or of one and a scalar on either side.

    ``out`` is any float32 view of the result's shape, and may be an operand.

    Examples
    --------
    >>> pixels = cupy.asarray([[1, 1, 1, 1], [2, 4, 6, 8]], "float32")
    >>> float4.multiply(pixels, cupy.asarray([0.5, 0, 2, 1], "float32")).tolist()
    [[0.5, 0.0, 2.0, 1.0], [1.0, 0.0, 12.0, 8.0]]
    """
    return _apply(_vectors.ARITHMETIC["*"], (a, b), out)


def divide(a: _Operand, b: _Operand, out: _Array | None = None) -> _Array:
    """Return ``a / b``, of two float4 arrays, or of one and a scalar on either side.

    ``out`` is any float32 view of the result's shape, and may be an operand. A zero divisor gives
    an infinity or a NaN, without a warning.

    Examples
    --------
    >>> points = cupy.asarray([[2, 4, 6, 2], [1, 2, 3, 4]], "float32")
    >>> float4.divide(points, points[:, 3:], out=points).tolist()
    [[1.0, 2.0, 3.0, 1.0], [0.25, 0.5, 0.75, 1.0]]
    """
    return _apply(_vectors.ARITHMETIC["/"], (a, b), out)


def pack(x: _Operand, y: _Operand, z: _Operand, w: _Operand, out: _Array | None = None) -> _Array:
    """Return the float4 array with these components: float32 arrays or numbers, which broadcast.

    The result has their common shape, and then an axis of length 4. ``out`` is any float32 view of
    that shape, and may be the array that they were unpacked from.

    Examples
    --------
    >>> x = cupy.asarray([1, 2], "float32")
    >>> float4.pack(x, x[::-1], 0, 1).tolist()
    [[1.0, 2.0, 0.0, 1.0], [2.0, 1.0, 0.0, 1.0]]
    """
    return _apply(_vectors.PACK, (x, y, z, w), out)


def unpack(v: _Operand) -> tuple[_Array, _Array, _Array, _Array]:
    """Return a float4 array's components ``(x, y, z, w)``, as views that write through to it.

    Examples
    --------
    >>> x, y, z, w = float4.unpack(cupy.asarray([[1, 2, 3, 4], [5, 6, 7, 8]], "float32"))
    >>> z.tolist()
    [3.0, 7.0]
    """
    v = _arrays.take_in_to_view(v, "v")
    _vectors.check_float32("v", _Argument(v.dtype, v.shape, v.strides))
    if v.shape[-1:] != _vectors.VECTOR.shape:
        raise ValueError(
            f"v must have a last axis of length 4, not the shape {v.shape}; use v.reshape(-1, 4)"
        )
    return v[..., 0], v[..., 1], v[..., 2], v[..., 3]
