/* ragged.Tensor: a tensor in the memory of a context's device. */
#include "views.h"

#include "arrays.h"
#include "opencl.h"
#include "operators.h"

PyTypeObject *py_tensor_type;

static py_tensor *create_tensor(const rg_tensor *view, py_context *context, PyObject *owner)
{
    py_tensor *tensor = PyObject_New(py_tensor, py_tensor_type);
    if (tensor) {
        tensor->view = *view;
        tensor->context = (py_context *)Py_NewRef((PyObject *)context);
        tensor->owner = Py_XNewRef(owner);
        tensor->shared_array = owner ? Py_XNewRef(((py_tensor *)owner)->shared_array) : NULL;
    }
    return tensor;
}

PyObject *py_adopt_tensor(py_call *call, rg_tensor *view)
{
    py_tensor *tensor = call->failed ? NULL : create_tensor(view, call->context, NULL);
    if (!tensor)
        rg_tensor_free(view);
    return (PyObject *)tensor;
}

PyObject *py_allocate_tensor(py_call *call, const rg_tensor *spec)
{
    rg_tensor view = {0};
    call->on_device = true;
    PY_RUN(call, rg_tensor_alloc, &view, spec->dtype, spec->rank, spec->shape);
    return py_adopt_tensor(call, &view);
}

static void deallocate_tensor(PyObject *self)
{
    py_tensor *tensor = (py_tensor *)self;
    if (!tensor->owner)
        rg_tensor_free(&tensor->view);
    Py_XDECREF(tensor->owner);
    Py_XDECREF(tensor->shared_array);
    Py_DECREF((PyObject *)tensor->context);
    py_free_instance(self);
}

static rg_tensor *get_self_view(py_call *call)
{
    rg_tensor *view = py_allocate_view(call);
    py_read_tensor(call, "self", call->self, view);
    return view;
}

static void add_view_result(py_call *call, const rg_tensor *view)
{
    const py_tensor *self = (py_tensor *)call->self;
    if (!call->failed)
        py_add_result(call, (PyObject *)create_tensor(view, self->context,
                                                      self->owner ? self->owner : call->self));
}

static void add_copy_result(py_call *call, const rg_tensor *x, py_array_kind kind)
{
    call->kind = kind;
    const rg_tensor *out = py_add_output(call, x);
    PY_RUN(call, rg_copy, out, x);
}

PY_FUNCTION(
    to_device, "x, ctx=None",
    "Copies the array `x` to a Tensor on the device of `ctx`. Operations on Tensors return\n"
    "Tensors, and only enqueue work.")
{
    add_copy_result(call, py_get_input(call, "x"), PY_DEVICE);
}

PY_FUNCTION(numpy, "", "A copy as a NumPy array. Waits, and raises any deferred error.")
{
    add_copy_result(call, get_self_view(call), PY_NUMPY);
}

PY_FUNCTION(torch, "", "A copy as a CPU PyTorch tensor. Waits, and raises any deferred error.")
{
    call->failed = !py_import_torch();
    add_copy_result(call, get_self_view(call), PY_TORCH);
}

PY_FUNCTION(__array__, "dtype=None, copy=None",
            "Reads the tensor back for numpy.asarray, which converts it to `dtype`. `copy` must\n"
            "not be False.")
{
    if (py_has_argument(call, "copy") && !py_get_bool(call, "copy"))
        py_fail(call, PyExc_ValueError, "a Tensor cannot be read back without a copy");
    add_copy_result(call, get_self_view(call), PY_NUMPY); /* NumPy converts it to `dtype` */
}

/* NumPy may lack bfloat16, so a pickle holds its bits as uint16. */
static rg_dtype get_pickled_dtype(rg_dtype dtype)
{
    return dtype == RG_BFLOAT16 ? RG_UINT16 : dtype;
}

PY_FUNCTION(__reduce__, "",
            "Pickles the elements and the context. Waits, and raises any deferred error.")
{
    rg_tensor *view = get_self_view(call);
    const rg_dtype dtype = view->dtype;
    view->dtype = get_pickled_dtype(dtype);
    call->kind = PY_NUMPY;
    rg_tensor *copy = py_allocate_view(call);
    PyObject *array = py_keep_alive(call, py_allocate_ndarray(call, view, copy));
    PY_RUN(call, rg_copy, copy, view);
    if (!call->failed)
        py_add_result(call, Py_BuildValue("N(OsO)",
                                          PyObject_GetAttrString(py_package, "_unpickle_tensor"),
                                          array, rg_dtype_name(dtype), call->context));
}

PY_FUNCTION(_unpickle_tensor, "bits, dtype, ctx",
            "Restores a Tensor of `dtype` on `ctx` from `bits`.")
{
    rg_tensor bits = *py_get_input(call, "bits");
    const rg_dtype dtype = py_get_dtype(call, "dtype", bits.dtype);
    if (bits.dtype == get_pickled_dtype(dtype))
        bits.dtype = dtype;
    add_copy_result(call, &bits, PY_DEVICE);
}

static void index_body(py_call *call)
{
    rg_tensor *view = get_self_view(call);
    py_view_index(call, view, py_get_object(call, "key"));
    add_view_result(call, view);
}

static PyObject *subscript_tensor(PyObject *self, PyObject *key)
{
    static py_signature signature = {.name = "__getitem__", .parameters = "key"};
    return py_invoke(&signature, index_body, self, &key, 1, NULL);
}

/* The integers of f(1, 2) or f((1, 2)). */
static int read_variadic_ints(py_call *call, const char *name, int64_t *values)
{
    PyObject *args = py_get_object(call, "args");
    PyObject *only = PyTuple_Size(args) == 1 ? PyTuple_GetItem(args, 0) : NULL;
    return py_read_ints(call, name, only && PySequence_Check(only) ? only : args, values);
}

static void transpose_body(py_call *call)
{
    int64_t axes[RG_MAX_RANK];
    rg_tensor *view = get_self_view(call);
    const int count = read_variadic_ints(call, "axes", axes);
    py_view_transpose(call, view, axes, count);
    add_view_result(call, view);
}

static PyObject *transpose_tensor(PyObject *self, PyObject *args)
{
    static py_signature signature = {.name = "transpose", .parameters = "args=()"};
    return py_invoke(&signature, transpose_body, self, &args, args != NULL, NULL);
}

static void reshape_body(py_call *call)
{
    int64_t shape[RG_MAX_RANK];
    rg_tensor *view = get_self_view(call);
    const int rank = read_variadic_ints(call, "shape", shape);
    if (py_view_reshape(call, view, shape, rank)) {
        add_view_result(call, view);
        return;
    }
    add_copy_result(call, view, PY_DEVICE);
    if (!call->failed)
        py_view_reshape(call, &((py_tensor *)call->results[0])->view, shape, rank);
}

static PyObject *reshape_tensor(PyObject *self, PyObject *args)
{
    static py_signature signature = {.name = "reshape", .parameters = "args"};
    return py_invoke(&signature, reshape_body, self, &args, 1, NULL);
}

static PyObject *make_byte_strides(const rg_tensor *view)
{
    int64_t strides[RG_MAX_RANK];
    for (int i = 0; i < view->rank; i++)
        strides[i] = view->strides[i] * rg_dtype_size(view->dtype);
    return py_make_int_tuple(strides, view->rank);
}

typedef enum property { SHAPE, STRIDES, OFFSET, DTYPE, NDIM, SIZE, CONTEXT, TRANSPOSED } property;
static property properties[] = {SHAPE, STRIDES, OFFSET, DTYPE, NDIM, SIZE, CONTEXT, TRANSPOSED};

static PyObject *get_property(PyObject *self, void *which)
{
    const py_tensor *tensor = (py_tensor *)self;
    switch (*(property *)which) {
    case SHAPE: return py_make_int_tuple(tensor->view.shape, tensor->view.rank);
    case STRIDES: return make_byte_strides(&tensor->view);
    case OFFSET: return PyLong_FromLongLong(tensor->view.offset);
    case DTYPE: return py_make_dtype_object(tensor->view.dtype);
    case NDIM: return PyLong_FromLong(tensor->view.rank);
    case SIZE: return PyLong_FromLongLong(rg_tensor_elements(&tensor->view));
    case CONTEXT: return Py_NewRef((PyObject *)tensor->context);
    default: return transpose_tensor(self, NULL);
    }
}

static Py_ssize_t get_length(PyObject *self)
{
    const rg_tensor *view = &((py_tensor *)self)->view;
    if (view->rank > 0)
        return (Py_ssize_t)view->shape[0];
    PyErr_SetString(PyExc_TypeError, "a Tensor of rank 0 has no length");
    return -1;
}

/* Reads the tensor back, and calls a method of the array. */
static PyObject *call_array_method(PyObject *self, const char *method)
{
    PyObject *array = numpy_entry(self, NULL, 0, NULL);
    PyObject *result = array ? PyObject_CallMethod(array, method, NULL) : NULL;
    Py_XDECREF(array);
    return result;
}

PY_FUNCTION(tolist, "", "The elements as nested lists. Waits, and raises any deferred error.")
{
    py_add_result(call, call_array_method(call->self, "tolist"));
}

PY_FUNCTION(item, "", "The only element as a number. Waits, and raises any deferred error.")
{
    py_add_result(call, call_array_method(call->self, "item"));
}

static int convert_to_bool(PyObject *self)
{
    const int64_t element_count = rg_tensor_elements(&((py_tensor *)self)->view);
    if (element_count != 1) {
        PyErr_Format(PyExc_ValueError,
                     "the truth value of a Tensor with %lld elements is ambiguous; use "
                     "ragged.MaskState(mask).any() or .all()",
                     (long long)element_count);
        return -1;
    }
    PyObject *result = call_array_method(self, "__bool__");
    const int truth = result ? result == Py_True : -1;
    Py_XDECREF(result);
    return truth;
}

static PyObject *format_tensor(PyObject *self)
{
    const py_tensor *tensor = (py_tensor *)self;
    PyObject *shape = py_make_int_tuple(tensor->view.shape, tensor->view.rank);
    PyObject *text = shape ? PyUnicode_FromFormat("<ragged.Tensor %S %s on %s>", shape,
                                                  rg_dtype_name(tensor->view.dtype),
                                                  rg_context_device(tensor->context->ctx)->selector)
                           : NULL;
    Py_XDECREF(shape);
    return text;
}

PY_TOPIC(tensor)
{
    static PyMethodDef functions[] = {PY_ENTRY(to_device), PY_ENTRY(_unpickle_tensor), {0}};
    static PyMethodDef methods[] = {
        PY_ENTRY(numpy),
        PY_ENTRY(torch),
        PY_ENTRY(tolist),
        PY_ENTRY(item),
        PY_ENTRY(__array__),
        PY_ENTRY(__reduce__),
        {"reshape", reshape_tensor, METH_VARARGS,
         "reshape($self, /, *shape)\n--\n\n"
         "The same elements with the dimensions `shape`, one of which may be -1. The result is a\n"
         "view if strides can describe it, else a copy."},
        {"transpose", transpose_tensor, METH_VARARGS,
         "transpose($self, /, *axes)\n--\n\nA view whose dimensions are permuted by `axes`, by "
         "default reversed."},
        {0},
    };
    static PyGetSetDef getters[] = {
        {"shape", get_property, NULL, "The length of each dimension.", &properties[SHAPE]},
        {"strides", get_property, NULL, "The stride of each dimension, in bytes.",
         &properties[STRIDES]},
        {"offset", get_property, NULL, "The byte offset of the first element in its buffer.",
         &properties[OFFSET]},
        {"int_ptr", py_get_buffer_handle, NULL, "The cl_mem that holds the tensor, as an integer.",
         NULL},
        {"dtype", get_property, NULL, "A NumPy dtype, or the string 'bfloat16'.",
         &properties[DTYPE]},
        {"ndim", get_property, NULL, "The number of dimensions.", &properties[NDIM]},
        {"size", get_property, NULL, "The number of elements.", &properties[SIZE]},
        {"ctx", get_property, NULL, "The Context that holds the tensor.", &properties[CONTEXT]},
        {"T", get_property, NULL, "A view with the dimensions reversed.", &properties[TRANSPOSED]},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_doc,
         "A tensor on a context's device, from to_device, empty, full or an operation.\n\n"
         "Basic slices are views. Write to one with ragged.copy(x, out=tensor[...]).\n"
         "Comparisons are elementwise, and ~, &, | and ^ combine bool tensors."},
        {Py_tp_dealloc, deallocate_tensor},
        {Py_tp_repr, format_tensor},
        {Py_tp_methods, methods},
        {Py_tp_getset, getters},
        {Py_mp_subscript, subscript_tensor},
        {Py_mp_length, get_length},
        {Py_nb_bool, convert_to_bool},
        {Py_tp_hash, py_hash_tensor},
        {Py_tp_richcompare, py_compare_tensor},
        {Py_nb_invert, py_invert_tensor},
        {Py_nb_and, py_and_tensors},
        {Py_nb_or, py_or_tensors},
        {Py_nb_xor, py_xor_tensors},
        {Py_nb_inplace_and, py_and_in_place},
        {Py_nb_inplace_or, py_or_in_place},
        {Py_nb_inplace_xor, py_xor_in_place},
        {0},
    };
    static PyType_Spec spec = {"ragged.Tensor", sizeof(py_tensor), 0,
                               Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    py_tensor_type = py_add_type(package, &spec);
    return py_tensor_type ? PyModule_AddFunctions(package, functions) : -1;
}
