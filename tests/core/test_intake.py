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
    [({"typestr": ">i4"}, "dtype"), ({"typestr": "|S4"}, "dtype"), ({"mask": HOST}, "masked")],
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
