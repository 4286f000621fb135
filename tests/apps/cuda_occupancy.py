"""Prints how many warps of a kernel CUDA fits into a multiprocessor, as a percentage.

usage: cuda_occupancy.py ENTRY KERNEL GROUP_SIZE"""
import ctypes
import sys

MAX_THREADS_PER_MULTIPROCESSOR = 39
cuda = ctypes.CDLL("libcuda.so.1")


def result_of(function, kind, *arguments):
    result = kind()
    status = function(ctypes.byref(result), *arguments)
    assert status == 0, f"{function.__name__} returned {status}"
    return result


assert cuda.cuInit(0) == 0
assert cuda.cuCtxSetCurrent(result_of(cuda.cuDevicePrimaryCtxRetain, ctypes.c_void_p, 0)) == 0
with open(sys.argv[1], "rb") as file:
    entry = file.read()
module = result_of(cuda.cuModuleLoadData, ctypes.c_void_p, entry[entry.index(b"\x7fELF"):])
kernel = result_of(cuda.cuModuleGetFunction, ctypes.c_void_p, module, sys.argv[2].encode())
size = int(sys.argv[3])
groups = result_of(cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor, ctypes.c_int, kernel, size, ctypes.c_size_t(0))
most = result_of(cuda.cuDeviceGetAttribute, ctypes.c_int, MAX_THREADS_PER_MULTIPROCESSOR, 0)
print(100 * groups.value * size // most.value)
