/* Between packed and padded batches, and their masks. */
#include "packed.h"

static int64_t round_width(py_call *call, int64_t max_length)
{
    const int64_t multiple_of = py_get_int(call, "multiple_of");
    int64_t width = 0;
    PY_CHECK(call, rg_pad_width, &width, max_length, multiple_of);
    return width;
}

static void pad_list(py_call *call,
                     rg_status (*operation)(rg_context *, const rg_tensor *, const rg_tensor *,
                                            int64_t, rg_scalar, rg_error *))
{
    const py_sequences sequences = py_get_sequences(call, "sequences");
    const rg_dtype dtype = py_get_value_dtype(call, sequences.prototype->dtype);
    const rg_scalar value = py_get_scalar(call, "value", dtype);
    const int64_t width = round_width(call, sequences.max_length);
    const rg_tensor *out =
        py_add_output(call, py_concat_specs(call, PY_MATRIX_SPEC(dtype, sequences.count, width),
                                            sequences.prototype, 1));
    PY_RUN(call, operation, out, sequences.items, sequences.count, value);
}

#define LIST_PARAMETERS                                                                            \
    "sequences, multiple_of=128, value=0, *, value_dtype=None, out=None, ctx=None"
#define LIST_DOC(side)                                                                             \
    "`sequences`, a list of arrays (length, *rest) or an Arrow list array, as one\n"               \
    "(batch, width, *rest), padded on the " side " with `value`.\n"                                \
    "The width is the longest length rounded up to `multiple_of`, or that of "                     \
    "`out`." PY_VALUE_DTYPE_DOC

PY_FUNCTION(pad_right, LIST_PARAMETERS, LIST_DOC("right"))
{
    pad_list(call, rg_pad_right);
}

PY_FUNCTION(pad_left, LIST_PARAMETERS, LIST_DOC("left"))
{
    pad_list(call, rg_pad_left);
}

PY_FUNCTION(
    pad,
    "values, offsets, side='right', multiple_of=1, value=0, width=None, overflow='error', "
    "*, value_dtype=None, out=None, ctx=None",
    "The packed batch `values`, `offsets` as (batch, width, *rest), padded with `value` on\n"
    "`side`. The width is `width` or that of `out`; otherwise it is the longest length rounded\n"
    "up to `multiple_of`, and the call waits. A longer sequence is an error, unless `overflow`\n"
    "is 'keep_start' or 'keep_end'." PY_VALUE_DTYPE_DOC)
{
    const rg_tensor *values = py_get_input(call, "values"),
                    *offsets = py_get_input(call, "offsets");
    rg_pad_options options = RG_PAD_DEFAULTS;
    options.side = py_get_choice(call, "side", py_sides);
    options.overflow = py_get_choice(call, "overflow", py_overflows);
    const rg_dtype dtype = py_get_value_dtype(call, values->dtype);
    options.value = py_get_scalar(call, "value", dtype);
    int64_t width = py_get_width(call), max_length = 0;
    if (width < 0)
        PY_RUN(call, rg_max_length, &max_length, offsets);
    const int64_t rounded = round_width(call, max_length);
    if (width < 0)
        width = rounded;
    const rg_tensor *leading = PY_MATRIX_SPEC(dtype, py_count_sequences(offsets), width);
    const rg_tensor *out = py_add_output(call, py_concat_specs(call, leading, values, 1));
    PY_RUN(call, rg_pad, out, values, offsets, &options);
}

/* The two results of unpadding. Offsets are written by the first pass alone. */
static py_dynamic_output begin_unpad(py_call *call, const rg_tensor *padded,
                                     const rg_tensor **offsets)
{
    const py_dynamic_output values = py_begin_capacity_output(
        call, py_concat_specs(call, PY_VECTOR_SPEC(padded->dtype, 0), padded, 2), 0);
    *offsets = py_add_new_output(call, PY_INDEX_SPEC(call, py_get_extent(padded, 0) + 1));
    return values;
}

PY_FUNCTION(
    unpad, "padded, mask, dtype=None, *, capacity=None, out=None, ctx=None",
    "(values, offsets) from the batch `padded` and a [batch, width] `mask` of bools or integers,\n"
    "wherever its holes are." PY_OFFSET_DTYPE_DOC PY_CAPACITY_DOC)
{
    const rg_tensor *padded = py_get_input(call, "padded"), *mask = py_get_mask(call, "mask"),
                    *offsets;
    for (py_dynamic_output s = begin_unpad(call, padded, &offsets); py_advance_output(call, &s);
         offsets = NULL)
        PY_RUN(call, rg_unpad, s.out, offsets, s.count, padded, mask);
}

PY_FUNCTION(unpad_lengths,
            "padded, lengths, side='right', dtype=None, *, capacity=None, out=None, ctx=None",
            "(values, offsets) from the batch `padded`, whose sequences have `lengths` and are\n"
            "padded on `side`." PY_OFFSET_DTYPE_DOC PY_CAPACITY_DOC)
{
    const rg_tensor *padded = py_get_input(call, "padded"),
                    *lengths = py_get_input(call, "lengths");
    const rg_side side = py_get_choice(call, "side", py_sides);
    const rg_tensor *offsets;
    for (py_dynamic_output s = begin_unpad(call, padded, &offsets); py_advance_output(call, &s);
         offsets = NULL)
        PY_RUN(call, rg_unpad_lengths, s.out, offsets, s.count, padded, lengths, side);
}

PY_FUNCTION(repad, "values, mask, value=0, *, spare_rows=False, out=None, ctx=None",
            "The inverse of unpad. `values` has a row for each true element of `mask`; with\n"
            "`spare_rows` it may have more. The other rows of the result hold `value`.")
{
    const rg_tensor *values = py_get_input(call, "values"), *mask = py_get_mask(call, "mask");
    const rg_scalar value = py_get_scalar(call, "value", values->dtype);
    const bool spare_rows = py_get_bool(call, "spare_rows");
    const rg_tensor *leading = py_make_spec_like(call, mask, values->dtype);
    const rg_tensor *out = py_add_output(call, py_concat_specs(call, leading, values, 1));
    PY_RUN(call, rg_repad, out, values, mask, value, spare_rows);
}

PY_FUNCTION(
    length_mask, "lengths, width, side='right', *, out=None, ctx=None",
    "A [batch, width] mask, true on as many columns of each row as `lengths` gives. `side`\n"
    "names where the padding is.")
{
    const rg_tensor *lengths = py_get_input(call, "lengths");
    const rg_side side = py_get_choice(call, "side", py_sides);
    const int64_t width = py_get_size(call, "width", 1, 0);
    const rg_tensor *out =
        py_add_output(call, PY_MATRIX_SPEC(RG_BOOL, py_get_extent(lengths, 0), width));
    PY_RUN(call, rg_length_mask, out, lengths, side);
}

PY_FUNCTION(
    attention_mask,
    "q_offsets, k_offsets=None, causal=None, window=None, dtype=None, *, out=None, ctx=None",
    "A [total_q, total_k] mask, true within a sequence. `k_offsets` default to `q_offsets`.\n"
    "`causal` is 'top_left', or 'bottom_right', where the last query sees the last key.\n"
    "`window=(left, right)` keeps that many keys on each side of the diagonal; -1 is\n"
    "unbounded. `out` may be larger in either dimension, and is false there. A float `dtype`\n"
    "or `out` gives an additive mask: 0 for true, and the type's lowest finite value for false.")
{
    const rg_tensor *q_offsets = py_get_input(call, "q_offsets");
    const rg_tensor *k_offsets = py_get_optional_input(call, "k_offsets");
    const rg_attention_options options = py_get_attention_options(call, false);
    const rg_dtype dtype = py_get_dtype(call, "dtype", RG_BOOL);
    int64_t totals[2] = {0, 0};
    if (!py_has_argument(call, "out"))
        py_count_queries_and_keys(call, totals, q_offsets, k_offsets);
    const rg_tensor *out = py_add_output(call, PY_MATRIX_SPEC(dtype, totals[0], totals[1]));
    PY_RUN(call, rg_attention_mask, out, q_offsets, k_offsets, &options);
}

PY_TOPIC(padding)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(pad_right),   PY_ENTRY(pad_left),       PY_ENTRY(pad),
        PY_ENTRY(unpad),       PY_ENTRY(unpad_lengths),  PY_ENTRY(repad),
        PY_ENTRY(length_mask), PY_ENTRY(attention_mask), {0},
    };
    return PyModule_AddFunctions(package, functions);
}
