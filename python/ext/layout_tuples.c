/* The IntTuple functions of ragged.layout. */
#include "layout.h"

static void return_bool(py_call *call, bool value)
{
    if (!call->failed)
        py_add_result(call, PyBool_FromLong(value));
}

PY_FUNCTION(is_int, "x", "Whether `x` is an integer other than a bool.")
{
    PyObject *x = py_get_object(call, "x"), *integer = PyBool_Check(x) ? NULL : PyNumber_Index(x);
    PyErr_Clear();
    return_bool(call, integer != NULL);
    Py_XDECREF(integer);
}

PY_FUNCTION(is_tuple, "x", "Whether `x` is a tuple.")
{
    return_bool(call, PyTuple_Check(py_get_object(call, "x")));
}

PY_FUNCTION(has_none, "a", "Whether any leaf of `a` is None.")
{
    rg_tuple a;
    return_bool(call, rg_layout_has_none(py_tuple_read(call, "a", &a)));
}

PY_FUNCTION(match_structure, "a, b", "Whether `a` and `b` hold integers in the same nesting.")
{
    rg_tuple a, b;
    py_tuple_read(call, "a", &a);
    return_bool(call, rg_layout_match_structure(&a, py_tuple_read(call, "b", &b)));
}

PY_FUNCTION(signum, "a", "The sign of the integer `a`: -1, 0 or 1.")
{
    const int64_t sign = rg_layout_signum(py_get_int(call, "a"));
    py_return_int(call, &sign);
}

static void call_unary(py_call *call, const char *name,
                       rg_status (*function)(rg_tuple *, const rg_tuple *, rg_error *))
{
    rg_tuple t;
    py_tuple_read(call, name, &t);
    PY_CHECK(call, function, &t, &t);
    py_return_tuple(call, &t);
}

PY_FUNCTION(as_tuple, "x", "(x,) if `x` is an integer; otherwise x.")
{
    call_unary(call, "x", rg_layout_as_tuple);
}

PY_FUNCTION(flatten, "t", "The tuple of the leaves of `t`.")
{
    call_unary(call, "t", rg_layout_flatten);
}

static void call_reduction(py_call *call,
                           rg_status (*function)(int64_t *, const rg_tuple *, rg_error *))
{
    rg_tuple a;
    int64_t value;
    py_tuple_read(call, "a", &a);
    PY_CHECK(call, function, &value, &a);
    py_return_int(call, &value);
}

PY_FUNCTION(product, "a", "The product of the leaves of `a`.")
{
    call_reduction(call, rg_layout_product);
}

PY_FUNCTION(tuple_max, "a", "The largest leaf of `a`.")
{
    call_reduction(call, rg_layout_tuple_max);
}

PY_FUNCTION(inner_product, "a, b", "The sum of the products of the matching leaves of `a` and `b`.")
{
    rg_tuple a, b;
    int64_t value;
    py_tuple_read(call, "a", &a);
    py_tuple_read(call, "b", &b);
    PY_CHECK(call, rg_layout_inner_product, &value, &a, &b);
    py_return_int(call, &value);
}

static void call_binary(py_call *call, const char *first, const char *second,
                        rg_status (*function)(rg_tuple *, const rg_tuple *, const rg_tuple *,
                                              rg_error *))
{
    rg_tuple a, b;
    py_tuple_read(call, first, &a);
    py_tuple_read(call, second, &b);
    PY_CHECK(call, function, &a, &a, &b);
    py_return_tuple(call, &a);
}

PY_FUNCTION(elem_scale, "a, b", "Each leaf of `a` times the product of the matching part of `b`.")
{
    call_binary(call, "a", "b", rg_layout_elem_scale);
}

PY_FUNCTION(shape_div, "a, b", "Divides `b` out of `a` from the left, rounding up.")
{
    call_binary(call, "a", "b", rg_layout_shape_div);
}

PY_FUNCTION(suffix_product, "a, init=1",
            "The compact strides of shape `a` with the last mode fastest, starting from `init`.")
{
    call_binary(call, "a", "init", rg_layout_suffix_product);
}

PY_FUNCTION(prefix_product, "a, init=1",
            "The compact strides of shape `a` with the first mode fastest, starting from `init`.")
{
    call_binary(call, "a", "init", rg_layout_prefix_product);
}

PY_FUNCTION(slice_, "crd, trg", "The tuple of those parts of `trg` where `crd` holds None.")
{
    call_binary(call, "crd", "trg", rg_layout_slice);
}

/* What the three conversions take: a value, a shape, an optional third tuple and an order. */
typedef struct conversion {
    rg_tuple value, shape, storage;
    const rg_tuple *third;
    rg_order order;
} conversion;

static void read_conversion(py_call *call, conversion *c)
{
    const char *const *names = call->signature->names;
    py_tuple_read(call, names[0], &c->value);
    py_tuple_read(call, names[1], &c->shape);
    c->third = py_tuple_optional(call, names[2], &c->storage);
    c->order = py_order(call);
}

PY_FUNCTION(idx2crd, "idx, shape, stride=None, order='lex'",
            "The coordinate whose leaves are (`idx` // `stride`) % `shape`, so an index out of "
            "range wraps; 0 under a zero stride. The default stride is compact. `order` is 'lex' "
            "(last mode fastest) or 'colex' (first mode fastest).")
{
    conversion c;
    read_conversion(call, &c);
    PY_CHECK(call, rg_layout_idx2crd, &c.value, &c.value, &c.shape, c.third, c.order);
    py_return_tuple(call, &c.value);
}

PY_FUNCTION(crd2idx, "crd, shape, stride=None, order='lex'",
            "The offset of coordinate `crd` in `shape` under `stride`, which is compact by "
            "default. None counts as 0, and no range is checked. `order` is 'lex' (last mode "
            "fastest) or 'colex' (first mode fastest).")
{
    conversion c;
    int64_t offset;
    read_conversion(call, &c);
    PY_CHECK(call, rg_layout_crd2idx, &offset, &c.value, &c.shape, c.third, c.order);
    py_return_int(call, &offset);
}

PY_FUNCTION(crd2crd, "crd, dst_shape, src_shape=None, order='lex'",
            "`crd` in the nesting of `dst_shape`. Merging modes needs `src_shape`. `order` is "
            "'lex' (last mode fastest) or 'colex' (first mode fastest).")
{
    conversion c;
    read_conversion(call, &c);
    PY_CHECK(call, rg_layout_crd2crd, &c.value, &c.value, &c.shape, c.third, c.order);
    py_return_tuple(call, &c.value);
}

PY_FUNCTION(parse, "text, order='lex'",
            "The IntTuple in a `text` such as '(2,(3,_))', or the Layout in 'shape:stride'. A "
            "layout is colex if its text ends in ' colex'; otherwise `order` decides.")
{
    const char *text = py_get_string(call, "text");
    const rg_order order = py_order(call);
    rg_layout parsed;
    if (strchr(text, ':')) {
        PY_CHECK(call, rg_layout_from_text, &parsed, text, order);
        py_return_layout(call, &parsed);
    } else {
        PY_CHECK(call, rg_layout_parse, &parsed.shape, text);
        py_return_tuple(call, &parsed.shape);
    }
}

PY_FUNCTION(format, "t", "The text of `t`, an IntTuple or a Layout, as parse reads it.")
{
    PyObject *object = py_get_object(call, "t");
    if (Py_IS_TYPE(object, py_layout_type)) {
        py_add_result(call, PyObject_Str(object));
        return;
    }
    char text[RG_LAYOUT_TEXT];
    rg_tuple t;
    py_tuple_read(call, "t", &t);
    PY_CHECK(call, rg_layout_format, text, sizeof text, &t);
    if (!call->failed)
        py_add_result(call, PyUnicode_FromString(text));
}

PyMethodDef py_tuple_functions[] = {
    PY_ENTRY(is_int),          PY_ENTRY(is_tuple),       PY_ENTRY(has_none),
    PY_ENTRY(match_structure), PY_ENTRY(signum),         PY_ENTRY(as_tuple),
    PY_ENTRY(flatten),         PY_ENTRY(product),        PY_ENTRY(tuple_max),
    PY_ENTRY(inner_product),   PY_ENTRY(elem_scale),     PY_ENTRY(shape_div),
    PY_ENTRY(suffix_product),  PY_ENTRY(prefix_product), PY_ENTRY(slice_),
    PY_ENTRY(idx2crd),         PY_ENTRY(crd2idx),        PY_ENTRY(crd2crd),
    PY_ENTRY(parse),           PY_ENTRY(format),         {0},
};
