# SPDX-License-Identifier: MIT
"""Launches one kernel from two functions: once from the first, and three times from the second."""
import numpy
import pyopencl

SOURCE = """kernel void scale(global float *cells, float factor)
{
    cells[get_global_id(0)] *= factor;
}
"""

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
cells = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, 1024)
scale = pyopencl.Program(context, SOURCE).build(options=["-g"]).scale


def prepare():
    scale(queue, (256,), None, cells, numpy.float32(2)).wait()


def solve():
    for _ in range(3):
        scale(queue, (256,), None, cells, numpy.float32(2)).wait()


prepare()
solve()
