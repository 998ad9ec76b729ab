"""Any axis of any view: of the keys, of the values and of `out`."""

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from tests import samples
from tests.oracle import assert_same, check_sort_and_argsort, check_sorts, stable_order, taken
from tests.samples import on_device, over

pytestmark = pytest.mark.usefixtures("small_tiles", "few_multiprocessors")
every_regime = pytest.mark.parametrize("length", [11, 50, 600], ids=["short", "block", "long"])

# Each makes a view of shape (3, length, 6) from a function that makes arrays.
VIEWS = {
    "C": lambda new, n: new((3, n, 6)),
    "F": lambda new, n: new((6, n, 3)).T,
    "rows": lambda new, n: new((3, 6, n)).transpose(0, 2, 1),
    "swapped rows": lambda new, n: new((6, 3, n)).transpose(1, 2, 0),
    "cropped rows": lambda new, n: new((4, 7, n + 3))[1:, :6, 2:-1].transpose(0, 2, 1),
    "flipped": lambda new, n: new((3, n, 6))[::-1, ::-1, ::-1],
    "stepped": lambda new, n: new((3, 2 * n, 12))[:, ::2, ::-2],
}
BROADCASTS = {
    "along": lambda new, n: np.broadcast_to(new((3, 1, 6)), (3, n, 6)),
    "across": lambda new, n: np.broadcast_to(new((1, n, 1)), (3, n, 6)),
}


def view_of(name, length, dtype="f4", seed=0):
    return (VIEWS | BROADCASTS)[name](lambda shape: samples.tied(dtype, shape, seed), length)


def in_order(host, axis):
    return taken(host, stable_order(host, axis=axis), axis)


@every_regime
@pytest.mark.parametrize("view", VIEWS | BROADCASTS)
@pytest.mark.sanitize
def test_views(view, length):
    check_sorts(view_of(view, length), axis=1)


@pytest.mark.parametrize("length", [1, 7, 50])
@pytest.mark.parametrize("view", VIEWS | BROADCASTS)
def test_flattened_views(view, length):
    host = view_of(view, length)
    array, order = on_device(host), np.argsort(host, None, stable=True)
    assert_same(cupyprims.argsort(array, None), order)
    found = cupyprims.sort_by_key(array, on_device(values := view_of("F", length, "i2")), None)
    assert_same(found.keys, host.reshape(-1)[order])
    assert_same(found.values, values.reshape(-1)[order])


@every_regime
@pytest.mark.parametrize("step", [-1, 3])
def test_a_strided_vector_needs_no_copy_of_its_own(sort_plans, length, step):
    host = samples.tied("f4", (length * abs(step),))[::step]
    assert_same(cupyprims.sort(on_device(host), stable=True), in_order(host, 0))
    assert sort_plans[0].scratch.bytes <= (length > 256) * (host.nbytes + 12_000)
    check_sorts(host)


@every_regime
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.sanitize
def test_in_place(view, length):
    for dtype, stable in (("i4", None), ("f4", True), ("u1", None)):
        host = view_of(view, length, dtype)
        array = on_device(host)
        assert cupyprims.sort(array, 1, stable=stable, out=array) is array
        assert_same(array, in_order(host, 1))


@every_regime
@pytest.mark.parametrize("view", ["C", "rows", "stepped"])
@pytest.mark.parametrize("out_view", VIEWS)
def test_out_of_another_layout(view, out_view, length):
    host = view_of(view, length, "i4")
    out = on_device(view_of(out_view, length, "i4", seed=1))
    cupyprims.sort(on_device(host), 1, out=out)
    assert_same(out, np.sort(host, 1))


@every_regime
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        (np.s_[:-1], np.s_[1:]),
        (np.s_[1:], np.s_[:-1]),
        (np.s_[:], np.s_[::-1]),
        (np.s_[:, ::-1], np.s_[:]),
        (np.s_[:, 1:], np.s_[:, :-1]),
        (np.s_[:, :-1:2], np.s_[:, 1::2]),
    ],
)
def test_out_overlaps_the_input_and_leaves_the_rest_alone(source, target, axis, length):
    count = 3000 // length
    host = samples.random_bits(np.dtype("i4"), count * length)
    host = host.reshape((count, length) if axis else (length, count))
    array = cupy.asarray(host)
    cupyprims.sort(array[source], axis, out=array[target])
    host[target] = np.sort(host[source], axis)
    assert_same(array, host)


@pytest.mark.parametrize("side", [11, 50, 270])
def test_out_is_the_transposed_input(side):
    host = samples.tied("i2", (side, side))
    array = cupy.asarray(host)
    cupyprims.sort(array, out=array.T)
    assert_same(array, np.sort(host).T)


@every_regime
@over(["?", "f4", "i8", "c16"])
@pytest.mark.parametrize(
    ("key_view", "value_view"),
    [("C", "rows"), ("rows", "flipped"), ("rows", "rows"), ("F", "across")],
)
@pytest.mark.parametrize("axis", [1, 2], ids=["outer", "last"])
def test_values_of_another_layout(dtype, key_view, value_view, axis, length):
    keys, values = view_of(key_view, length), view_of(value_view, length, dtype, seed=1)
    keys, values = np.moveaxis(keys, 1, axis), np.moveaxis(values, 1, axis)
    found = cupyprims.sort_by_key(on_device(keys), on_device(values), axis)
    assert_same(found.keys, in_order(keys, axis))
    assert_same(found.values, taken(values, stable_order(keys, axis=axis), axis))


@every_regime
@over(["i2", "i8"])
@pytest.mark.parametrize("axis", [0, 1])
def test_bit_ranges_and_narrow_indices(dtype, axis, length):
    host = samples.random_bits(dtype, 6 * length).reshape((6, length) if axis else (length, 6))
    for begin, end in ((3, 7), (1, 14), (5, 5)):
        order = stable_order(host >> begin & (1 << end - begin) - 1, True, axis)
        options = {"descending": True, "begin_bit": begin, "end_bit": end}
        array = cupy.asarray(host)
        found = cupyprims.argsort(array, axis, index_dtype="i2", **options)
        assert_same(found, order.astype("i2"))
        assert_same(cupyprims.sort(array, axis, out=array, **options), taken(host, order, axis))


@every_regime
@over(["f4", "c8"])
def test_unaligned_views(dtype, length):
    host = view_of("stepped", length, dtype)
    array = on_device(host, offset=dtype.itemsize // 2)
    check_sort_and_argsort(host, array=array, axis=1)
    assert_same(cupyprims.sort(array, 1, stable=True, out=array), in_order(host, 1))


def test_strides_that_are_not_whole_elements():
    host = np.ndarray((9, 20), "i4", samples.random_bits(np.dtype("u1"), 900), strides=(100, 5))
    check_sort_and_argsort(host)


@over(["u1", "f4", "f8"])
@given(data=st.data())
def test_any_view(dtype, data):
    shape = data.draw(st.lists(st.integers(1, 5), max_size=3))
    axis = data.draw(st.integers(0, len(shape)))
    shape.insert(axis, data.draw(st.sampled_from([1, 2, 7, 16, 40, 300])))
    steps = [data.draw(st.sampled_from([1, 1, -1, 2])) for _ in shape]
    order = data.draw(st.permutations(range(len(shape))))
    host = samples.tied(dtype, [shape[i] * abs(steps[i]) for i in order])
    host = host.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    check_sort_and_argsort(host, data.draw(st.booleans()), axis=axis - len(shape))
