"""Other libraries' arrays, on their own streams."""

import threading

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._core import arrays
from tests.core.test_intake import Exporter
from tests.oracle import assert_same

pytestmark = pytest.mark.gpu("the emulator has no DLPack and no streams")


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "bfloat16", "float32"])
def test_a_tensor_is_taken_without_a_copy(torch, dtype):
    if dtype == "bfloat16":
        pytest.importorskip("ml_dtypes")
    tensor = torch.tensor([9, 1, 0, 5, 0], device="cuda").to(getattr(torch, dtype))[1:]
    assert arrays.take_in(tensor, "a")[0].data.ptr == tensor.data_ptr()
    assert int(cupyprims.argmin(tensor)) == 1
    assert cupyprims.argsort(tensor).tolist() == [1, 3, 0, 2]
    assert cupyprims.sort_by_key(tensor, tensor).values.dtype.name == dtype
    assert cupyprims.top_k(tensor, 2, mode="smallest").indices.tolist() == [1, 3]
    assert cupyprims.lexsort([tensor]).tolist() == [1, 3, 0, 2]
    assert cupyprims.unique(tensor, return_counts=True)[1].tolist()[0] == 2
    assert float(cupyprims.median(tensor).get()) == 0.5


def test_a_host_tensor_is_refused(torch):
    with pytest.raises(TypeError, match=r"cupy\.asarray"):
        cupyprims.sort(torch.ones(3))


def test_a_tensors_stream_is_respected(torch):
    tensor = torch.zeros(100_000, device="cuda")
    with cupy.cuda.Stream(non_blocking=True):
        cupyprims.argmax(tensor)
        tensor[5:6].fill_(0)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)
            tensor[777:778].fill_(1)
            assert int(cupyprims.argmax(tensor)) == 777


def test_an_interfaces_stream_is_respected_without_blocking():
    array, one = cupy.zeros(100_000, np.float32), cupy.ones(1, np.float32)
    consumer, release = cupy.cuda.Stream(non_blocking=True), threading.Event()
    with consumer:
        cupyprims.argmax(array)
    cupy.cuda.runtime.deviceSynchronize()

    with cupy.cuda.Stream(non_blocking=True) as producer:
        producer.launch_host_func(lambda _: release.wait(30), None)
        (array.data + 777 * 4).copy_from_device_async(one.data, 4)
        exported = Exporter(array)
    with consumer:
        result = cupyprims.argmax(exported)
        still_blocked = not producer.done
        release.set()
        assert still_blocked
        assert_same(result, np.int64(777))


def test_a_tensors_strides_are_respected(torch):
    tensor = torch.randn(300, 500, device="cuda")
    for view in (tensor.T, tensor[1:-1, ::3], tensor[:1].expand(7, 500)):
        assert cupyprims.argmax(view, 0).tolist() == view.cpu().numpy().argmax(0).tolist()


def test_borders_take_tensors(torch):
    tensor = torch.tensor([[1.0, 2], [3, 4]], device="cuda").T
    padded = cupyprims.pad(tensor, {1: (0, 1)}, constant_values=tensor.max())
    assert padded.tolist() == [[1, 3, 4], [2, 4, 4]]
    coordinates = torch.tensor([-1, 2], device="cuda")
    assert cupyprims.BorderWrap(tensor, "wrap")[coordinates, 0].tolist() == [2, 1]
