import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._core import runtime
from tests.oracle import assert_same

HOST = np.array([3, 1, 2], np.int32)
FUNCTIONS = pytest.mark.parametrize("function", [cupyprims.argmin, cupyprims.argsort])


class Exporter:
    """Another library's array, known only by its interface."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


@FUNCTIONS
def test_cuda_array_interface(function):
    array = cupy.asarray(HOST)
    assert_same(function(Exporter(array)), function(array).get())


def test_borders_take_foreign_arrays_values_and_coordinates():
    array, value, coordinates = (Exporter(cupy.asarray(x)) for x in (HOST, np.int32(7), [-1, 2]))
    assert cupyprims.pad(array, 1, constant_values=value).tolist() == [7, 3, 1, 2, 7]
    assert cupyprims.BorderWrap(array, value=value)[coordinates].tolist() == [7, 2]


def test_elementwise_functions_take_foreign_arrays_and_subclasses():
    class Subclass(cupy.ndarray):
        pass

    array = cupy.asarray(HOST)
    derived = Subclass(array.shape, array.dtype, array.data)
    assert cupyprims.intrinsics.sad(Exporter(array), 1, derived).tolist() == [5, 1, 3]
    vector = Exporter(cupy.asarray([1, 2, 3, 4], "f4"))
    assert cupyprims.float4.add(vector, cupyprims.float4.unpack(vector)[3]).tolist() == [5, 6, 7, 8]


def test_an_empty_foreign_array():
    assert_same(cupyprims.sort(Exporter(cupy.empty(0, "f4"))), np.empty(0, "f4"))


@FUNCTIONS
@pytest.mark.parametrize("host", [HOST, [3, 1, 2], 3, None])
def test_host_data_is_refused(forbid_launches, function, host):
    with pytest.raises(TypeError, match=r"cupy.asarray\(a\)"):
        function(host)


@FUNCTIONS
@pytest.mark.parametrize(
    ("changes", "message"),
    [({"typestr": ">i4"}, "byte order"), ({"typestr": "|S4"}, "dtype"), ({"mask": HOST}, "masked")],
)
def test_unsupported_foreign_arrays_are_refused(forbid_launches, function, changes, message):
    with pytest.raises(TypeError, match=message):
        function(Exporter(cupy.asarray(HOST), **changes))


@pytest.mark.emulator("it has a second device")
@pytest.mark.parametrize("function", [cupyprims.min, cupyprims.sort])
def test_an_array_on_another_device_is_refused(forbid_launches, function):
    with cupy.cuda.Device(1):
        elsewhere = cupy.asarray(HOST[:1])
    with pytest.raises(ValueError, match="a is on device 1"):
        function(elsewhere)
    with pytest.raises(ValueError, match="out is on device 1"):
        function(cupy.asarray(HOST[:1]), out=elsewhere)


@pytest.mark.emulator("it has a second device")
def test_each_device_loads_its_own_kernel():
    cupyprims.argmin(cupy.asarray(HOST))
    before = runtime.loaded_count()
    with cupy.cuda.Device(1):
        assert int(cupyprims.argmin(cupy.asarray(HOST))) == 1
    assert runtime.loaded_count() == before + 1


def big_endian(values):
    host = np.array(values, ">i4")
    return Exporter(cupy.asarray(host.view("<i4")), typestr=">i4", descr=[("", ">i4")])


@pytest.mark.parametrize(
    "call",
    [
        lambda a, other: cupyprims.sort(other),
        lambda a, other: cupyprims.sort_by_key(a, other),
        lambda a, other: cupyprims.pad(a, 1, constant_values=other),
        lambda a, other: cupyprims.BorderWrap(a, value=other, axes=()),
        lambda a, other: cupyprims.BorderWrap(a)[other],
        lambda a, other: cupyprims.intrinsics.hadd(a, other),
        lambda a, other: cupyprims.float4.add(other, 1),
    ],
)
def test_every_array_is_checked_for_its_byte_order(forbid_launches, call):
    with pytest.raises(TypeError, match="big-endian byte order"):
        call(cupy.asarray([5], "i4"), big_endian([1]))


def test_what_the_host_reads_may_have_either_byte_order():
    array, swapped = cupy.asarray([0.0, 4]), np.array([2, 8], ">f4")
    for ends in (swapped, big_endian([2, 8])):
        assert cupyprims.pad(array, 1, "linear_ramp", end_values=ends).tolist() == [2, 0, 4, 8]
    assert cupyprims.percentile(array, swapped).tolist() == pytest.approx([0.08, 0.32])
    assert cupyprims.pad(array, big_endian([1, 0])).tolist() == [0, 0, 4]


@pytest.mark.parametrize("align", [False, True])
def test_the_fields_of_foreign_records_are_kept(align):
    dtype = np.dtype([("tag", "u1"), ("point", "f4", (2,))], align=align)
    host = np.array([(1, [2, 3]), (4, [5, 6])], dtype)
    raw = cupy.asarray(host.view("u1"))
    records = Exporter(raw, shape=(2,), typestr=dtype.str, descr=dtype.descr)
    values = cupyprims.sort_by_key(cupy.asarray([1, 0]), records).values
    assert values.dtype == dtype
    assert values.get()["point"].tolist() == [[5, 6], [2, 3]]


class Negated(Exporter):
    """As PyTorch's lazy views are."""

    def is_neg(self):
        return True

    def resolve_conj(self):
        return self

    def resolve_neg(self):
        return Exporter(-self.array)


def test_a_lazily_negated_array_is_read_with_its_sign():
    negated = Negated(cupy.asarray([1, 2, 3, 4], "f4"))
    assert cupyprims.sort(negated).tolist() == [-4, -3, -2, -1]
    for makes_a_view in (cupyprims.BorderWrap, cupyprims.float4.unpack):
        with pytest.raises(ValueError, match="resolve_neg"):
            makes_a_view(negated)
