/* Arguments that are numbers. An integer never passes through a double. */
#include "arrays.h"

/* Rewords the TypeError of a failed conversion so that it names the argument. */
static void fail_conversion(py_call *call, const char *name, const char *expected, PyObject *object)
{
    if (PyErr_ExceptionMatches(PyExc_TypeError))
        py_fail_type(call, name, expected, object);
    call->failed = true;
}

/* A NumPy or PyTorch array of one element gets the checks of any input, and becomes a Python
 * number. Any other object is returned as it is. Borrowed. */
static PyObject *unwrap_array(py_call *call, const char *name, PyObject *object)
{
    if (call->failed || PyLong_Check(object) || PyFloat_Check(object) ||
        !(py_is_ndarray(object) || py_is_torch(object)))
        return object;
    const py_array_kind kind = call->kind;
    rg_tensor view;
    py_read_tensor(call, name, object, &view);
    call->kind = kind;
    if (rg_tensor_elements(&view) != 1)
        py_fail(call, PyExc_TypeError, "%s must be a number, not an array of %lld elements", name,
                (long long)rg_tensor_elements(&view));
    PyObject *number =
        call->failed ? NULL : py_keep_alive(call, PyObject_CallMethod(object, "item", NULL));
    return number ? number : Py_None;
}

int64_t py_read_int(py_call *call, const char *name, PyObject *object)
{
    object = unwrap_array(call, name, object);
    if (call->failed)
        return 0;
    int overflow;
    const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow)
        py_fail(call, PyExc_ValueError, "%s is %S, which does not fit int64", name, object);
    else if (value == -1 && PyErr_Occurred())
        fail_conversion(call, name, "an integer", object);
    return call->failed ? 0 : value;
}

int64_t py_get_int(py_call *call, const char *name)
{
    return py_read_int(call, name, py_get_object(call, name));
}

int64_t py_get_int_in_range(py_call *call, const char *name, int64_t low, int64_t high)
{
    const int64_t value = py_get_int(call, name);
    if (value < low || value > high)
        py_fail(call, PyExc_ValueError, "%s is %lld, but must be at %s %lld", name,
                (long long)value, value < low ? "least" : "most",
                (long long)(value < low ? low : high));
    return call->failed ? 0 : value;
}

uint64_t py_get_uint(py_call *call, const char *name)
{
    PyObject *object = unwrap_array(call, name, py_get_object(call, name));
    PyObject *integer = call->failed ? NULL : PyNumber_Index(object);
    if (!integer) {
        fail_conversion(call, name, "an integer", object);
        return 0;
    }
    const uint64_t value = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (value == UINT64_MAX && PyErr_Occurred())
        py_fail(call, PyExc_ValueError, "%s is %S, but must be from 0 to 2**64 - 1", name, object);
    return call->failed ? 0 : value;
}

static double read_double(py_call *call, const char *name, PyObject *object)
{
    /* NumPy's complex scalars would convert, and lose their imaginary part. */
    if (!call->failed && py_is_numpy_scalar(object) && !PyFloat_Check(object) &&
        !PyIndex_Check(object) && PyObject_HasAttrString(object, "__complex__"))
        py_fail_type(call, name, "a real number", object);
    const double value = call->failed ? 0 : PyFloat_AsDouble(object);
    if (value == -1 && PyErr_Occurred()) {
        if (PyErr_ExceptionMatches(PyExc_OverflowError))
            py_fail(call, PyExc_ValueError, "%s is %S, which does not fit float64", name, object);
        fail_conversion(call, name, "a number", object);
    }
    return call->failed ? 0 : value;
}

double py_get_double(py_call *call, const char *name)
{
    return read_double(call, name, unwrap_array(call, name, py_get_object(call, name)));
}

/* The Python integer that equals `object`, or NULL. A Fraction, a Decimal or a long double may be
 * an integer that a double cannot represent. */
static PyObject *find_equal_integer(PyObject *object, rg_dtype dtype)
{
    PyObject *integer = PyNumber_Index(object);
    PyErr_Clear();
    if (integer || dtype >= RG_FLOAT16)
        return integer;
    integer = PyNumber_Long(object);
    if (integer && PyObject_RichCompareBool(object, integer, Py_EQ) != 1)
        Py_CLEAR(integer);
    PyErr_Clear();
    return integer;
}

/* False if `integer` fits neither int64 nor uint64. */
static bool convert_integer(PyObject *integer, rg_scalar *scalar)
{
    int overflow;
    *scalar = rg_int(PyLong_AsLongLongAndOverflow(integer, &overflow));
    if (!overflow)
        return true;
    *scalar = rg_uint(PyLong_AsUnsignedLongLong(integer));
    const bool fits = !PyErr_Occurred();
    PyErr_Clear();
    return fits;
}

rg_scalar py_get_scalar(py_call *call, const char *name, rg_dtype dtype)
{
    PyObject *object = unwrap_array(call, name, py_get_object(call, name));
    rg_scalar scalar = RG_ZERO;
    if (call->failed || (PyLong_Check(object) && convert_integer(object, &scalar)))
        return scalar;
    const double value = read_double(call, name, object);
    if (call->failed || PyFloat_Check(object))
        return rg_float(value);
    PyObject *integer = find_equal_integer(object, dtype);
    const bool is_exact = integer && convert_integer(integer, &scalar);
    /* The double may have rounded to a value that the integer type holds. */
    if (!is_exact && dtype < RG_FLOAT16 && (integer || (isfinite(value) && value == floor(value))))
        py_fail(call, PyExc_ValueError, "%s is %S, which %s cannot hold", name, object,
                rg_dtype_name(dtype));
    Py_XDECREF(integer);
    return is_exact ? scalar : rg_float(value);
}

int py_read_ints(py_call *call, const char *name, PyObject *sequence, int64_t *values)
{
    const Py_ssize_t count = call->failed ? 0 : PySequence_Size(sequence);
    if (count < 0)
        fail_conversion(call, name, "a sequence of integers", sequence);
    if (count > RG_MAX_RANK)
        py_fail(call, PyExc_ValueError, "%s has %zd entries, but the limit is %d", name, count,
                RG_MAX_RANK);
    for (Py_ssize_t i = 0; i < count && !call->failed; i++)
        values[i] = py_read_int(call, name, py_keep_alive(call, PySequence_GetItem(sequence, i)));
    return call->failed ? 0 : (int)count;
}

PyObject *py_make_int_tuple(const int64_t *values, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}
