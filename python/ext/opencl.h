/* Sharing queues and buffers with the application (opencl.c). */
#ifndef RAGGED_PYTHON_OPENCL_H
#define RAGGED_PYTHON_OPENCL_H

#include "binding.h"

/* Creates context->ctx on the call's `queue` argument. */
void py_create_context_on_queue(py_call *call, py_context *context,
                                const rg_context_options *options);
/* The body of Context.wrap. */
void py_wrap_pyopencl_array(py_call *call);

/* The getters of Context.int_ptr and Tensor.int_ptr. */
PyObject *py_get_queue_handle(PyObject *self, void *unused);
PyObject *py_get_buffer_handle(PyObject *self, void *unused);

/* Orders the call's commands after the pending events of a wrapped array. */
void py_acquire_shared_array(py_call *call, PyObject *shared_array);
/* Orders later PyOpenCL commands on the acquired arrays after the call's commands. */
void py_release_shared_arrays(py_call *call);

#endif
