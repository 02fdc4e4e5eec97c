# SPDX-License-Identifier: MIT
"""Launches a kernel of its own, and one that pyopencl generates for its arrays."""
import numpy
import pyopencl
import pyopencl.array

SOURCE = """kernel void scale(global float *cells, float factor)
{
    cells[get_global_id(0)] *= factor;
}
"""

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
cells = pyopencl.array.to_device(queue, numpy.arange(256, dtype=numpy.float32))
program = pyopencl.Program(context, SOURCE).build(options=["-g"])
program.scale(queue, cells.shape, None, cells.data, numpy.float32(2))
cells += cells
print(context.devices[0].name, cells.get().shape)
