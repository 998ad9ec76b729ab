"""`pad` in the five modes that take one launch."""

import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims
from cupyprims import Border
from cupyprims._border.borders import NUMPY_MODES
from tests import samples
from tests.oracle import assert_equal, assert_same
from tests.samples import COMPLEX, DTYPES, every_border, on_device, over

every_mode = pytest.mark.parametrize("mode", NUMPY_MODES)


def noise(dtype, *shape):
    dtype = np.dtype(dtype)
    return samples.hard(dtype, int(np.prod(shape))).reshape(shape)


def check(host, widths, mode, offset=0, **keywords):
    array = on_device(host, offset) if host.size else cupy.asarray(host)
    padded = cupyprims.pad(array, widths, mode, **keywords)
    expected = np.pad(host, widths, mode, **keywords)
    assert_same(padded, expected)
    for flag in ("c_contiguous", "f_contiguous"):
        assert getattr(padded.flags, flag) == getattr(expected.flags, flag)


def test_values_that_cupy_gets_wrong():
    def padded(values, *arguments, **keywords):
        return cupyprims.pad(cupy.asarray(values), *arguments, **keywords)

    assert padded([1, 2], (1, 3), "wrap").tolist() == [2, 1, 2, 1, 2, 1]
    assert padded([1, 2, 3], (1, 8), "reflect").tolist() == [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]
    assert padded([[7]], [[1], [2]]).tolist() == [[0] * 5, [0, 0, 7, 0, 0], [0] * 5]
    for zero in (0.0, -0.0, 0.0):  # equal, and so one must not be cached for the other
        assert_same(padded([1.0], 1, constant_values=zero), [zero, 1.0, zero])


@over(DTYPES + COMPLEX)
@pytest.mark.usefixtures("border_regime")
def test_every_dtype(dtype):
    check(noise(dtype, 3, 401), (2, 5), "reflect")
    check(noise(dtype, 3, 401), 2, "constant", constant_values=1)


@every_mode
@over(["u1", "f2", "f4", "f8"])
@pytest.mark.sanitize
def test_rows_at_every_alignment(border_regime, border_plans, mode, dtype):
    for length, widths in ((37, ((1, 2), (3, 1))), (53, ((4, 0), (41, 75))), (2, (5, 40))):
        check(noise(dtype, 5, length), widths, mode, offset=3 * dtype.itemsize)
    assert {plan.launches[0].name for plan in border_plans} == {border_regime}


@every_mode
@pytest.mark.usefixtures("border_regime")
@settings(max_examples=100)
@given(st.integers(2, 70), st.integers(0, 150), st.integers(0, 150), st.integers(0, 15))
def test_any_width_of_bytes(mode, length, before, after, offset):
    check(noise("u1", length), (before, after), mode, offset)


@every_mode
@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("u1", 4), ("u1", 37), ("f4", 6)])
@pytest.mark.usefixtures("border_regime")
@pytest.mark.sanitize
def test_channels(mode, dtype, channels):
    check(noise(dtype, 2, 4, 13, channels), ((0, 0), (1, 6), (30, 5), (0, 0)), mode)


VIEWS = {
    "F order": lambda a: a.T,
    "transposed": lambda a: a.transpose(0, 2, 1),
    "flipped": lambda a: a[:, ::-1, ::-1],
    "cropped": lambda a: a[1:, 1:-1, 2:-1],
    "stepped": lambda a: a[::2, :, ::-3],
    "broadcast": lambda a: np.broadcast_to(a[:, :1, :1], (3, 4, 30)),
    "F order with a single row": lambda a: a[0].T[:, None],
}


@pytest.mark.parametrize("mode", ["constant", "symmetric", "wrap"])
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.usefixtures("border_regime")
@pytest.mark.sanitize
def test_views(mode, view):
    check(VIEWS[view](noise("i2", 3, 7, 29)), ((20, 1), (0, 3), (19, 35)), mode)


@over(["i2", "f8", "c8", "c16"])
@pytest.mark.usefixtures("border_regime")
@pytest.mark.sanitize
def test_unaligned_elements(dtype):
    for offset in (1, dtype.itemsize // 2):
        check(noise(dtype, 3, 300), 2, "constant", offset, constant_values=3)
    records = np.zeros(9, [("flag", "u1"), ("value", dtype)])
    records["value"] = noise(dtype, 9)
    check(records["value"], 11, "reflect")


@settings(max_examples=40)
@given(st.data(), st.sampled_from(list(NUMPY_MODES)), st.lists(st.integers(1, 4), max_size=6))
def test_any_rank_and_order(data, mode, shape):
    width = st.sampled_from([0, 0, 1, 2, 9] if len(shape) < 5 else [0, 1])
    widths = [data.draw(st.tuples(width, width)) for _ in shape]
    order = data.draw(st.permutations(range(len(shape))))
    check(noise("i4", *shape).transpose(order), widths or 3, mode)


@every_mode
@pytest.mark.parametrize("dtype", ["u1", "f2"])
@pytest.mark.sanitize
def test_strands_at_their_tuned_sizes(retune_border, mode, dtype):
    retune_border(least_stranded_size=0)
    check(noise(dtype, 301, 4, 5), ((0, 0), (1, 2), (3, 1)), mode)
    check(noise(dtype, 50, 3, 3), ((130, 77), (1, 1), (0, 0)), mode)


@every_mode
def test_axes_of_length_one(mode):
    check(noise("u1", 1, 1), (3, 500), mode)


@every_mode
@pytest.mark.sanitize
def test_64_bit_indices(border_regime, retune_border, border_plans, mode):
    retune_border(narrow_limit=0)
    check(noise("u1", 5, 37)[:, ::-1], (4, 90), mode)
    assert "Index = i64" in border_plans[0].kernels[0].parameters


@pytest.mark.parametrize(
    "widths",
    [0, 2, (2,), (1, 2), [(1, 2)], [[1], [2]], ((1, 2), (3, 4)), np.array([2, 1]), np.int8(127)],
    ids=repr,
)
def test_forms_of_pad_width(widths):
    check(noise("f4", 2, 3), widths, "edge")


def test_widths_by_axis_and_on_the_device():
    host = noise("f4", 2, 3, 4)
    for widths in ({-1: 2, 0: (1, 3)}, cupy.asarray([[1, 3], [0, 0], [2, 2]])):
        expected = np.pad(host, ((1, 3), (0, 0), (2, 2)))
        assert_same(cupyprims.pad(cupy.asarray(host), widths), expected)
    assert_same(cupyprims.pad(cupy.asarray(host), {}), host)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("values", [(5,), (5, 6), [[5], [6], [7]], [[1, 2], [3, 4], [5, 6]]])
@pytest.mark.usefixtures("border_regime")
@pytest.mark.sanitize
def test_the_highest_axis_gives_a_corner_its_constant(order, values):
    host = noise("u1", 19, 2, 21).copy(order)
    for widths in ((35, 2), ((0, 0), (1, 2), (35, 40))):
        check(host, widths, "constant", constant_values=values)


def outcome(pad, array, value):
    try:
        return pad(array, 1, constant_values=value)
    except (OverflowError, TypeError, ValueError) as error:
        return type(error)


@over(["?", "u1", "i1", "i8", "u8", "f2", "f4", "c8"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_constants_are_cast_or_refused_as_in_numpy_but_never_wrap(dtype):
    host = np.ones((1, 1), dtype)
    numpy_wraps = {"uint8": (300, 2**63, 2**64 - 1, 1e300), "uint64": (1e300,)}.get(dtype.name, ())
    scalars = [300, -1, 2**63, 2**64 - 1, 2**70, -1.5, 1e-40, 1e300, np.nan, -np.nan, 1 + 2j, "x"]
    for scalar in scalars:
        for value in (scalar, [[scalar, 1], [1, 1]]):
            actual = outcome(cupyprims.pad, cupy.asarray(host), value)
            if value in numpy_wraps:
                assert actual is OverflowError, value
            elif dtype.kind == "u" and value != value:  # undefined in NumPy
                assert actual is ValueError
            elif isinstance(expected := outcome(np.pad, host, value), type):
                assert actual is expected, value
            else:
                assert_same(actual, expected)


@over(["i1", "u1", "i8", "f4", "c8"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_constant_on_the_device_is_cast_or_refused_as_one_on_the_host(dtype):
    array = cupy.asarray([1], dtype)

    def wrap(array, width, constant_values):
        return cupyprims.BorderWrap(array, value=constant_values)[-width:]

    for scalar in (300, -1, 2**63, -1.5, 1e-40, np.nan, np.float32(1e-40), 1 + 2j):
        for pad in (cupyprims.pad, wrap):
            actual = outcome(pad, array, cupy.asarray(scalar))
            if isinstance(expected := outcome(pad, array, np.asarray(scalar)), type):
                assert actual is expected, scalar
            else:
                assert_equal(actual, expected.get())


@over(["i1", "u1"])
@pytest.mark.parametrize("where", [int, np.asarray, cupy.asarray])
def test_a_constant_does_not_wrap(dtype, where):
    array = cupy.asarray([1], dtype)
    with pytest.raises(OverflowError, match=r"constant_values.*int8"):
        cupyprims.pad(array, 1, constant_values=where(300))
    with pytest.raises(OverflowError, match=r"value.*int8"):
        cupyprims.BorderWrap(array, value=where(300))
    assert cupyprims.pad(array, 1, constant_values=where(-1)).view("u1").tolist() == [255, 1, 255]


@pytest.mark.usefixtures("border_regime")
def test_constants_on_the_device():
    host = noise("i2", 3, 50)
    array = cupy.asarray(host)
    for value, meant in (
        (array[1, 1], host[1, 1]),
        (cupy.asarray([7.9]), 7),
        (samples.at_byte_offset(np.array([8], "i2"), 1), 8),
        ((array[0, 0], 9), (host[0, 0], 9)),
        (array[:2, :2], host[:2, :2]),
    ):
        expected = np.pad(host, 20, constant_values=meant)
        assert_same(cupyprims.pad(array, 20, constant_values=value), expected)


@every_mode
def test_empty_axes(mode):
    check(noise("f4", 0, 3), ((0, 0), (1, 2)), mode)
    check(noise("f4", 0, 3), 0, mode)


@pytest.mark.usefixtures("border_regime")
@pytest.mark.sanitize
def test_a_constant_fills_an_empty_array():
    for shape in ((0, 30), (3, 0), (0, 0)):
        check(noise("u1", *shape), (2, 40), "constant", constant_values=((1, 2), (3, 4)))


def test_the_result_is_new():
    array = cupy.asarray(noise("f4", 9))
    assert cupyprims.pad(array, 0).data.ptr != array.data.ptr


@every_border
@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (9, 40, 3)])
def test_the_enum_is_opencvs(border, shape):
    cv2 = pytest.importorskip("cv2")
    assert border == getattr(cv2, f"BORDER_{border.name}")
    host, keywords = noise("u1", *shape), {"constant_values": 7} if border == 0 else {}
    expected = cv2.copyMakeBorder(host, 3, 20, 11, 2, int(border), value=(7, 7, 7))
    widths = {0: (3, 20), 1: (11, 2)}
    assert_same(cupyprims.pad(cupy.asarray(host), widths, border, **keywords), expected)


def test_the_enum_has_five_members():
    names = ["CONSTANT", "REPLICATE", "REFLECT", "WRAP", "REFLECT101"]
    assert [(border.value, border.name) for border in Border] == list(enumerate(names))


@every_mode
@pytest.mark.emulator("it counts launches and allocations")
def test_one_launch_and_no_scratch(mode):
    for view in VIEWS.values():
        array = on_device(view(noise("i2", 3, 7, 29)), offset=1)
        cupy.emulated.launches = cupy.emulated.allocations = 0
        cupyprims.pad(array, (1, 9), mode)
        assert (cupy.emulated.launches, cupy.emulated.allocations) == (1, 1)
