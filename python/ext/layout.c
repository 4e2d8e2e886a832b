/* The layout algebra of ragged.layout. */
#include "layout.h"

PY_FUNCTION(
    coalesce, "layout, profile=None",
    "The function of `layout` with the fewest modes; mode by mode where `profile` is a tuple.")
{
    rg_layout out;
    rg_tuple storage;
    const rg_layout *a = py_layout_read(call, "layout");
    const rg_tuple *profile = py_tuple_optional(call, "profile", &storage);
    PY_CHECK(call, rg_layout_coalesce, &out, a, profile);
    py_return_layout(call, &out);
}

PY_FUNCTION(complement, "layout, size=1",
            "The increasing Layout whose offsets, added to those of `layout`, give each of "
            "range(n) once, for the least n >= `size` that allows it.")
{
    rg_layout out;
    const rg_layout *a = py_layout_read(call, "layout");
    const int64_t size = py_get_int(call, "size");
    PY_CHECK(call, rg_layout_complement, &out, a, size);
    py_return_layout(call, &out);
}

static void call_inverse(py_call *call,
                         rg_status (*function)(rg_layout *, const rg_layout *, rg_error *))
{
    rg_layout out;
    const rg_layout *a = py_layout_read(call, "layout");
    PY_CHECK(call, function, &out, a);
    py_return_layout(call, &out);
}

PY_FUNCTION(right_inverse, "layout", "R with `layout`(R(i)) == i for every i below R.size().")
{
    call_inverse(call, rg_layout_right_inverse);
}

PY_FUNCTION(left_inverse, "layout", "L with L(`layout`(i)) == i for every i below layout.size().")
{
    call_inverse(call, rg_layout_left_inverse);
}

static void call_with_tiler(py_call *call,
                            rg_status (*function)(rg_layout *, const rg_layout *, const rg_layout *,
                                                  const rg_tuple *, rg_error *))
{
    rg_layout b;
    rg_tuple profile;
    const rg_layout *a = py_layout_read(call, "a");
    py_tiler_read(call, "b", a->order, &b, &profile);
    PY_CHECK(call, function, &b, a, &b, &profile);
    py_return_layout(call, &b);
}

#define TILER_DOC                                                                                  \
    "\n\n`a` is a Layout. `b` is a Layout, an integer n for n:1, None to keep `a`, or a tuple "    \
    "of these for the leading modes of `a`."

PY_FUNCTION(composition, "a, b", "R with R(i) == a(b(i)) for every i below b.size()." TILER_DOC)
{
    call_with_tiler(call, rg_layout_composition);
}

PY_FUNCTION(logical_divide, "a, b", "(tile, rest): a composed with b and its complement." TILER_DOC)
{
    call_with_tiler(call, rg_layout_logical_divide);
}

PY_FUNCTION(zipped_divide, "a, b",
            "logical_divide with every tile in mode 0 and every rest in mode 1." TILER_DOC)
{
    call_with_tiler(call, rg_layout_zipped_divide);
}

PY_FUNCTION(logical_product, "a, b", "(a, repeats): a copy of a for each element of b." TILER_DOC)
{
    call_with_tiler(call, rg_layout_logical_product);
}

PY_FUNCTION(
    slice_and_offset, "crd, layout",
    "(Layout of the modes of `layout` where `crd` holds None, offset that its integers give).")
{
    rg_layout out;
    rg_tuple coord;
    int64_t offset;
    py_tuple_read(call, "crd", &coord);
    const rg_layout *a = py_layout_read(call, "layout");
    PY_CHECK(call, rg_layout_slice_and_offset, &out, &offset, &coord, a);
    py_return_layout(call, &out);
    py_return_int(call, &offset);
}

PY_TOPIC(layout)
{
    static PyMethodDef algebra[] = {
        PY_ENTRY(coalesce),         PY_ENTRY(complement),
        PY_ENTRY(right_inverse),    PY_ENTRY(left_inverse),
        PY_ENTRY(composition),      PY_ENTRY(logical_divide),
        PY_ENTRY(zipped_divide),    PY_ENTRY(logical_product),
        PY_ENTRY(slice_and_offset), {0},
    };
    PyObject *module = py_add_module(package, "layout", "IntTuples and CuTe's layout algebra.");
    if (!module || py_layout_type_init(module) < 0 ||
        PyModule_AddFunctions(module, py_tuple_functions) < 0 ||
        PyModule_AddFunctions(module, algebra) < 0 ||
        PyModule_AddIntConstant(module, "MAX_LEAVES", RG_TUPLE_MAX_LEAVES) < 0 ||
        PyModule_AddIntConstant(module, "MAX_DEPTH", RG_TUPLE_MAX_DEPTH) < 0)
        return -1;
    return 0;
}
