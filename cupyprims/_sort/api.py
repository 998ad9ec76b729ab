"""The public functions for sorting."""

from typing import Literal, TypeAlias, get_args

from numpy.typing import DTypeLike

from cupyprims._core import arrays, dtypes, outputs
from cupyprims._core.arrays import Array, ArrayLike
from cupyprims._core.graphs import capturable
from cupyprims._core.messages import brief
from cupyprims._results import KeysValues, ValuesIndices
from cupyprims._sort.run import Sorting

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
    sorting = Sorting(a, "a", axis, descending, begin_bit, end_bit)
    stable = is_stable(kind, stable)
    dtype = sorting.keys.dtype
    if out is not None:
        if out is not sorting.keys:
            outputs.take_out(out)
        outputs.check_fit(out, sorting.shape, dtype)
        if not out._c_contiguous:
            outputs.check_elements_apart(sorting.shape, out.strides, dtype.itemsize)
        if arrays.is_aligned(out):
            sorting.run(out, stable=stable, may_overlap=True)
            return out
    result = sorting.empty(dtype)
    sorting.run(result, stable=stable)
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
    sorting = Sorting(a, "a", axis, descending, begin_bit, end_bit)
    is_stable(kind, stable)
    indices = sorting.empty_indices(index_dtype)
    sorting.run(None, indices)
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
    sorting = Sorting(a, "a", axis, descending, begin_bit, end_bit)
    indices = sorting.empty_indices(index_dtype)
    values = sorting.empty(sorting.keys.dtype)
    sorting.run(values, indices)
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
    sorting = Sorting(keys, "keys", axis, descending, begin_bit, end_bit)
    values, _ = arrays.take_in(values, "values")
    dtypes.check_byte_order(values.dtype, "values")
    if values.shape != sorting.keys.shape:
        raise ValueError(
            f"values must have the shape of keys, {sorting.keys.shape}, not {values.shape}"
        )
    result = KeysValues(sorting.empty(sorting.keys.dtype), sorting.empty(values.dtype))
    sorting.run(result.keys, result.values, values)
    return result


def is_stable(kind: Kind | None, stable: bool | None) -> bool:
    if kind is None:
        return bool(stable)
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {get_args(Kind)} or None, not {brief(kind)}")
    if stable is not None:
        raise ValueError("kind and stable cannot both be given; pass only one")
    return kind in ("mergesort", "stable")
