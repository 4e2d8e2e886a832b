/* ragged.empty and ragged.full. */
#include "binding.h"

static const rg_tensor *add_new_tensor(py_call *call)
{
    rg_tensor spec = {.rank = 1};
    PyObject *shape = py_get_object(call, "shape");
    if (py_is_number(shape))
        spec.shape[0] = py_get_int(call, "shape");
    else
        spec.rank = py_read_ints(call, "shape", shape, spec.shape);
    for (int i = 0; i < spec.rank && !call->failed; i++)
        if (spec.shape[i] < 0)
            py_fail(call, PyExc_ValueError, "shape[%d] is %lld, but must be at least 0", i,
                    (long long)spec.shape[i]);
    if (!py_has_argument(call, "dtype"))
        py_fail_type(call, "dtype", "a type", Py_None);
    spec.dtype = py_get_dtype(call, "dtype", RG_BOOL);
    call->kind = PY_DEVICE;
    return py_add_output(call, &spec);
}

PY_FUNCTION(
    empty, "shape, dtype, *, ctx=None",
    "An uninitialised Tensor of element type `dtype` on the device of `ctx`. `shape` is an\n"
    "integer or a sequence of integers.")
{
    add_new_tensor(call);
}

PY_FUNCTION(
    full, "shape, value, dtype, *, ctx=None",
    "A Tensor of element type `dtype` on the device of `ctx`, filled with `value`. `shape`\n"
    "is an integer or a sequence of integers. A value that `dtype` cannot hold is a\n"
    "ValueError.")
{
    const rg_tensor *out = add_new_tensor(call);
    const rg_scalar value = py_get_scalar(call, "value", out->dtype);
    PY_RUN(call, rg_fill, out, value);
}

PY_TOPIC(creation)
{
    static PyMethodDef functions[] = {PY_ENTRY(empty), PY_ENTRY(full), {0}};
    return PyModule_AddFunctions(package, functions);
}
