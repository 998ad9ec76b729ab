from types import SimpleNamespace

import cupy


class DeviceNDArray(cupy.ndarray):
    def __init__(self, shape, strides, dtype, gpu_data):
        super().__init__(shape, dtype, gpu_data, strides)


devicearray = SimpleNamespace(DeviceNDArray=DeviceNDArray)
to_device = cupy.asarray


def as_cuda_array(array):
    return SimpleNamespace(gpu_data=array.data)


def current_context():
    pass
