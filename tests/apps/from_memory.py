"""Builds each file that it is given, from memory, with nothing but the OpenCL loader."""

import sys
from ctypes import CDLL, byref, c_char_p, c_uint64, c_void_p

ALL_DEVICES = c_uint64(0xFFFFFFFF)

cl = CDLL("libOpenCL.so.1")
cl.clCreateContext.restype = cl.clCreateProgramWithSource.restype = c_void_p
platform, device = c_void_p(), c_void_p()
assert cl.clGetPlatformIDs(1, byref(platform), None) == 0
assert cl.clGetDeviceIDs(platform, ALL_DEVICES, 1, byref(device), None) == 0
context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))

for path in sys.argv[1:]:
    with open(path, "rb") as file:
        source = c_char_p(file.read())
    program = c_void_p(cl.clCreateProgramWithSource(context, 1, byref(source), None, None))
    assert cl.clBuildProgram(program, 0, None, None, None, None) == 0
    cl.clReleaseProgram(program)
cl.clReleaseContext(context)
