/* Tensor arguments: chooses the reader for an object. */
#include "arrays.h"
#include "opencl.h"

static const char array_like[] = "an array, a tensor, a buffer or a list of numbers";

bool py_check_rank(py_call *call, const char *name, int rank)
{
    if (rank > RG_MAX_RANK)
        py_fail(call, PyExc_ValueError, "%s has rank %d, but the limit is %d", name, rank,
                RG_MAX_RANK);
    return !call->failed;
}

void py_fail_read_only(py_call *call, const char *name)
{
    py_fail(call, PyExc_ValueError, "%s is read-only; pass a writable array, such as a copy of it",
            name);
}

void py_fail_dtype(py_call *call, const char *name, PyObject *owner)
{
    PyObject *dtype = PyObject_GetAttrString(owner, "dtype");
    PyErr_Clear();
    py_fail(call, PyExc_TypeError,
            "%s has elements of type %S; convert it to bool, or to an integer or float type of up "
            "to 64 bits",
            name, dtype ? dtype : (PyObject *)Py_TYPE(owner));
    Py_XDECREF(dtype);
}

static bool is_literal(PyObject *object)
{
    return PyList_Check(object) || PyTuple_Check(object) || PyLong_Check(object) ||
           PyFloat_Check(object);
}

/* Buffers, and objects with __array__ or __array_interface__. */
static void read_through_numpy(py_call *call, const char *name, PyObject *object, bool written,
                               rg_tensor *view)
{
    /* Given a memoryview, NumPy does not copy, and does not read bytes as text. */
    if (written || PyBytes_Check(object))
        object = py_keep_alive(call, PyMemoryView_FromObject(object));
    PyObject *array =
        object ? py_keep_alive(call, py_convert_to_ndarray(object, RG_DTYPE_COUNT)) : NULL;
    if (array)
        py_read_ndarray(call, name, array, written, view);
}

static void read_foreign_array(py_call *call, const char *name, PyObject *object, bool written,
                               rg_dtype empty_dtype, rg_tensor *view)
{
    if (object == Py_None || PyUnicode_Check(object))
        py_fail_type(call, name, array_like, object);
    else if (py_is_arrow(object)) {
        if (written)
            py_fail_read_only(call, name);
        else if (!py_read_arrow(call, name, object, view))
            read_through_numpy(call, name, object, false, view);
    } else if (PyObject_HasAttrString(object, "__dlpack__"))
        py_read_dlpack(call, name, object, written, view);
    else if (written && !PyObject_CheckBuffer(object))
        py_fail_type(call, name, "an array, a tensor or a buffer that can be written", object);
    else if (!written && (py_is_number(object) || py_is_plain_sequence(object)))
        py_read_list(call, name, object, empty_dtype, view);
    else
        read_through_numpy(call, name, object, written, view);
}

static void read_object(py_call *call, const char *name, PyObject *object, bool written,
                        rg_dtype empty_dtype, rg_tensor *view)
{
    if (call->failed) {
        /* nothing to read */
    } else if (Py_IS_TYPE(object, py_tensor_type)) {
        const py_tensor *tensor = (py_tensor *)object;
        *view = tensor->view;
        call->kind = PY_DEVICE;
        call->on_device = true;
        if (!call->context)
            call->context = tensor->context;
        if (tensor->shared_array)
            py_acquire_shared_array(call, tensor->shared_array);
    } else if (py_is_ndarray(object)) {
        py_read_ndarray(call, name, object, written, view);
    } else if (!written && is_literal(object)) {
        py_read_list(call, name, object, empty_dtype, view);
    } else if (py_is_torch(object)) {
        py_read_torch(call, name, object, written, view);
        if (call->kind == PY_NUMPY)
            call->kind = PY_TORCH;
    } else {
        read_foreign_array(call, name, object, written, empty_dtype, view);
    }
    if (call->failed)
        memset(view, 0, sizeof *view);
    else
        call->element_count += (uint64_t)rg_tensor_elements(view);
}

void py_read_tensor(py_call *call, const char *name, PyObject *object, rg_tensor *view)
{
    read_object(call, name, object, false, RG_INT64, view);
}

rg_tensor *py_allocate_view(py_call *call)
{
    if (call->tensor_count < PY_MAX_TENSORS)
        return &call->tensors[call->tensor_count++];
    py_fail(call, PyExc_SystemError, "%s() uses too many tensors", call->signature->name);
    return call->tensors;
}

static const rg_tensor *read_argument(py_call *call, const char *name, bool written,
                                      rg_dtype empty_dtype)
{
    rg_tensor *view = py_allocate_view(call);
    read_object(call, name, py_get_object(call, name), written, empty_dtype, view);
    return view;
}

const rg_tensor *py_get_input(py_call *call, const char *name)
{
    return read_argument(call, name, false, RG_INT64);
}

const rg_tensor *py_get_optional_input(py_call *call, const char *name)
{
    return py_has_argument(call, name) ? py_get_input(call, name) : NULL;
}

const rg_tensor *py_get_mask(py_call *call, const char *name)
{
    return read_argument(call, name, false, RG_BOOL);
}

const rg_tensor *py_get_target(py_call *call, const char *name)
{
    return read_argument(call, name, true, RG_INT64);
}

bool py_is_number(PyObject *object)
{
    /* Arrays have __index__ too, and can be subscripted. */
    return PyLong_Check(object) || PyFloat_Check(object) || py_is_numpy_scalar(object) ||
           (PyIndex_Check(object) && !PyMapping_Check(object) && !PySequence_Check(object));
}

const rg_tensor *py_get_tensor_unless_number(py_call *call, const char *name)
{
    return py_is_number(py_get_object(call, name)) ? NULL : py_get_optional_input(call, name);
}

const rg_tensor *py_get_per_row_tensor(py_call *call, const char *name)
{
    const rg_tensor *tensor = py_get_tensor_unless_number(call, name);
    return tensor && (tensor->rank > 0 || tensor->buffer) ? tensor : NULL;
}

const rg_tensor *py_get_values(py_call *call, const char *name, rg_dtype dtype)
{
    PyObject *object = py_get_object(call, name);
    const bool is_number = py_is_number(object);
    const rg_tensor *source = is_number ? &(rg_tensor){0} : py_get_input(call, name);
    if (!is_number && (source->dtype == dtype || !is_literal(object)))
        return source;
    if (!is_number && source->dtype >= RG_FLOAT16 && dtype < RG_FLOAT16)
        py_fail(call, PyExc_TypeError, "%s is a list of floats, which %s cannot hold", name,
                rg_dtype_name(dtype));

    rg_tensor *converted = py_allocate_view(call);
    void *data =
        py_allocate_scratch(call, rg_tensor_elements(source), (size_t)rg_dtype_size(dtype));
    *converted = rg_tensor_host(data, dtype, source->rank, source->shape);
    rg_context *host = py_get_host_context(call);
    if (is_number) {
        const rg_scalar value = py_get_scalar(call, name, dtype);
        PY_CHECK(call, rg_fill, host, converted, value);
    } else {
        PY_CHECK(call, rg_cast, host, converted, source);
    }
    return converted;
}
