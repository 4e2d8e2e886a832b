/* Copies, casts, fills and coordinate conversions. */
#include "layout.h"

PY_FUNCTION(copy, "x, *, out=None, ctx=None",
            "The strided view `x` made contiguous, or written to `out`, to which it broadcasts.\n"
            "Either may be on the device.")
{
    const rg_tensor *x = py_get_input(call, "x");
    const rg_tensor *out = py_add_output(call, x);
    PY_RUN(call, rg_copy, out, x);
}

PY_FUNCTION(cast, "x, dtype, *, out=None, ctx=None",
            "`x` converted to `dtype`. Floats round to nearest even, and toward zero into an\n"
            "integer type. A value that does not fit an integer type is a ValueError.")
{
    const rg_tensor *x = py_get_input(call, "x");
    if (!py_has_argument(call, "dtype"))
        py_fail_type(call, "dtype", "a type", Py_None);
    const rg_tensor *out =
        py_add_output(call, py_make_spec_like(call, x, py_get_dtype(call, "dtype", x->dtype)));
    PY_RUN(call, rg_cast, out, x);
}

PY_FUNCTION(masked_fill, "x, mask, value, *, ctx=None",
            "Sets `x` to `value` where `mask`, which broadcasts as in NumPy, is true. In place.")
{
    const rg_tensor *x = py_get_target(call, "x"), *mask = py_get_mask(call, "mask");
    const rg_scalar value = py_get_scalar(call, "value", x->dtype);
    PY_RUN(call, rg_masked_fill, x, mask, value);
}

PY_FUNCTION(
    idx2crd, "indices, shape, stride=None, order='lex', *, dtype=None, out=None, ctx=None",
    "The coordinates of `indices`, as (*indices.shape, leaves of `shape`): at each leaf,\n"
    "(index // stride) % extent. Without `stride`, strides are compact in `order`, 'lex' or\n"
    "'colex'. `dtype` is int64 or int32.")
{
    rg_tuple shape, stride_storage;
    py_mark_nondifferentiable(call);
    const rg_tensor *indices = py_get_input(call, "indices");
    py_tuple_read(call, "shape", &shape);
    const rg_tuple *stride = py_tuple_optional(call, "stride", &stride_storage);
    const rg_order order = py_order(call);
    const rg_tensor *leading =
        py_make_spec_like(call, indices, py_get_dtype(call, "dtype", RG_INT64));
    const rg_tensor *out = py_add_output(
        call, py_concat_specs(call, leading, PY_VECTOR_SPEC(RG_INT64, shape.leaves), 0));
    PY_RUN(call, rg_idx2crd, out, indices, &shape, stride, order);
}

PY_FUNCTION(
    crd2idx, "coords, shape, stride=None, order='lex', *, dtype=None, out=None, ctx=None",
    "The inner product of `stride` with each row of `coords`, which is (..., leaves of\n"
    "`shape`). Without `stride`, strides are compact in `order`, 'lex' or 'colex'. `dtype` is\n"
    "int64 or int32, and a result that does not fit it is a ValueError.")
{
    rg_tuple shape, stride_storage;
    const rg_tensor *coords = py_get_input(call, "coords");
    py_tuple_read(call, "shape", &shape);
    const rg_tuple *stride = py_tuple_optional(call, "stride", &stride_storage);
    const rg_order order = py_order(call);
    rg_tensor spec = *coords;
    spec.dtype = py_get_dtype(call, "dtype", RG_INT64);
    spec.rank -= spec.rank > 0;
    const rg_tensor *out = py_add_output(call, &spec);
    PY_RUN(call, rg_crd2idx, out, coords, &shape, stride, order);
}

PY_FUNCTION(
    layout_copy, "src, src_layout, dst, dst_layout, *, ctx=None",
    "`dst`[`dst_layout`(i)] = `src`[`src_layout`(i)], in place, on 1-D tensors of one type.\n"
    "A destination layout that maps two indices to one offset is a ValueError.")
{
    const rg_tensor *src = py_get_input(call, "src");
    const rg_layout *src_layout = py_layout_read(call, "src_layout");
    const rg_tensor *dst = py_get_target(call, "dst");
    const rg_layout *dst_layout = py_layout_read(call, "dst_layout");
    PY_RUN(call, rg_layout_copy, dst, dst_layout, src, src_layout);
}

PY_TOPIC(elementwise)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(copy),
        PY_ENTRY(cast),
        PY_ENTRY(masked_fill),
        PY_ENTRY(idx2crd),
        PY_ENTRY(crd2idx),
        PY_ENTRY(layout_copy),
        {0},
    };
    return PyModule_AddFunctions(package, functions);
}
