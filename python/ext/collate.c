/* Building training batches and their attention masks. */
#include "packed.h"

PY_FUNCTION(concat_sequences, "sequences, dtype=None, *, value_dtype=None, out=None, ctx=None",
            "(values, offsets) of `sequences`: a list of arrays (length, *rest), or an Arrow list\n"
            "array." PY_OFFSET_DTYPE_DOC PY_VALUE_DTYPE_DOC)
{
    const py_sequences sequences = py_get_sequences(call, "sequences");
    int64_t total = 0;
    for (int64_t i = 0; i < sequences.count; i++)
        if (__builtin_add_overflow(total, py_get_extent(&sequences.items[i], 0), &total))
            py_fail(call, PyExc_ValueError, "the total length of sequences does not fit int64");
    const rg_dtype dtype = py_get_value_dtype(call, sequences.prototype->dtype);
    const rg_tensor *out = py_add_output(
        call, py_concat_specs(call, PY_VECTOR_SPEC(dtype, total), sequences.prototype, 1));
    const rg_tensor *offsets = py_add_new_output(call, PY_INDEX_SPEC(call, sequences.count + 1));
    PY_RUN(call, rg_concat_sequences, out, offsets, sequences.items, sequences.count);
}

PY_FUNCTION(
    slice_sequences,
    "values, offsets, start=None, stop=None, dtype=None, *, value_dtype=None, capacity=None, "
    "ctx=None",
    "(values, offsets) of sequence[start:stop] for each sequence of the packed batch\n"
    "`values`, `offsets`, by Python's rules. `start` and `stop` are each None, an integer or\n"
    "[batch]." PY_OFFSET_DTYPE_DOC PY_VALUE_DTYPE_DOC PY_CAPACITY_DOC)
{
    int64_t bounds[2];
    const py_gather_source values = py_get_sequence_source(call);
    const rg_tensor *offsets = py_get_input(call, "offsets"), *out_offsets;
    const rg_tensor *start = py_get_per_sequence_integers(call, "start", &bounds[0]);
    const rg_tensor *stop = py_get_per_sequence_integers(call, "stop", &bounds[1]);
    for (py_dynamic_output s =
             py_begin_packed_output(call, values.spec, py_count_sequences(offsets), &out_offsets);
         py_advance_output(call, &s); out_offsets = NULL) {
        const rg_tensor *out = py_match_gather_source(call, values, s.out);
        PY_RUN(call, rg_slice_sequences, out, out_offsets, s.count, values.data, offsets, start,
               stop);
    }
}

/* The storage behind an rg_sequence_part. */
typedef struct {
    rg_tensor values, offsets;
    bool is_packed;
    bool is_literal; /* a Python number or list, which has no type of its own */
} part_storage;

static void read_part(py_call *call, PyObject *object, part_storage *part)
{
    part->is_packed = PyTuple_Check(object) && PyTuple_Size(object) == 2 &&
                      !py_is_number(PyTuple_GetItem(object, 0));
    PyObject *values = part->is_packed ? PyTuple_GetItem(object, 0) : object;
    part->is_literal = py_is_number(values) || PyList_Check(values) || PyTuple_Check(values);
    if (py_is_number(values))
        values = py_keep_alive(call, Py_BuildValue("[O]", values));
    py_read_tensor(call, "an item of parts", values ? values : Py_None, &part->values);
    if (part->is_packed)
        py_read_tensor(call, "the offsets of a part", PyTuple_GetItem(object, 1), &part->offsets);
}

/* A tensor of `dtype` with the shape of `like`, in the same memory, that lasts for the call. */
static rg_tensor allocate_converted(py_call *call, const rg_tensor *like, rg_dtype dtype)
{
    rg_tensor converted = rg_tensor_host(NULL, dtype, like->rank, like->shape);
    if (!rg_tensor_on_device(like)) {
        converted.data =
            py_allocate_scratch(call, rg_tensor_elements(like), (size_t)rg_dtype_size(dtype));
        return converted;
    }
    const py_tensor *tensor =
        (py_tensor *)py_keep_alive(call, py_allocate_tensor(call, &converted));
    return tensor ? tensor->view : converted;
}

/* Converts a literal, or integers that every sequence gets, if `dtype` holds the values. */
static bool adopt_dtype(py_call *call, part_storage *part, rg_dtype dtype)
{
    const bool is_float = part->values.dtype >= RG_FLOAT16, is_float_target = dtype >= RG_FLOAT16;
    const bool may_convert = part->is_literal ? is_float_target || !is_float
                                              : !part->is_packed && !is_float && !is_float_target;
    if (!may_convert || dtype == RG_BOOL || rg_tensor_on_device(&part->values))
        return false;
    const rg_tensor converted = allocate_converted(call, &part->values, dtype);
    rg_context *host = py_get_host_context(call);
    if (call->failed || rg_cast(host, &converted, &part->values, NULL) != RG_OK)
        return false;
    part->values = converted;
    return true;
}

/* The parts take the type of `reference`. If one cannot, they all take `value_dtype`. */
static void unify_dtypes(py_call *call, part_storage *parts, Py_ssize_t count, rg_dtype reference)
{
    bool is_uniform = true;
    for (Py_ssize_t i = 0; i < count; i++)
        if (parts[i].values.dtype != reference && !adopt_dtype(call, &parts[i], reference))
            is_uniform = false;
    if (is_uniform)
        return;
    if (!py_has_argument(call, "value_dtype"))
        py_fail(call, PyExc_TypeError,
                "an item of parts has another type than %s, or values that it cannot hold; "
                "value_dtype= converts every part",
                rg_dtype_name(reference));
    const rg_dtype dtype = py_get_dtype(call, "value_dtype", reference);
    for (Py_ssize_t i = 0; i < count && !call->failed; i++) {
        if (parts[i].values.dtype == dtype)
            continue;
        const rg_tensor converted = allocate_converted(call, &parts[i].values, dtype);
        PY_RUN(call, rg_cast, &converted, &parts[i].values);
        parts[i].values = converted;
    }
}

PY_FUNCTION(
    join_sequences, "parts, dtype=None, *, value_dtype=None, capacity=None, ctx=None",
    "(values, offsets) in which sequence i is the concatenation of each part's sequence i.\n"
    "An item of `parts` is a tuple (values, offsets), or one array, list or number that every\n"
    "sequence gets, such as a BOS token." PY_OFFSET_DTYPE_DOC PY_VALUE_DTYPE_DOC PY_CAPACITY_DOC)
{
    PyObject *argument = py_get_object(call, "parts");
    if (!PyList_Check(argument) && !PyTuple_Check(argument))
        py_fail_type(call, "parts", "a list", argument);
    PyObject *tuple = call->failed ? NULL : py_keep_alive(call, PySequence_Tuple(argument));
    const Py_ssize_t count = tuple ? PyTuple_Size(tuple) : 0;
    part_storage *storage = py_allocate_scratch(call, count, sizeof *storage);
    rg_sequence_part *parts = py_allocate_scratch(call, count, sizeof *parts);
    const part_storage *reference = NULL; /* the first packed part, preferably an array */
    for (Py_ssize_t i = 0; i < count && !call->failed; i++) {
        part_storage *part = &storage[i];
        read_part(call, PyTuple_GetItem(tuple, i), part);
        parts[i] = (rg_sequence_part){&part->values, part->is_packed ? &part->offsets : NULL};
        if (part->is_packed && (!reference || (reference->is_literal && !part->is_literal)))
            reference = part;
    }
    if (!reference)
        py_fail(call, PyExc_ValueError, "parts must include a tuple (values, offsets)");
    if (!reference || call->failed)
        return;
    unify_dtypes(call, storage, count, reference->values.dtype);
    const rg_tensor *offsets;
    for (py_dynamic_output s = py_begin_packed_output(
             call, &reference->values, py_count_sequences(&reference->offsets), &offsets);
         py_advance_output(call, &s); offsets = NULL)
        PY_RUN(call, rg_join_sequences, s.out, offsets, s.count, parts, count);
}

PY_FUNCTION(
    segment_mask, "segment_ids, causal=True, window=None, dtype=None, *, out=None, ctx=None",
    "The [rows, 1, width, width] attention mask of [rows, width] `segment_ids`, as Hugging\n"
    "Face models take it. A negative id is padding, which attends to itself alone. With\n"
    "`causal`, no query sees a later key. `window=(left, right)` keeps that many keys on each\n"
    "side; -1 is unbounded. A float `dtype` or `out` gives an additive mask: 0 where attention\n"
    "is allowed, else the type's lowest finite value.")
{
    const rg_tensor *ids = py_get_input(call, "segment_ids");
    const rg_attention_options options = py_get_attention_options(call, true);
    const int64_t width = py_get_extent(ids, 1);
    const rg_tensor *out =
        py_add_output(call, &(rg_tensor){.dtype = py_get_dtype(call, "dtype", RG_BOOL),
                                         .rank = 4,
                                         .shape = {py_get_extent(ids, 0), 1, width, width}});
    PY_RUN(call, rg_segment_mask, out, ids, &options);
}

PY_FUNCTION(
    block_mask, "q_offsets, k_offsets=None, causal=None, window=None, block_size=128, *, ctx=None",
    "attention_mask(q_offsets, k_offsets, causal, window) in FlexAttention's form, for tiles\n"
    "of `block_size` queries and keys: (kv_num_blocks, kv_indices, full_kv_num_blocks,\n"
    "full_kv_indices), int32, of shapes [1, 1, Q] and [1, 1, Q, K]. Each row of indices\n"
    "ascends and then holds 0. Waits once, for the sizes.")
{
    const rg_tensor *q_offsets = py_get_input(call, "q_offsets");
    const rg_tensor *k_offsets = py_get_optional_input(call, "k_offsets");
    const rg_attention_options options = py_get_attention_options(call, false);
    const int64_t block_size = py_get_int_in_range(call, "block_size", 1, INT64_MAX);
    int64_t totals[2];
    py_count_queries_and_keys(call, totals, q_offsets, k_offsets);
    rg_tensor spec = {.dtype = RG_INT32, .shape = {1, 1}};
    for (int i = 0; i < 2 && !call->failed; i++)
        spec.shape[2 + i] = totals[i] / block_size + (totals[i] % block_size != 0);
    const rg_tensor *outputs[4];
    for (int i = 0; i < 4; i++) {
        spec.rank = 3 + i % 2;
        outputs[i] = py_add_new_output(call, &spec);
    }
    const rg_block_lists lists = {outputs[0], outputs[1], outputs[2], outputs[3]};
    PY_RUN(call, rg_block_mask, &lists, q_offsets, k_offsets, &options, block_size);
}

PY_TOPIC(collate)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(concat_sequences), PY_ENTRY(slice_sequences), PY_ENTRY(join_sequences),
        PY_ENTRY(segment_mask),     PY_ENTRY(block_mask),      {0},
    };
    return PyModule_AddFunctions(package, functions);
}
