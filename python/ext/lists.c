/* Numbers and nested sequences as tensors. NumPy converts them, but on its own it would round
 * integers to float64, and drop the masks, nulls and derivatives of the arrays among the items. */
#include "arrays.h"

bool py_is_plain_sequence(PyObject *object)
{
    return PyList_Check(object) || PyTuple_Check(object) ||
           (PySequence_Check(object) && !PyUnicode_Check(object) && !PyObject_CheckBuffer(object) &&
            !PyObject_HasAttrString(object, "__array__") &&
            !PyObject_HasAttrString(object, "__array_interface__") &&
            !PyObject_HasAttrString(object, "__dlpack__") && !py_is_arrow(object));
}

/* Token lists are common, and NumPy reads them several times more slowly. Returns false unless
 * `list` is a non-empty list of Python integers that fit int64. */
static bool read_int64_list(py_call *call, PyObject *list, rg_tensor *view)
{
    const Py_ssize_t length = PyList_CheckExact(list) ? PyList_Size(list) : 0;
    if (length == 0 || !PyLong_CheckExact(PyList_GetItem(list, 0)))
        return false;
    int64_t *values = py_allocate_scratch(call, length, sizeof *values);
    if (!values || PyList_Size(list) != length) /* allocation can run finalizers */
        return false;
    for (Py_ssize_t i = 0; i < length; i++) {
        PyObject *item = PyList_GetItem(list, i);
        if (!PyLong_CheckExact(item))
            return false;
        int overflow;
        values[i] = PyLong_AsLongLongAndOverflow(item, &overflow);
        if (overflow)
            return false;
    }
    *view = rg_vector(values, RG_INT64, length);
    return true;
}

typedef struct list_reader {
    py_call *call;
    const char *name;
    bool has_integer;
} list_reader;

/* An item that is an array gets the checks of an argument, but does not choose the result's kind.
 */
static PyObject *convert_array_item(list_reader *reader, PyObject *item)
{
    py_call *call = reader->call;
    const py_array_kind kind = call->kind;
    char name[96];
    snprintf(name, sizeof name, "an item of %s", reader->name);
    rg_tensor view;
    py_read_tensor(call, name, item, &view);
    call->kind = kind;
    reader->has_integer |= view.dtype < RG_FLOAT16;
    return call->failed ? NULL : py_wrap_as_ndarray(&view);
}

/* The same values as nested lists of Python numbers, NumPy scalars and plain arrays. */
static PyObject *normalize_item(list_reader *reader, PyObject *item, int depth)
{
    if (PyFloat_Check(item))
        return Py_NewRef(item);
    if (PyLong_Check(item) || py_is_numpy_scalar(item) || Py_IS_TYPE(item, py_tensor_type)) {
        reader->has_integer |= PyIndex_Check(item) || Py_IS_TYPE(item, py_tensor_type);
        return Py_NewRef(item);
    }
    if (py_is_number(item)) {
        reader->has_integer = true;
        return PyNumber_Index(item);
    }
    if (!py_is_plain_sequence(item))
        return convert_array_item(reader, item);
    PyObject *list =
        py_check_rank(reader->call, reader->name, depth + 1) ? PySequence_List(item) : NULL;
    for (Py_ssize_t i = 0, length = list ? PyList_Size(list) : 0; list && i < length; i++) {
        PyObject *normalized = normalize_item(reader, PyList_GetItem(list, i), depth + 1);
        if (!normalized || PyList_SetItem(list, i, normalized) < 0)
            Py_CLEAR(list);
    }
    return list;
}

typedef struct number_summary {
    bool has_float, has_negative, exceeds_int64, exceeds_64_bits;
    PyObject *inexact; /* the first integer that float64 cannot represent; borrowed */
} number_summary;

static void summarize_integer(py_call *call, PyObject *integer, number_summary *summary)
{
    int overflow;
    const int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    summary->has_negative |= overflow ? overflow < 0 : value < 0;
    summary->exceeds_int64 |= overflow != 0;
    if (overflow && PyLong_AsUnsignedLongLong(integer) == UINT64_MAX && PyErr_Occurred()) {
        PyErr_Clear();
        summary->exceeds_64_bits = true;
    }
    if (summary->inexact || (!overflow && value > -(1LL << 53) && value < 1LL << 53))
        return;
    PyObject *rounded = PyNumber_Float(integer);
    if (!rounded || PyObject_RichCompareBool(rounded, integer, Py_EQ) != 1) {
        PyErr_Clear();
        summary->inexact = py_keep_alive(call, Py_NewRef(integer));
    }
    Py_XDECREF(rounded);
}

/* The type that represents every element exactly, where NumPy inferred float64 or object.
 * RG_DTYPE_COUNT if an element is not a real number. */
static rg_dtype choose_exact_dtype(py_call *call, const char *name, PyObject *list,
                                   rg_dtype inferred)
{
    PyObject *elements = py_keep_alive(call, py_flatten_objects(list));
    number_summary summary = {0};
    for (Py_ssize_t i = 0; !call->failed && i < PyList_Size(elements); i++) {
        PyObject *element = PyList_GetItem(elements, i), *integer = PyNumber_Index(element);
        PyErr_Clear();
        if (integer)
            summarize_integer(call, integer, &summary);
        else if (inferred == RG_DTYPE_COUNT && !PyFloat_Check(element))
            return RG_DTYPE_COUNT;
        summary.has_float |=
            !integer && py_parse_numpy_dtype((PyObject *)Py_TYPE(element)) != RG_BOOL;
        Py_XDECREF(integer);
    }
    if (summary.has_float && summary.inexact)
        py_fail(call, PyExc_ValueError,
                "%s mixes floats with the integer %S, which float64 cannot represent", name,
                summary.inexact);
    if (summary.has_float)
        return RG_FLOAT64;
    if (summary.exceeds_64_bits || (summary.exceeds_int64 && summary.has_negative))
        py_fail(call, PyExc_ValueError, "%s holds integers that fit neither int64 nor uint64",
                name);
    return summary.exceeds_int64 ? RG_UINT64 : RG_INT64;
}

void py_read_list(py_call *call, const char *name, PyObject *object, rg_dtype empty_dtype,
                  rg_tensor *view)
{
    if (read_int64_list(call, object, view) || call->failed)
        return;
    list_reader reader = {.call = call, .name = name};
    PyObject *list = py_keep_alive(call, normalize_item(&reader, object, 0));
    PyObject *array = list ? py_convert_to_ndarray(list, RG_DTYPE_COUNT) : NULL;
    if (!array && PyErr_ExceptionMatches(PyExc_ValueError))
        py_fail(call, PyExc_ValueError, "%s is a list whose items differ in shape", name);
    if (!py_keep_alive(call, array))
        return;

    int64_t element_count;
    const rg_dtype inferred = py_inspect_ndarray(array, &element_count);
    rg_dtype dtype = inferred;
    if (element_count == 0)
        dtype = empty_dtype;
    else if (reader.has_integer && (inferred == RG_FLOAT64 || inferred == RG_DTYPE_COUNT))
        dtype = choose_exact_dtype(call, name, list, inferred);
    if (!call->failed && dtype != inferred)
        array = py_keep_alive(call, py_convert_to_ndarray(list, dtype));
    if (!call->failed)
        py_read_ndarray(call, name, array, false, view);
}
