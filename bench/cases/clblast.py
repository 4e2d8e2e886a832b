"""CLBlast's transpose on a CPU OpenCL device, as a peer."""

import ctypes
import ctypes.util
import functools
import weakref
from ctypes import byref, c_float, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import numpy as np

from .base import Array, Implementation, NumPy

DEVICE_TYPE_CPU, USE_HOST_PTR, ROW_MAJOR, TRANSPOSE = 2, 8, 101, 112
PAGE = 4096
MIN_ELEMENTS = 1 << 16  # below this, a launch costs more than the other peers' whole copy


@functools.cache
def load_clblast() -> tuple[Any, Any, c_void_p, c_void_p] | None:
    """The OpenCL loader, CLBlast, a context and a queue, or None if one is unavailable."""
    loader, blas = ctypes.util.find_library("OpenCL"), ctypes.util.find_library("clblast")
    if not loader or not blas:
        return None
    cl = ctypes.CDLL(loader)
    for function in (cl.clCreateContext, cl.clCreateCommandQueue, cl.clCreateBuffer):
        function.restype = c_void_p
    platforms, count, device = (c_void_p * 16)(), c_uint(), c_void_p()
    cl.clGetPlatformIDs(16, platforms, byref(count))
    for platform in platforms[: count.value]:
        if cl.clGetDeviceIDs(c_void_p(platform), c_uint64(DEVICE_TYPE_CPU), 1, byref(device), None):
            continue
        context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
        if context:
            queue = c_void_p(cl.clCreateCommandQueue(context, device, c_uint64(0), None))
            return cl, ctypes.CDLL(blas), context, queue
    return None


def make_transpose_peers(x: Array) -> list[Implementation]:
    suitable = x.dtype == np.float32 and x.flags.c_contiguous and x.size >= MIN_ELEMENTS
    started = load_clblast() if suitable else None
    if not started:
        return []
    cl, blas, context, queue = started
    rows, columns, zero = c_size_t(x.shape[0]), c_size_t(x.shape[1]), c_size_t(0)

    def wrap_array(array: Array) -> tuple[Array, c_void_p]:
        """A copy that is aligned for CLBlast's vector loads, and a buffer over it."""
        storage = np.empty(array.nbytes + PAGE, np.uint8)
        copy = storage[-storage.ctypes.data % PAGE :][: array.nbytes].view(array.dtype)
        copy = copy.reshape(array.shape)
        copy[...] = array
        size, address = c_size_t(copy.nbytes), c_void_p(copy.ctypes.data)
        memory = c_void_p(cl.clCreateBuffer(context, c_uint64(USE_HOST_PTR), size, address, None))
        weakref.finalize(copy, cl.clReleaseMemObject, memory).atexit = False
        return copy, memory

    def run(a: Any) -> Any:
        (_, source), (result, target) = a.prepared
        blas.CLBlastSomatcopy(
            *(ROW_MAJOR, TRANSPOSE, rows, columns, c_float(1)),
            *(source, zero, columns, target, zero, rows, byref(queue), None),
        )
        cl.clFinish(queue)
        return result

    return [NumPy("CLBlast omatcopy", run, prepare=lambda a: (wrap_array(a.x), wrap_array(a.out)))]
