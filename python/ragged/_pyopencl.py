"""The PyOpenCL side of Context.from_queue and Context.wrap. It never imports PyOpenCL itself."""

import sys
from typing import Any


def _check_type(name: str, value: object, module_name: str, type_name: str) -> None:
    # No instance of a type exists before its module is imported.
    module = sys.modules.get(module_name)
    if module is None or not isinstance(value, getattr(module, type_name)):
        raise TypeError(f"{name} must be a {module_name}.{type_name}, not {type(value).__name__}")


def get_queue_handle(queue: Any) -> int:
    _check_type("queue", queue, "pyopencl", "CommandQueue")
    return int(queue.int_ptr)


class SharedArray:
    """Keeps a wrapped array alive, and synchronizes its event list with a Context's queue."""

    def __init__(self, array: Any, ctx: Any) -> None:
        _check_type("array", array, "pyopencl.array", "Array")
        self.opencl: Any = sys.modules["pyopencl"]
        self.array = array
        self.queue = self.opencl.CommandQueue.from_int_ptr(ctx.int_ptr)
        if array.size and not isinstance(array.base_data, self.opencl.MemoryObjectHolder):
            raise TypeError("array is in shared virtual memory, but must be in a pyopencl.Buffer")
        self.buffer_handle = array.base_data.int_ptr if array.size else 0
        element_size = array.dtype.itemsize
        if any(stride % element_size for stride in array.strides):
            raise ValueError(
                f"array.strides are {array.strides}, but must be multiples of {element_size} bytes"
            )
        self.element_strides = [stride // element_size for stride in array.strides]

    def acquire(self) -> None:
        """Makes the queue wait for the array's events from other queues. The host does not wait."""
        pending = [
            event
            for event in self.array.events
            if event.command_execution_status != self.opencl.command_execution_status.COMPLETE
            and event.command_queue != self.queue
        ]
        for event in pending:
            if event.command_queue is not None:  # A user event has no queue.
                event.command_queue.flush()
        if pending:
            self.opencl.enqueue_barrier(self.queue, wait_for=pending)

    def release(self) -> None:
        """Makes PyOpenCL's later commands on the array wait for what the queue holds now."""
        # Array.add_event would wait on the host once the list is long. The new marker replaces the
        # earlier markers of this in-order queue instead.
        marker_type = self.opencl.command_type.MARKER
        self.array.events[:] = [
            *(
                event
                for event in self.array.events
                if event.command_type != marker_type or event.command_queue != self.queue
            ),
            self.opencl.enqueue_marker(self.queue),
        ]
        self.queue.flush()
