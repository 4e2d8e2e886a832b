"""Mask and multi-dimensional indexing of PyOpenCL arrays, with no copy and no second queue.

    python examples/pyopencl_indexing.py

PYOPENCL_CTX chooses the device.
"""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import ragged


def convert_to_pyopencl(queue: cl.CommandQueue, tensor: ragged.Tensor) -> cl_array.Array:
    """An array that shares the tensor's buffer, and keeps it alive."""
    return cl_array.Array(
        queue,
        tensor.shape,
        np.dtype(tensor.dtype),
        data=cl.Buffer.from_int_ptr(tensor.int_ptr),
        offset=tensor.offset,
        strides=tensor.strides,
    )


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    ctx = ragged.Context.from_queue(queue)
    squares = cl_array.arange(queue, 12, dtype=np.int32).reshape(3, 4)
    squares *= squares

    tensor = ctx.wrap(squares)
    large = ragged.masked_select(tensor, ctx.wrap(squares > 50))
    print("squares[squares > 50] + 1:", (convert_to_pyopencl(queue, large) + 1).get().tolist())

    ragged.index_put(ctx.wrap(squares[:, 1:]), [[0, 2], [2, 0]], -1)
    ctx.finish()  # Raises IndexError if the device found an index out of range.
    print("after squares[:, 1:][[0, 2], [2, 0]] = -1:", squares.get().tolist())


if __name__ == "__main__":
    main()
