"""Prints the milliseconds from asking PyOpenCL for a program to the first result of its kernel f1.

usage: first_result.py FILE
"""

import sys
import time
from pathlib import Path

import numpy
import pyopencl


def main(path: str) -> None:
    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    queue = pyopencl.CommandQueue(context)
    values = numpy.zeros(4096, numpy.int32)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    start = time.perf_counter()
    program = pyopencl.Program(context, Path(path).read_text()).build(["-I."])
    program.f1(queue, values.shape, (64,), buffer)
    pyopencl.enqueue_copy(queue, values, buffer)
    print(f"{(time.perf_counter() - start) * 1000:.3f}")


main(sys.argv[1])
