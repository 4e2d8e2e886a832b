/* Offsets, ids and operations on the sequences of a packed batch. */
#include "packed.h"

PY_FUNCTION(offsets_from_lengths, "lengths, dtype=None, *, out=None, ctx=None",
            "The [batch + 1] prefix sum of `lengths`, from 0. As int32 it is FlashAttention's\n"
            "cu_seqlens." PY_INDEX_DTYPE_DOC)
{
    const rg_tensor *lengths = py_get_input(call, "lengths");
    const rg_tensor *out = py_add_output(call, PY_INDEX_SPEC(call, py_get_extent(lengths, 0) + 1));
    PY_RUN(call, rg_offsets_from_lengths, out, lengths);
}

PY_FUNCTION(lengths_from_offsets, "offsets, dtype=None, *, out=None, ctx=None",
            "The length of each sequence of `offsets`." PY_INDEX_DTYPE_DOC)
{
    const rg_tensor *offsets = py_get_input(call, "offsets");
    const rg_tensor *out = py_add_output(call, PY_INDEX_SPEC(call, py_count_sequences(offsets)));
    PY_RUN(call, rg_lengths_from_offsets, out, offsets);
}

PY_FUNCTION(
    max_length, "offsets, *, ctx=None",
    "The length of the longest sequence of `offsets`, as an int; 0 when there is none. Waits.")
{
    const rg_tensor *offsets = py_get_input(call, "offsets");
    int64_t length = 0;
    PY_RUN(call, rg_max_length, &length, offsets);
    if (!call->failed)
        py_add_result(call, PyLong_FromLongLong(length));
}

#define SIZED_PARAMETERS "dtype=None, *, out=None, count=None, ctx=None"

static void run_conversion(py_call *call, const char *name, int extra,
                           rg_status (*operation)(rg_context *, const rg_tensor *,
                                                  const rg_tensor *, const rg_tensor *, rg_error *))
{
    const rg_tensor *input = py_get_input(call, name), *spec = PY_INDEX_SPEC(call, 0);
    for (py_dynamic_output s = py_begin_dynamic_output(call, spec, extra);
         py_advance_output(call, &s);)
        PY_RUN(call, operation, s.out, s.count, input);
}

/* NULL for a start of 0, which then needs no upload. */
static const rg_tensor *get_start(py_call *call, int64_t *storage)
{
    const rg_tensor *start = py_get_per_sequence_integers(call, "start", storage);
    return start && start->data == storage && *storage == 0 ? NULL : start;
}

PY_FUNCTION(
    position_ids, "offsets, dtype=None, *, start=0, out=None, count=None, ctx=None",
    "For each element of the sequences of `offsets`, its position in its sequence, counted\n"
    "from `start`, which is an integer or [batch]." PY_INDEX_DTYPE_DOC PY_COUNT_DOC)
{
    int64_t number;
    const rg_tensor *offsets = py_get_input(call, "offsets"), *start = get_start(call, &number);
    const rg_tensor *spec = PY_INDEX_SPEC(call, 0);
    for (py_dynamic_output s = py_begin_dynamic_output(call, spec, 0);
         py_advance_output(call, &s);) {
        if (start)
            PY_RUN(call, rg_position_ids_from, s.out, s.count, offsets, start);
        else
            PY_RUN(call, rg_position_ids, s.out, s.count, offsets);
    }
}

PY_FUNCTION(
    map_slots, "offsets, start, block_table, page_size, dtype=None, *, out=None, ctx=None",
    "The slot of each token of the sequences of `offsets` in a paged cache. A token of\n"
    "sequence r at position p, counted from `start` (an integer or [batch]), gets\n"
    "block_table[r, p // page_size] * page_size + p % page_size. A negative page gives -1, as\n"
    "does each spare entry of `out`. Without `out` the call waits once." PY_INDEX_DTYPE_DOC)
{
    int64_t number, total = 0;
    const rg_tensor *offsets = py_get_input(call, "offsets"), *start = get_start(call, &number);
    const rg_tensor *block_table = py_get_input(call, "block_table");
    const int64_t page_size = py_get_int(call, "page_size");
    if (!py_has_argument(call, "out"))
        PY_RUN(call, rg_total_length, &total, offsets);
    const rg_tensor *out = py_add_output(call, PY_INDEX_SPEC(call, total));
    PY_RUN(call, rg_map_slots, out, offsets, start, block_table, page_size);
}

PY_FUNCTION(
    segment_ids, "offsets, " SIZED_PARAMETERS,
    "For each element of the sequences of `offsets`, the index of its sequence." PY_INDEX_DTYPE_DOC
        PY_COUNT_DOC)
{
    run_conversion(call, "offsets", 0, rg_segment_ids);
}

PY_FUNCTION(
    offsets_from_position_ids, "ids, " SIZED_PARAMETERS,
    "Offsets of sequences that start at element 0 and wherever one of `ids` is not the one\n"
    "before plus 1. The size is the number of sequences." PY_INDEX_DTYPE_DOC PY_COUNT_DOC)
{
    run_conversion(call, "ids", 1, rg_offsets_from_position_ids);
}

PY_FUNCTION(offsets_from_segment_ids, "ids, count, dtype=None, *, out=None, ctx=None",
            "Offsets of `count` sequences from sorted `ids`; a missing id is an empty "
            "sequence." PY_INDEX_DTYPE_DOC)
{
    const rg_tensor *ids = py_get_input(call, "ids");
    const rg_tensor *out =
        py_add_output(call, PY_INDEX_SPEC(call, py_get_size(call, "count", 0, 1) + 1));
    PY_RUN(call, rg_offsets_from_segment_ids, out, ids);
}

PY_FUNCTION(
    take_sequences,
    "values, offsets, which, dtype=None, *, value_dtype=None, capacity=None, ctx=None",
    "(values, offsets) of the sequences that `which` names, in that order. Negative indices\n"
    "count from the end. Only their offsets are read." PY_OFFSET_DTYPE_DOC PY_VALUE_DTYPE_DOC
        PY_CAPACITY_DOC)
{
    const py_gather_source values = py_get_sequence_source(call);
    const rg_tensor *offsets = py_get_input(call, "offsets"), *which = py_get_input(call, "which"),
                    *out_offsets;
    for (py_dynamic_output s =
             py_begin_packed_output(call, values.spec, py_get_extent(which, 0), &out_offsets);
         py_advance_output(call, &s); out_offsets = NULL) {
        const rg_tensor *out = py_match_gather_source(call, values, s.out);
        PY_RUN(call, rg_take_sequences, out, out_offsets, s.count, values.data, offsets, which);
    }
}

PY_FUNCTION(repeat, "values, counts, *, out=None, count=None, ctx=None",
            "Row i of `values`, counts[i] times." PY_COUNT_DOC)
{
    const rg_tensor *values = py_get_input(call, "values"), *counts = py_get_input(call, "counts");
    const rg_tensor *spec = py_concat_specs(call, PY_VECTOR_SPEC(values->dtype, 0), values, 1);
    for (py_dynamic_output s = py_begin_dynamic_output(call, spec, 0); py_advance_output(call, &s);)
        PY_RUN(call, rg_repeat, s.out, s.count, values, counts);
}

/* As in NumPy, bools and integers are summed in 64 bits. */
static rg_dtype get_reduction_dtype(rg_reduction op, rg_dtype dtype)
{
    if (op != RG_REDUCE_SUM || dtype >= RG_FLOAT16)
        return dtype;
    return dtype >= RG_UINT8 ? RG_UINT64 : RG_INT64;
}

PY_FUNCTION(
    segment_reduce, "values, offsets, op, empty=0, *, out=None, ctx=None",
    "Reduces each sequence of the packed batch `values`, `offsets`, and gives `empty` for an\n"
    "empty one. `op` is 'sum', 'mean' (floats only), 'min', 'max', 'first' or 'last'. NaN\n"
    "propagates. Float sums work in at least float32 and in one fixed order, so every device\n"
    "gives the same bits. Sums of bools and integers are exact, and are int64, uint64 for\n"
    "unsigned values, or the integer type of `out`; one that does not fit is an error.")
{
    const rg_tensor *values = py_get_input(call, "values"),
                    *offsets = py_get_input(call, "offsets");
    const rg_reduction op = py_get_choice(call, "op", py_reductions);
    const rg_tensor *leading =
        PY_VECTOR_SPEC(get_reduction_dtype(op, values->dtype), py_count_sequences(offsets));
    const rg_tensor *out = py_add_output(call, py_concat_specs(call, leading, values, 1));
    const rg_scalar empty = py_get_scalar(call, "empty", out->dtype);
    PY_RUN(call, rg_segment_reduce, out, values, offsets, op, empty);
}

PY_TOPIC(packed)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(offsets_from_lengths),
        PY_ENTRY(lengths_from_offsets),
        PY_ENTRY(max_length),
        PY_ENTRY(position_ids),
        PY_ENTRY(segment_ids),
        PY_ENTRY(map_slots),
        PY_ENTRY(offsets_from_position_ids),
        PY_ENTRY(offsets_from_segment_ids),
        PY_ENTRY(take_sequences),
        PY_ENTRY(repeat),
        PY_ENTRY(segment_reduce),
        {0},
    };
    return PyModule_AddFunctions(package, functions);
}
