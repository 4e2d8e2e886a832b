"""Sharing queues and buffers with PyOpenCL."""

import gc
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
import ragged
from support import assert_same

cl = pytest.importorskip("pyopencl")
cl_array = pytest.importorskip("pyopencl.array")
cl_tools = pytest.importorskip("pyopencl.tools")
EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/pyopencl_indexing.py"))
X = np.arange(24, dtype=np.int32).reshape(4, 6)


@pytest.fixture(scope="module")
def queue(opencl):
    return cl.CommandQueue(cl.Context([cl.CommandQueue.from_int_ptr(opencl.int_ptr).device]))


@pytest.fixture(scope="module")
def shared(queue):
    return ragged.Context.from_queue(queue, strict=True)


def test_the_example(opencl, capsys):
    EXAMPLE["main"]()
    assert [line.split(": ")[1] for line in capsys.readouterr().out.splitlines()] == [
        "[65, 82, 101, 122]",
        "[[0, 1, 4, -1], [16, 25, 36, 49], [64, -1, 100, 121]]",
    ]


@pytest.mark.parametrize("key", [np.s_[:], np.s_[1:, 2::3], np.s_[::-1, 4], np.s_[2, 3]])
def test_views_share_the_buffer(queue, shared, key):
    array, expected = cl_array.to_device(queue, X), X.copy()
    tensor = shared.wrap(array[key].T)
    assert (shared.int_ptr, tensor.int_ptr) == (queue.int_ptr, array.base_data.int_ptr)
    assert_same(tensor.numpy(), X[key].T)
    returned = EXAMPLE["convert_to_pyopencl"](queue, tensor)
    assert (returned.offset, returned.strides) == (array[key].offset, array[key].T.strides)
    ragged.copy(np.int32(-1), out=tensor)
    expected[key] = -1
    assert_same(array.get(), expected)


def test_an_empty_array(queue, shared):
    assert_same(shared.wrap(cl_array.empty(queue, (0, 3), np.int32)).numpy(), X[:0, :3])


def test_calls_are_ordered_with_another_queue(queue, shared):
    other_queue = cl.CommandQueue(queue.context)
    source, array = cl_array.to_device(queue, X), cl_array.to_device(other_queue, 0 * X)
    target = cl_array.to_device(other_queue, 0 * X)
    tensors = shared.wrap(array)[:], shared.wrap(target)
    ragged.copy(tensors[0], out=tensors[1])  # Building a kernel would wait for the user event.
    shared.finish()

    user_event = cl.UserEvent(queue.context)
    try:
        array.add_event(
            cl.enqueue_copy(other_queue, array.data, source.data, wait_for=[user_event])
        )
        for _ in range(20):
            ragged.copy(tensors[0], out=tensors[1])
        assert len(target.events) <= 2
        assert target.events[-1].command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        user_event.set_status(cl.command_execution_status.COMPLETE)
    assert_same(target.get(), X)


def test_a_tensor_keeps_pooled_memory_allocated(queue, shared):
    pool = cl_tools.MemoryPool(cl_tools.ImmediateAllocator(queue))
    tensor = shared.wrap(cl_array.to_device(queue, X, allocator=pool))[1]
    gc.collect()
    cl_array.to_device(queue, -X, allocator=pool)
    assert_same(tensor.numpy(), X[1])
    del tensor
    assert pool.active_blocks == 0


def test_an_exported_buffer_outlives_its_tensor(queue, shared):
    array = EXAMPLE["convert_to_pyopencl"](queue, ragged.to_device(X, shared))
    ragged.to_device(-X, shared)
    assert_same(array.get(), X)


def test_bad_arguments(queue, shared, opencl, host):
    array = cl_array.to_device(queue, X)
    odd_strides = cl_array.Array(queue, (2,), np.int32, data=array.data, strides=(6,))
    too_long = cl_array.Array(queue, (25,), np.int32, data=array.data)
    for action, error, message in [
        (lambda: ragged.Context.from_queue(queue.context), TypeError, "CommandQueue, not Context"),
        (lambda: shared.wrap(X), TypeError, "array must be a pyopencl.array.Array"),
        (lambda: shared.wrap(array.view(np.complex64)), TypeError, "complex64"),
        (lambda: shared.wrap(odd_strides), ValueError, "multiples of 4"),
        (lambda: shared.wrap(too_long).numpy(), ValueError, "buffer"),
        (lambda: opencl.wrap(array), ValueError, "another OpenCL context"),
        (lambda: host.wrap(array), RuntimeError, "on the host"),
        (lambda: ragged.to_device(X, host).int_ptr, RuntimeError, "on the host"),
        (lambda: pickle.dumps(shared), TypeError, "cannot be pickled"),
    ]:
        with pytest.raises(error, match=message):
            action()
