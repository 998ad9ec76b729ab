"""Other libraries' arrays, on their own streams."""

import importlib.util
import threading
import time

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims._core import arrays, loans
from tests import child
from tests.core.test_intake import Exporter
from tests.oracle import assert_same
from tests.waiting import eventually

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


def test_lazy_views_are_read_with_their_signs(torch):
    z = torch.tensor([1 + 2j, 3 - 4j], device="cuda")
    assert cupyprims.sort(z.conj().imag).tolist() == [-2, 4]
    assert cupyprims.sort(z.conj()).tolist() == [1 - 2j, 3 + 4j]
    assert cupyprims.pad(z.real, 1, constant_values=z.conj().imag[0]).tolist() == [-2, 1, 3, -2]


def test_a_sparse_matrix_is_named(torch):
    from cupyx.scipy import sparse

    dense = torch.eye(3, device="cuda")
    for matrix in (dense.to_sparse(), sparse.csr_matrix(cupy.eye(3))):
        with pytest.raises(TypeError, match="is a sparse matrix"):
            cupyprims.sort(matrix)


DELAY = r"""extern "C" __global__ void delay(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}"""


def delay_the_current_stream():
    cupy.RawKernel(DELAY, "delay")((1,), (1,), (400_000_000,))


def in_a_kernel(a):
    """A `BorderWrap` that is gone before the kernel starts."""
    source = """extern "C" __global__ void run(
        cupyprims::BorderWrap<float, cupyprims::Border::kWrap, true> signal, float* copy) {
      copy[threadIdx.x] = signal(threadIdx.x);
    }"""
    kernel, copy = (
        cupy.RawKernel(cupyprims.device_source("border_wrap") + source, "run"),
        cupy.empty(64, "f4"),
    )
    kernel((1,), (64,), (cupyprims.BorderWrap(a, "wrap").kernel_arg(), copy))
    return copy


READERS = {
    "sort": cupyprims.sort,
    "max": cupyprims.max,
    "median": cupyprims.median,
    "values": lambda a: cupyprims.sort_by_key(cupy.arange(len(a)), a).values,
    "constant": lambda a: cupyprims.pad(cupy.zeros(1, "f4"), 1, constant_values=a[-1]),
    "float4": lambda a: cupyprims.float4.add(a.reshape(-1, 4), 1),
    "slice": lambda a: cupyprims.BorderWrap(a)[-5:],
    "kernel": in_a_kernel,
}


@pytest.mark.parametrize("name", READERS)
def test_a_temporary_tensor_outlives_the_kernels(torch, name):
    read, tensor = READERS[name], torch.randn(1 << 20, device="cuda")
    expected = read(cupy.from_dlpack(tensor * 2)).get()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        read(tensor * 2), torch.full_like(tensor, 7), stream.synchronize()
        delay_the_current_stream()
        result = read(tensor * 2)
        bystanders = [torch.full_like(tensor, 7) for _ in range(4)]
        assert not stream.done
        assert_same(result, expected)
    assert all(bool((x == 7).all()) for x in bystanders)


def test_jax():
    """In a process of its own, where JAX can be kept from taking most of the device."""
    if not importlib.util.find_spec("jax"):
        pytest.skip("JAX is not installed")
    script = """if True:
        import cupyprims, jax, numpy
        x = jax.random.normal(jax.random.key(0), (1 << 24,))
        expected = numpy.sort(numpy.asarray(x) * 2)
        for _ in range(8):
            result = cupyprims.sort(x * 2)
            bystanders = [x * 0 for _ in range(3)]
            assert numpy.array_equal(result.get(), expected)
        x.delete()
        try:
            cupyprims.sort(x)
        except ValueError as error:
            print(error)
        cupyprims.sort(bystanders[0] * 2)  # still held at exit"""
    output = child.output(
        "-c", script, XLA_PYTHON_CLIENT_PREALLOCATE="false", CUPYPRIMS_COMPILE="lazy"
    )
    assert output.startswith("a was deleted")


def test_pytorch_captures_a_call_while_other_tensors_are_held(torch):
    """Its capture is strict, and would end at a query of an event in any thread."""
    tensor, graph = torch.randn(100_000, device="cuda"), torch.cuda.CUDAGraph()
    side = torch.cuda.Stream()
    with torch.cuda.stream(side), cupy.cuda.Stream.from_external(side):
        cupyprims.sort(tensor * 2), torch.cuda.synchronize()
        with cupy.cuda.Stream(non_blocking=True):
            delay_the_current_stream()
            cupyprims.max(tensor * 3)
        graph.capture_begin()
        result = cupyprims.sort(tensor * 2)
        time.sleep(0.02)
        graph.capture_end()
        tensor.neg_()
        bystanders = [cupy.full(size, 7, "f4") for size in range(90_000, 120_000, 5000)]
        graph.replay()
        assert_same(result, np.sort(2 * tensor.cpu().numpy()))
        assert all(bool((x == 7).all()) for x in bystanders)


def test_a_loop_over_temporaries_does_not_fill_the_device(torch, monkeypatch):
    tensor = torch.randn(1 << 24, device="cuda")
    monkeypatch.setattr(loans, "_most_held_bytes", lambda device: 4 * tensor.nbytes)
    cupyprims.sort(tensor * 2), torch.cuda.synchronize(), torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    for _ in range(200):
        cupyprims.sort(tensor * 2)
    assert torch.cuda.max_memory_allocated() - before <= 6 * tensor.nbytes
    assert eventually(lambda: torch.cuda.memory_allocated() <= before)
