"""Time on the host, between waits for the device."""

import time

import cupy


def device_clock():
    cupy.cuda.runtime.deviceSynchronize()
    return time.perf_counter()


def seconds_per_call(call, repeats):
    start = device_clock()
    for _ in range(repeats):
        call()
    return (device_clock() - start) / repeats
