"""Launches a sort whose arguments are checked and whose results are allocated."""

from cupyprims._core import arrays
from cupyprims._core.arrays import Array
from cupyprims._core.launcher import Launcher, load_together, prepare
from cupyprims._rows.intake import Keys
from cupyprims._sort.plan import plan_sort


def sort_into(
    keys: Keys,
    sorted_keys: Array | None,
    payloads: Array | None = None,
    descending: bool = False,
    bits: tuple[int, int] | None = None,
    stable: bool = True,
    values: Array | None = None,
    is_out: bool = False,
    next_plans: tuple[Launcher, ...] = (),
) -> None:
    """Sorts into aligned arrays. The payloads are ``values`` if given, and otherwise indices.

    The results are new and contiguous, unless ``sorted_keys`` is the caller's ``out``. The kernels
    of ``next_plans`` are compiled together with the sort's.
    """
    array, index_size, value_size = keys.readable(keys.array), 0, 0
    addresses = [array.data.ptr, 0, 0 if sorted_keys is None else sorted_keys.data.ptr, 0]
    strides = [None if array._c_contiguous else array.strides, None, None, None]
    if values is not None:
        values, value_size = keys.readable(values), values.itemsize
        addresses[1], strides[1] = values.data.ptr, None if values._c_contiguous else values.strides
    if payloads is not None:
        addresses[3], index_size = payloads.data.ptr, 0 if value_size else payloads.itemsize
    overlaps = in_place = False
    if is_out and sorted_keys is not None:
        strides[2] = None if sorted_keys._c_contiguous else sorted_keys.strides
        overlaps = arrays.overlap(sorted_keys, array)
        in_place = overlaps and addresses[0] == addresses[2] and strides[0] == strides[2]
    begin_bit, end_bit = bits or (0, 8 * array.itemsize)
    order = keys.format, begin_bit, end_bit, bool(descending), stable
    request = order + (sorted_keys is not None, index_size, value_size, overlaps, in_place)
    layouts = tuple(strides) if any(strides) else None
    _, launch = prepare(plan_sort, keys.device, (request, keys.axis), keys.shape, layouts)
    if next_plans:
        load_together(launch, *next_plans)
    launch(*addresses)
