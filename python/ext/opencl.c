/* Sharing queues and buffers with the application, by their OpenCL handles. */
#include "opencl.h"

#include "arrays.h"

#ifndef RAGGED_WITHOUT_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <ragged/opencl.h>
#else
static rg_status fail_without_opencl(rg_error *err)
{
    err->status = RG_ERROR_UNSUPPORTED;
    snprintf(err->message, sizeof err->message, "libragged was built without OpenCL");
    return err->status;
}
#define rg_opencl_context_create(ctx, queue, options, err)                                         \
    ((void)(queue), (void)(options), fail_without_opencl(err))
#define rg_opencl_wrap(ctx, out, memory, offset, dtype, rank, shape, err) fail_without_opencl(err)
#define rg_opencl_queue(ctx) NULL
#define rg_opencl_memory(tensor) NULL
#endif

/* Calls a function of ragged._pyopencl. Borrowed; NULL on failure. */
static PyObject *call_adapter(py_call *call, const char *function, PyObject *first,
                              PyObject *second)
{
    PyObject *module =
        call->failed ? NULL : py_keep_alive(call, PyImport_ImportModule("ragged._pyopencl"));
    PyObject *callable =
        module ? py_keep_alive(call, PyObject_GetAttrString(module, function)) : NULL;
    return callable
               ? py_keep_alive(call, PyObject_CallFunctionObjArgs(callable, first, second, NULL))
               : NULL;
}

static void *read_handle(py_call *call, PyObject *integer)
{
    void *handle = call->failed ? NULL : PyLong_AsVoidPtr(integer);
    call->failed |= PyErr_Occurred() != NULL;
    return handle;
}

void py_create_context_on_queue(py_call *call, py_context *context,
                                const rg_context_options *options)
{
    void *queue = read_handle(
        call, call_adapter(call, "get_queue_handle", py_get_object(call, "queue"), NULL));
    context->selects_opencl = true;
    PY_CHECK(call, rg_opencl_context_create, &context->ctx, queue, options);
}

static PyObject *make_handle_object(void *handle, const char *owner)
{
    return handle ? PyLong_FromVoidPtr(handle)
                  : PyErr_Format(PyExc_RuntimeError,
                                 "this %s is on the host, so it has no OpenCL handle", owner);
}

PyObject *py_get_queue_handle(PyObject *self, void *unused)
{
    (void)self;
    (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    void *queue = rg_opencl_queue(((py_context *)self)->ctx);
    PyEval_RestoreThread(thread);
    return make_handle_object(queue, "Context");
}

PyObject *py_get_buffer_handle(PyObject *self, void *unused)
{
    (void)self;
    (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    void *memory = rg_opencl_memory(&((py_tensor *)self)->view);
    PyEval_RestoreThread(thread);
    return make_handle_object(memory, "Tensor");
}

static PyObject *get_attribute(py_call *call, PyObject *object, const char *name)
{
    return call->failed ? NULL : py_keep_alive(call, PyObject_GetAttrString(object, name));
}

void py_wrap_pyopencl_array(py_call *call)
{
    call->context = (py_context *)call->self;
    PyObject *array = py_get_object(call, "array");
    PyObject *shared = call_adapter(call, "SharedArray", array, call->self);
    rg_tensor spec = {0};
    spec.rank = py_read_ints(call, "array.shape", get_attribute(call, array, "shape"), spec.shape);
    py_read_ints(call, "array.strides", get_attribute(call, shared, "element_strides"),
                 spec.strides);
    spec.offset = py_read_int(call, "array.offset", get_attribute(call, array, "offset"));
    PyObject *dtype = get_attribute(call, array, "dtype");
    if (dtype && (spec.dtype = py_parse_numpy_dtype(dtype)) == RG_DTYPE_COUNT)
        py_fail_dtype(call, "array", array);
    void *memory = read_handle(call, get_attribute(call, shared, "buffer_handle"));
    if (call->failed)
        return;
    if (!memory) { /* an empty array has no buffer */
        py_add_result(call, py_allocate_tensor(call, &spec));
        return;
    }
    /* Wraps the first element. Each operation checks the strided view against the buffer's size. */
    rg_tensor view = {0};
    PY_RUN(call, rg_opencl_wrap, &view, memory, spec.offset, spec.dtype, 0, NULL);
    spec.buffer = view.buffer;
    py_tensor *tensor = (py_tensor *)py_add_result(call, py_adopt_tensor(call, &spec));
    if (tensor)
        tensor->shared_array = Py_NewRef(shared);
}

void py_acquire_shared_array(py_call *call, PyObject *shared_array)
{
    if (!call->shared_arrays)
        call->shared_arrays = py_keep_alive(call, PyList_New(0));
    if (!call->failed && py_keep_alive(call, PyObject_CallMethod(shared_array, "acquire", NULL)))
        call->failed = PyList_Append(call->shared_arrays, shared_array) < 0;
}

void py_release_shared_arrays(py_call *call)
{
    for (Py_ssize_t i = 0; !call->failed && i < PyList_Size(call->shared_arrays); i++)
        py_keep_alive(call,
                      PyObject_CallMethod(PyList_GetItem(call->shared_arrays, i), "release", NULL));
}
