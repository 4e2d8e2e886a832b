/* Tensor's operators, which call compare, combine_masks and invert_mask. None of them returns
 * NotImplemented: Python would then evaluate == by identity, and calls accept its bool as a mask.
 */
#include "operators.h"

/* A type that defines comparisons does not inherit the identity hash. */
Py_hash_t py_hash_tensor(PyObject *self)
{
    return ((hashfunc)PyType_GetSlot(&PyBaseObject_Type, Py_tp_hash))(self);
}

PyObject *py_compare_tensor(PyObject *self, PyObject *other, int comparison)
{
    static const char *const symbols[] = {[Py_LT] = "<",  [Py_LE] = "<=", [Py_EQ] = "==",
                                          [Py_NE] = "!=", [Py_GT] = ">",  [Py_GE] = ">="};
    return PyObject_CallMethod(py_package, "compare", "OsO", self, symbols[comparison], other);
}

/* On integers these operators are bitwise in NumPy and PyTorch, but the mask calls are logical. */
static void check_bool_operand(py_call *call, const char *name)
{
    const rg_tensor *operand = py_get_mask(call, name);
    if (operand->dtype != RG_BOOL)
        py_fail(call, PyExc_TypeError,
                "an operand of ~, &, | or ^ is %s, but must be bool; compare it with 0 first",
                rg_dtype_name(operand->dtype));
}

static void combine_body(py_call *call)
{
    check_bool_operand(call, "a");
    check_bool_operand(call, "b");
    if (!call->failed)
        py_add_result(call, PyObject_CallMethod(py_package, "combine_masks", "OOO",
                                                py_get_object(call, "a"), py_get_object(call, "op"),
                                                py_get_object(call, "b")));
}

static PyObject *combine_operands(PyObject *a, const char *op, PyObject *b)
{
    static py_signature signature = {.name = "combine_masks", .parameters = "a, op, b"};
    PyObject *arguments[] = {a, PyUnicode_FromString(op), b};
    PyObject *result =
        arguments[1] ? py_invoke(&signature, combine_body, NULL, arguments, 3, NULL) : NULL;
    Py_XDECREF(arguments[1]);
    return result;
}

static void assign_body(py_call *call)
{
    const rg_tensor *out = py_get_target(call, "out"), *x = py_get_input(call, "x");
    PY_RUN(call, rg_copy, out, x);
    py_add_result(call, Py_NewRef(py_get_object(call, "out")));
}

/* Writes to `self`, so that `view &= mask` reaches the tensor that `view` is a slice of. */
static PyObject *combine_in_place(PyObject *self, const char *op, PyObject *other)
{
    static py_signature signature = {.name = "combine_masks", .parameters = "out, x"};
    PyObject *arguments[] = {self, combine_operands(self, op, other)};
    PyObject *result =
        arguments[1] ? py_invoke(&signature, assign_body, NULL, arguments, 2, NULL) : NULL;
    Py_XDECREF(arguments[1]);
    return result;
}

static void invert_body(py_call *call)
{
    check_bool_operand(call, "a");
    if (!call->failed)
        py_add_result(
            call, PyObject_CallMethod(py_package, "invert_mask", "(O)", py_get_object(call, "a")));
}

PyObject *py_invert_tensor(PyObject *self)
{
    static py_signature signature = {.name = "invert_mask", .parameters = "a"};
    return py_invoke(&signature, invert_body, NULL, &self, 1, NULL);
}

PyObject *py_and_tensors(PyObject *a, PyObject *b)
{
    return combine_operands(a, "and", b);
}

PyObject *py_or_tensors(PyObject *a, PyObject *b)
{
    return combine_operands(a, "or", b);
}

PyObject *py_xor_tensors(PyObject *a, PyObject *b)
{
    return combine_operands(a, "xor", b);
}

PyObject *py_and_in_place(PyObject *self, PyObject *other)
{
    return combine_in_place(self, "and", other);
}

PyObject *py_or_in_place(PyObject *self, PyObject *other)
{
    return combine_in_place(self, "or", other);
}

PyObject *py_xor_in_place(PyObject *self, PyObject *other)
{
    return combine_in_place(self, "xor", other);
}
