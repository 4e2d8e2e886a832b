/* Grouping by integer keys. */
#include "binding.h"

PY_FUNCTION(
    group_by_key, "keys, group_count, multiple_of=1, *, dtype=None, ctx=None",
    "(order, inverse, offsets) for integer `keys` of shape [n] or [n, k], such as each\n"
    "token's experts. `order` lists the first-dimension index of each key, stably by group;\n"
    "each of the `group_count` groups is padded with -1 to `multiple_of`, and so is the\n"
    "rest. `inverse` gives each key's index in `order`, and `offsets` the bounds of the\n"
    "padded groups. A negative key is dropped and gets -1. `dtype` is int64 (the default)\n"
    "or int32. The call never waits for the device.")
{
    py_mark_nondifferentiable(call);
    const rg_tensor *keys = py_get_input(call, "keys");
    const int64_t group_count = py_get_int(call, "group_count");
    const int64_t multiple_of = py_get_int(call, "multiple_of");
    const rg_dtype dtype = py_get_dtype(call, "dtype", RG_INT64);
    int64_t length = 0;
    PY_CHECK(call, rg_get_grouped_length, &length, rg_tensor_elements(keys), group_count,
             multiple_of);
    if (call->failed)
        return;
    const rg_tensor *order = py_add_output(call, PY_VECTOR_SPEC(dtype, length));
    const rg_tensor *inverse = py_add_output(call, py_make_spec_like(call, keys, dtype));
    const rg_tensor *offsets = py_add_output(call, PY_VECTOR_SPEC(dtype, group_count + 1));
    PY_RUN(call, rg_group_by_key, order, inverse, offsets, keys, group_count, multiple_of);
}

PY_TOPIC(grouping)
{
    static PyMethodDef functions[] = {PY_ENTRY(group_by_key), {0}};
    return PyModule_AddFunctions(package, functions);
}
