/* Building masks, and choosing between values by a mask. */
#include "binding.h"

#include <math.h>

/* Broadcasts the shape of `spec` with that of an optional tensor. The library reports a mismatch.
 */
static void broadcast_spec(rg_tensor *spec, const rg_tensor *tensor)
{
    if (!tensor)
        return;
    const int added_rank = tensor->rank > spec->rank ? tensor->rank - spec->rank : 0;
    spec->rank += added_rank;
    for (int d = spec->rank - 1; d >= 0; d--) {
        const int axis = d - (spec->rank - tensor->rank);
        const int64_t extent = d >= added_rank ? spec->shape[d - added_rank] : 1;
        spec->shape[d] = extent == 1 && axis >= 0 ? tensor->shape[axis] : extent;
    }
}

static const rg_tensor *add_broadcast_output(py_call *call, rg_dtype dtype, const rg_tensor *first,
                                             const rg_tensor *second, const rg_tensor *third)
{
    rg_tensor spec = {.dtype = dtype};
    broadcast_spec(&spec, first);
    broadcast_spec(&spec, second);
    broadcast_spec(&spec, third);
    return py_add_output(call, &spec);
}

/* NULL for a number. A list is converted to `dtype`. */
static const rg_tensor *get_values_unless_number(py_call *call, const char *name, rg_dtype dtype)
{
    return py_is_number(py_get_object(call, name)) ? NULL : py_get_values(call, name, dtype);
}

/* An integer of more than 64 bits compares with every integer element as an infinity does. */
static rg_scalar get_compared_number(py_call *call, rg_dtype dtype)
{
    PyObject *object = py_get_object(call, "other");
    int overflow = 0;
    if (dtype < RG_FLOAT16 && PyLong_Check(object))
        PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow > 0 && PyLong_AsUnsignedLongLong(object) == UINT64_MAX && PyErr_Occurred()) {
        PyErr_Clear();
        return rg_float(INFINITY);
    }
    return overflow < 0 ? rg_float(-INFINITY) : py_get_scalar(call, "other", dtype);
}

PY_FUNCTION(
    compare, "x, op, other, *, out=None, ctx=None",
    "The mask of `x` `op` `other`, as in NumPy. `op` is '<', '<=', '==', '!=', '>=' or '>'.\n"
    "`other` is a number, or a tensor of the type of `x` that broadcasts with it.")
{
    static const char *const comparisons[] = {"<", "<=", "==", "!=", ">=", ">", NULL};
    py_mark_nondifferentiable(call);
    const rg_tensor *x = py_get_input(call, "x");
    const rg_comparison op = (rg_comparison)py_get_choice(call, "op", comparisons);
    const rg_tensor *other = get_values_unless_number(call, "other", x->dtype);
    const rg_scalar value = other ? rg_int(0) : get_compared_number(call, x->dtype);
    const rg_tensor *out = add_broadcast_output(call, RG_BOOL, x, other, NULL);
    PY_RUN(call, rg_compare, out, x, op, other, value);
}

PY_FUNCTION(
    combine_masks, "a, op, b, *, out=None, ctx=None",
    "The mask of `a` `op` `b`, where `op` is 'and', 'or' or 'xor'. `a` and `b` are bool or\n"
    "integer masks that broadcast together.")
{
    static const char *const ops[] = {"and", "or", "xor", NULL};
    py_mark_nondifferentiable(call);
    const rg_tensor *a = py_get_mask(call, "a"), *b = py_get_mask(call, "b");
    const rg_mask_op op = (rg_mask_op)py_get_choice(call, "op", ops);
    const rg_tensor *out = add_broadcast_output(call, RG_BOOL, a, b, NULL);
    PY_RUN(call, rg_combine_masks, out, a, op, b);
}

PY_FUNCTION(invert_mask, "a, *, out=None, ctx=None",
            "True where the bool or integer mask `a` is zero.")
{
    py_mark_nondifferentiable(call);
    const rg_tensor *a = py_get_mask(call, "a");
    const rg_tensor *out = py_add_output(call, py_make_spec_like(call, a, RG_BOOL));
    PY_RUN(call, rg_invert_mask, out, a);
}

static bool is_list(PyObject *object)
{
    return PyList_Check(object) || PyTuple_Check(object);
}

/* The type that two numbers share: that of `out`, else NumPy's. */
static rg_dtype choose_number_dtype(py_call *call)
{
    if (py_has_argument(call, "out"))
        return py_get_target(call, "out")->dtype;
    const rg_dtype a = py_get_input(call, "a")->dtype, b = py_get_input(call, "b")->dtype;
    return a == b ? a : a >= RG_FLOAT16 || b >= RG_FLOAT16 ? RG_FLOAT64 : RG_INT64;
}

PY_FUNCTION(where, "mask, a, b, *, dtype=None, out=None, ctx=None",
            "`a` where `mask` is true, else `b`; all three broadcast. `a` and `b` are numbers, or\n"
            "tensors of one type, which the result has. For two numbers, `dtype` gives that type.\n"
            "A number that the type cannot hold is a ValueError.")
{
    static const char *const names[] = {"a", "b"};
    const rg_tensor *mask = py_get_mask(call, "mask"), *tensors[2] = {NULL, NULL};
    PyObject *a = py_get_object(call, "a"), *b = py_get_object(call, "b");
    /* An array decides the type before a list does, and a list before a number. */
    const int leader = py_is_number(a) || (is_list(a) && !py_is_number(b) && !is_list(b));
    rg_dtype dtype;
    if (py_has_argument(call, "dtype")) {
        dtype = py_get_dtype(call, "dtype", RG_INT64);
    } else if (py_is_number(leader ? b : a)) {
        dtype = choose_number_dtype(call);
    } else {
        tensors[leader] = py_get_input(call, names[leader]);
        dtype = tensors[leader]->dtype;
    }
    rg_scalar values[2];
    for (int i = 0; i < 2; i++) {
        tensors[i] = tensors[i] ? tensors[i] : get_values_unless_number(call, names[i], dtype);
        values[i] = tensors[i] ? rg_int(0) : py_get_scalar(call, names[i], dtype);
    }
    const rg_tensor *out = add_broadcast_output(call, dtype, mask, tensors[0], tensors[1]);
    PY_RUN(call, rg_where, out, mask, tensors[0], values[0], tensors[1], values[1]);
}

PY_TOPIC(compare)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(compare), PY_ENTRY(combine_masks), PY_ENTRY(invert_mask), PY_ENTRY(where), {0},
    };
    return PyModule_AddFunctions(package, functions);
}
