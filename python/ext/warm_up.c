/* ragged.warm_up. */
#include "binding.h"

/* A NULL-terminated array of the names in `operations`, or NULL for None. */
static const char **read_operation_names(py_call *call)
{
    PyObject *operations = py_get_object(call, "operations");
    if (operations == Py_None)
        return NULL;
    PyObject *tuple =
        PyUnicode_Check(operations) ? PyTuple_Pack(1, operations) : PySequence_Tuple(operations);
    if (!tuple && PyErr_ExceptionMatches(PyExc_TypeError))
        py_fail_type(call, "operations", "a list of names or None", operations);
    const Py_ssize_t count = py_keep_alive(call, tuple) ? PyTuple_Size(tuple) : 0;
    const char **names = py_allocate_scratch(call, count + 1, sizeof *names);
    for (Py_ssize_t i = 0; names && i <= count; i++)
        names[i] = i < count
                       ? py_read_string(call, "an item of operations", PyTuple_GetItem(tuple, i))
                       : NULL;
    return names;
}

PY_FUNCTION(
    warm_up, "operations=None, dtype='float32', *, ctx=None",
    "Builds the kernels that `operations` need for values of `dtype` on the device of `ctx`,\n"
    "so that their first calls do not wait for the compiler. `operations` is a name such as\n"
    "'topk_mask', a list of names, or None for every operation.")
{
    const char **names = read_operation_names(call);
    const rg_dtype dtype = py_get_dtype(call, "dtype", RG_FLOAT32);
    call->on_device = true;
    PY_RUN(call, rg_warm_up, names, dtype);
}

PY_TOPIC(warm_up)
{
    static PyMethodDef functions[] = {PY_ENTRY(warm_up), {0}};
    return PyModule_AddFunctions(package, functions);
}
