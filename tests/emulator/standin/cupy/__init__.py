"""A stand-in for the little of CuPy that the library, its tests, examples and Dask use."""

import functools
import math
import operator
from types import SimpleNamespace

import numpy
from cupy import cuda
from cupy._elementwise import ElementwiseKernel
from cupy._machine import KernelFault, RawKernel, RawModule
from cupy._machine import state as emulated
from cupy._stock import *  # noqa: F403
from cupy._stock import Methods

__all__ = ["ElementwiseKernel", "KernelFault", "RawKernel", "RawModule", "cuda", "emulated"]
__version__ = "14.3.0+emulated"


class ndarray(Methods):
    """Not a NumPy subclass, so host code cannot read device memory by accident."""

    def __init__(self, shape, dtype=float, memptr=None, strides=None, order="C"):
        shape, dtype = (shape,) if isinstance(shape, int) else tuple(shape), numpy.dtype(dtype)
        self.data = memptr or cuda.alloc(math.prod(shape) * dtype.itemsize)
        if order == "F":
            strides = tuple(math.prod(shape[:i]) * dtype.itemsize for i in range(len(shape)))
        interface = {
            "shape": shape,
            "typestr": f"V{dtype.itemsize}",
            "data": (self.data.ptr, False),
            "strides": strides,
        }
        self._host = numpy.asarray(SimpleNamespace(__array_interface__=interface)).view(dtype)

    _init = __init__

    def __getattr__(self, name):
        if name in ("shape", "dtype", "size", "ndim", "itemsize", "nbytes", "strides", "flags"):
            return getattr(self._host, name)
        raise AttributeError(name)

    def _view(self, host):
        offset = host.ctypes.data - self.data.ptr
        return type(self)(host.shape, host.dtype, self.data + offset, host.strides)

    @property
    def __cuda_array_interface__(self):
        return {**self._host.__array_interface__, "version": 3}

    @property
    def _c_contiguous(self):
        return self.flags.c_contiguous

    @property
    def T(self):
        return self._view(self._host.T)

    @property
    def real(self):
        return self._view(self._host.real)

    @property
    def imag(self):
        return self._view(self._host.imag)

    def squeeze(self):
        return self._view(self._host.squeeze())

    def __getitem__(self, key):
        if isinstance(key, ndarray):
            return asarray(self._host[key._host])
        key = key if isinstance(key, tuple) else (key,)
        return self._view(self._host[key if ... in key else (*key, ...)])

    def __setitem__(self, key, value):
        _host_of(self)[key] = _host_of(value)

    def __reduce__(self):
        return asarray, (self.get(),)

    def __int__(self):
        return int(self._host)

    def __float__(self):
        return float(self._host)

    def view(self, dtype=None, type=None):
        view = self._view(self._host.view(self.dtype if dtype is None else dtype))
        view.__class__ = type or self.__class__
        return view

    def copy(self):
        return asarray(self._host).view(type=type(self))

    def ravel(self):
        return (self if self._c_contiguous else self.copy()).reshape(-1)

    def reshape(self, *shape):
        reshaped = self._host.reshape(*shape)
        is_view = self._c_contiguous or numpy.may_share_memory(reshaped, self._host)
        return self._view(reshaped) if is_view else asarray(reshaped)

    def transpose(self, axes):
        return self._view(self._host.transpose(axes))

    def astype(self, dtype, copy=True):
        return self if not copy and dtype == self.dtype else asarray(self._host.astype(dtype))

    def get(self):
        if not (
            self.flags.c_contiguous or self.flags.aligned
        ):  # CuPy would gather it with a kernel
            raise KernelFault("misaligned access")
        return self._host.copy()

    def tolist(self):
        return self._host.tolist()


def empty(shape, dtype=float):
    return ndarray(shape, dtype)


def asarray(host, dtype=None, order=None):
    if type(host) is ndarray and dtype in (None, host.dtype):
        return host
    host = numpy.asarray(_host_of(host), dtype)
    array = ndarray(host.shape, host.dtype)
    array._host[...] = host
    return array


def broadcast_to(array, shape):
    return array._view(numpy.broadcast_to(array._host, shape))


def moveaxis(array, source, destination):
    return array._view(numpy.moveaxis(array._host, source, destination))


def transpose(array, axes):
    return array.transpose(list(axes))


def stack(arrays):
    return asarray(numpy.stack([_host_of(array) for array in arrays]))


def concatenate(arrays, axis=0):
    return asarray(numpy.concatenate([_host_of(array) for array in arrays], axis))


def add(a, b, out):
    out[...] = a + b


add.at = lambda a, indices, b: numpy.add.at(*map(_host_of, (a, indices, b)))


def take(a, indices, axis=None, out=None):
    taken = asarray(numpy.take(_host_of(a), _host_of(indices), axis))
    return taken if out is None else copyto(out, taken) or out


def copyto(target, source):
    target[...] = source


def asnumpy(array):
    return array.get()


def array(source, copy=True):
    return source.copy()


def _host_of(operand):
    if not isinstance(operand, ndarray):
        return operand
    if not operand.flags.aligned:
        raise KernelFault("misaligned access")
    return operand._host


def _on_device(function):
    """NumPy's function, for the stand-in's arrays. Like a GPU, it never warns."""

    @functools.wraps(function)
    def call(*operands, **options):
        with numpy.errstate(all="ignore"):
            return asarray(function(*map(_host_of, operands), **options))

    return call


arange, floor, isnan, rint, subtract, where = map(
    _on_device, (numpy.arange, numpy.floor, numpy.isnan, numpy.rint, numpy.subtract, numpy.where)
)
sqrt, zeros, take_along_axis, tensordot = map(
    _on_device, (numpy.sqrt, numpy.zeros, numpy.take_along_axis, numpy.tensordot)
)
isfinite, minimum = map(_on_device, (numpy.isfinite, numpy.minimum))
dtype, nan = numpy.dtype, numpy.nan
random = SimpleNamespace(
    default_rng=lambda seed: SimpleNamespace(
        standard_normal=_on_device(numpy.random.default_rng(seed).standard_normal)
    ),
    Philox4x3210=numpy.random.Philox,
    Generator=lambda bits: SimpleNamespace(
        integers=_on_device(numpy.random.Generator(bits).integers)
    ),
)
ndarray.any, ndarray.sum = _on_device(numpy.any), _on_device(numpy.sum)
ndarray.__radd__, ndarray.__rsub__ = _on_device(operator.add), _on_device(lambda a, b: b - a)
for _name in "add eq floordiv gt lt matmul mod mul ne neg or sub truediv".split():  # noqa: SIM905
    setattr(ndarray, f"__{_name}__", _on_device(getattr(operator, f"__{_name}__")))
