/* Arguments that are lists of sequences. */
#include "arrays.h"

static bool is_list(PyObject *object)
{
    return PyList_Check(object) || PyTuple_Check(object);
}

static bool is_empty_list(PyObject *object)
{
    return is_list(object) && PySequence_Size(object) == 0;
}

static void read_item(py_call *call, const char *name, Py_ssize_t index, PyObject *item,
                      rg_tensor *view)
{
    py_read_tensor(call, name, item, view);
    if (!call->failed || !PyErr_ExceptionMatches(PyExc_Exception))
        return;
    /* Formatting a name costs more than reading an array, so only a failed read is repeated with
     * the index in its name. */
    char indexed_name[64];
    snprintf(indexed_name, sizeof indexed_name, "%s[%zd]", name, index);
    PyErr_Clear();
    call->failed = false;
    py_read_tensor(call, indexed_name, item, view);
}

/* A list is uint64 only if it holds an integer above INT64_MAX. Its int64 neighbours then become
 * uint64 too, which needs no conversion unless they hold a negative integer. */
static void unify_integer_lists(py_call *call, const char *name, PyObject *tuple, rg_tensor *items)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    bool has_uint64 = false;
    for (Py_ssize_t i = 0; i < count; i++)
        has_uint64 |= items[i].dtype == RG_UINT64 && is_list(PyTuple_GetItem(tuple, i));
    for (Py_ssize_t i = 0; has_uint64 && i < count; i++) {
        if (items[i].dtype != RG_INT64 || !is_list(PyTuple_GetItem(tuple, i)))
            continue;
        const int64_t *values = items[i].data, element_count = rg_tensor_elements(&items[i]);
        for (int64_t j = 0; j < element_count; j++)
            if (values[j] < 0)
                py_fail(call, PyExc_ValueError,
                        "%s holds integers that fit neither int64 nor uint64", name);
        items[i].dtype = RG_UINT64;
    }
}

py_sequences py_get_sequences(py_call *call, const char *name)
{
    static const rg_tensor no_sequence = {.dtype = RG_INT64, .rank = 1};
    py_sequences result = {.prototype = &no_sequence};
    if (call->failed)
        return result;
    PyObject *argument = py_get_object(call, name);
    if (!PyList_Check(argument) && py_is_arrow(argument)) {
        if (!py_read_arrow_sequences(call, name, argument, &result))
            py_fail(
                call, PyExc_TypeError,
                "%s is an Arrow array, but not a list, large list or fixed-size list of numbers",
                name);
        return result;
    }
    /* A tuple keeps every item alive, whatever other threads do to the list. */
    PyObject *tuple = PySequence_Tuple(argument);
    if (!tuple && PyErr_ExceptionMatches(PyExc_TypeError))
        py_fail_type(call, name, "a list of arrays", argument);
    const Py_ssize_t count = py_keep_alive(call, tuple) ? PyTuple_Size(tuple) : 0;
    rg_tensor *items = py_allocate_scratch(call, count, sizeof *items);
    if (!items)
        return result;

    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        read_item(call, name, i, item, &items[i]);
        if (call->failed)
            return result;
        const int64_t length = py_get_extent(&items[i], 0);
        result.max_length = length > result.max_length ? length : result.max_length;
        if (result.prototype == &no_sequence && !is_empty_list(item))
            result.prototype = &items[i];
    }
    unify_integer_lists(call, name, tuple, items);
    for (Py_ssize_t i = 0; i < count && result.prototype != &no_sequence; i++) {
        if (is_empty_list(PyTuple_GetItem(tuple, i))) { /* which has no type or rank of its own */
            items[i] = *result.prototype;
            items[i].shape[0] = 0;
        }
    }
    result.items = items;
    result.count = count;
    return result;
}
