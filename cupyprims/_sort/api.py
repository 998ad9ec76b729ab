"""The public functions for sorting."""

import operator
from typing import Literal, TypeAlias, get_args

from numpy.typing import DTypeLike

from cupyprims._core import arrays, dtypes, outputs
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.graphs import capturable
from cupyprims._core.messages import brief
from cupyprims._results import KeysValues, ValuesIndices
from cupyprims._rows.intake import Keys
from cupyprims._sort.run import sort_into

Kind: TypeAlias = Literal["quicksort", "heapsort", "mergesort", "stable"]


@capturable
def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Kind | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    out: Array | None = None,
    begin_bit: int = 0,
    end_bit: int | None = None,
) -> Array:
    """Return the elements in order, bit for bit, with NaNs last in either direction.

    Parameters
    ----------
    a : array on the GPU
        Of any layout, and a bool, integer, float or complex dtype.
    axis : int or None, optional
        The axis along which to sort. None flattens.
    kind : str, optional
        One of NumPy's names. "stable" and "mergesort" mean ``stable=True``.
    stable : bool, optional
        Keep -0.0 and +0.0, and NaNs, in input order. No other tie can be seen.
    descending : bool, optional
        Put the greatest first. Ties still keep their input order.
    out : cupy.ndarray, optional
        Any view of the result's shape and dtype. ``out=a`` sorts in place.
    begin_bit, end_bit : int, optional
        Order integers stably by these bits alone, after flipping a sign bit.

    Returns
    -------
    cupy.ndarray
        The sorted elements.

    Examples
    --------
    >>> cupyprims.sort(cupy.asarray([1.0, float("nan"), 3.0]), descending=True).tolist()
    [3.0, 1.0, nan]
    >>> cupyprims.sort(cupy.asarray([[4, 1], [2, 3]]), axis=0).tolist()
    [[2, 1], [4, 3]]
    """
    keys = Keys(a, "a", axis)
    bits, stable = bit_range(keys.dtype, begin_bit, end_bit), is_stable(kind, stable)
    if out is not None:
        if out is not keys.array or axis is None or not out._c_contiguous:
            outputs.check_out(out, keys.shape, keys.dtype)
        if arrays.is_aligned(out):
            sort_into(keys, out, None, descending, bits, stable, is_out=True)
            return out
    result = allocate(keys.shape, keys.dtype)
    sort_into(keys, result, None, descending, bits, stable)
    if out is None:
        return result
    arrays.copy_bits(out, result)
    return out


@capturable
def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Kind | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    index_dtype: DTypeLike | None = None,
    begin_bit: int = 0,
    end_bit: int | None = None,
) -> Array:
    """Return the indices that sort the array along an axis. Always stable.

    Parameters
    ----------
    a, axis, kind, stable, descending, begin_bit, end_bit
        As for `sort`.
    index_dtype : dtype, optional
        A signed integer dtype that holds the length of the axis; int64 by default.

    Examples
    --------
    >>> cupyprims.argsort(cupy.asarray([5, 7, 5, 7]), descending=True).tolist()
    [1, 3, 0, 2]
    """
    a, _ = arrays.take_in(a, "a")
    if not a.ndim:
        a = a.reshape(1)  # NumPy's argsort takes a scalar, though its sort does not
    keys = Keys(a, "a", axis)
    bits, _ = bit_range(keys.dtype, begin_bit, end_bit), is_stable(kind, stable)
    indices = _empty_indices(keys, index_dtype)
    sort_into(keys, None, indices, descending, bits)
    return indices


@capturable
def sort_with_indices(
    a: ArrayLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    index_dtype: DTypeLike | None = None,
    begin_bit: int = 0,
    end_bit: int | None = None,
) -> ValuesIndices:
    """Return ``(values, indices)``: a stable `sort` and `argsort` for the price of one.

    The arguments are those of `argsort`.

    Examples
    --------
    >>> [x.tolist() for x in cupyprims.sort_with_indices(cupy.asarray([30, 10, 20]))]
    [[10, 20, 30], [1, 2, 0]]
    """
    keys = Keys(a, "a", axis)
    bits = bit_range(keys.dtype, begin_bit, end_bit)
    indices, values = _empty_indices(keys, index_dtype), allocate(keys.shape, keys.dtype)
    sort_into(keys, values, indices, descending, bits)
    return ValuesIndices(values, indices)


@capturable
def sort_by_key(
    keys: ArrayLike,
    values: ArrayLike,
    axis: int | None = -1,
    *,
    descending: bool = False,
    begin_bit: int = 0,
    end_bit: int | None = None,
) -> KeysValues:
    """Return ``(keys, values)``, both in the stable order of the keys.

    Parameters
    ----------
    keys, axis, descending, begin_bit, end_bit
        As for `sort`.
    values : array on the GPU
        Of the keys' shape, and any layout and dtype.

    Examples
    --------
    >>> keys, values = cupy.asarray([2, 1, 2]), cupy.asarray([0.5, 1.5, 2.5])
    >>> [x.tolist() for x in cupyprims.sort_by_key(keys, values)]
    [[1, 2, 2], [1.5, 0.5, 2.5]]
    """
    checked = Keys(keys, "keys", axis)
    bits = bit_range(checked.dtype, begin_bit, end_bit)
    values = take_values(values, checked.array.shape)
    result = KeysValues(
        *(allocate(checked.shape, dtype) for dtype in (checked.dtype, values.dtype))
    )
    sort_into(checked, result.keys, result.values, descending, bits, values=values)
    return result


def take_values(values: ArrayLike, shape: tuple[int, ...]) -> Array:
    values, _ = arrays.take_in(values, "values")
    dtypes.check_byte_order(values.dtype, "values")
    if values.shape != shape:
        raise ValueError(f"values must have the shape of keys, {shape}, not {values.shape}")
    return values


def _empty_indices(keys: Keys, dtype: DTypeLike | None) -> Array:
    return allocate(keys.shape, dtypes.index_dtype_for(dtype, keys.shape[keys.axis], "index_dtype"))


def bit_range(dtype: dtypes.DType, begin_bit: int, end_bit: int | None) -> tuple[int, int] | None:
    if end_bit is None and type(begin_bit) is int and not begin_bit:
        return None
    width = 8 * dtype.itemsize
    try:
        begin = operator.index(begin_bit)
        end = width if end_bit is None else operator.index(end_bit)
    except TypeError:
        raise TypeError(
            f"begin_bit and end_bit must be integers, not {brief(begin_bit)} and {brief(end_bit)}"
        ) from None
    if (begin, end) != (0, width) and dtype.kind not in "iu":
        raise TypeError(f"begin_bit and end_bit need integer keys; view the {dtype} as integers")
    if not 0 <= begin <= end <= width:
        raise ValueError(
            f"0 <= begin_bit <= end_bit <= {width} must hold for {dtype}, not {begin} and {end}"
        )
    return (begin, end) if begin < end else (0, 0)  # a shift by the full width is undefined


def is_stable(kind: Kind | None, stable: bool | None) -> bool:
    if kind is None:
        return bool(stable)
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {get_args(Kind)} or None, not {brief(kind)}")
    if stable is not None:
        raise ValueError("kind and stable cannot both be given; pass only one")
    return kind in ("mergesort", "stable")
