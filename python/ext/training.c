/* Training batches: filtering and packing sequences. */
#include "binding.h"

static PyTypeObject *packed_batch_type;

PY_FUNCTION(filter_sequences,
            "values, offsets, mask, dtype=None, *, value_dtype=None, capacity=None, ctx=None",
            "(values, offsets) of the elements whose `mask` is true; sequences may become empty.\n"
            "`mask` has an element for each row of `values`. `dtype` is that of the offsets, and\n"
            "`value_dtype` that of the values." PY_CAPACITY_DOC)
{
    const rg_tensor *values = py_get_input(call, "values");
    const rg_tensor *offsets = py_get_input(call, "offsets"), *mask = py_get_mask(call, "mask");
    const rg_dtype value_dtype = py_get_dtype(call, "value_dtype", values->dtype);
    py_dynamic_output output = py_begin_capacity_output(
        call, py_concat_specs(call, PY_VECTOR_SPEC(value_dtype, 0), values, 1), 0);
    const rg_tensor *out_offsets =
        py_add_output(call, PY_INDEX_SPEC(call, py_get_extent(offsets, 0)));
    for (; py_advance_output(call, &output); out_offsets = NULL)
        PY_RUN(call, rg_filter_sequences, output.out, out_offsets, output.count, values, offsets,
               mask);
}

PY_FUNCTION(
    pack_sequences,
    "values, offsets, width, value=0, ignore_index=-100, *, dtype=None, value_dtype=None, ctx=None",
    "Packs the sequences of integer tokens `values` and `offsets` into rows of `width`,\n"
    "best-fit, and returns a PackedBatch. Longer sequences are split, so no token is lost.\n"
    "input_ids has type `value_dtype` and is padded with `value`. labels has `ignore_index`\n"
    "at each sequence's first token and in the padding. `dtype` is that of cu_seqlens, by\n"
    "default int32. Rows are chosen on the host, which waits for device offsets.")
{
    py_mark_nondifferentiable(call);
    const rg_tensor *values = py_get_input(call, "values"),
                    *offsets = py_get_input(call, "offsets");
    const rg_dtype value_dtype = py_get_dtype(call, "value_dtype", values->dtype);
    const rg_dtype offset_dtype = py_get_dtype(call, "dtype", RG_INT32);
    const rg_scalar value = py_get_scalar(call, "value", value_dtype);
    const int64_t width = py_get_int(call, "width"),
                  ignore_index = py_get_int(call, "ignore_index");
    if (values->rank != 1)
        py_fail(call, PyExc_ValueError, "values has rank %d, but must have rank 1", values->rank);
    rg_pack_plan *plan = NULL;
    PY_RUN(call, rg_pack_plan_create, &plan, offsets, values->shape[0], width);
    const int64_t row_count = rg_pack_plan_count_rows(plan);
    const rg_tensor *id_spec = PY_MATRIX_SPEC(RG_INT64, row_count, width);
    rg_packed_batch out;
    out.input_ids = py_add_output(call, PY_MATRIX_SPEC(value_dtype, row_count, width));
    out.position_ids = py_add_output(call, id_spec);
    out.labels = py_add_output(call, id_spec);
    out.segment_ids = py_add_output(call, id_spec);
    out.cu_seqlens =
        py_add_output(call, PY_VECTOR_SPEC(offset_dtype, rg_pack_plan_count_sequences(plan) + 1));
    call->result_type = packed_batch_type;
    PY_RUN(call, rg_pack_sequences, &out, values, plan, value, ignore_index);
    rg_pack_plan_destroy(plan);
}

PY_TOPIC(training)
{
    static PyMethodDef functions[] = {PY_ENTRY(filter_sequences), PY_ENTRY(pack_sequences), {0}};
    static PyStructSequence_Field fields[] = {
        {"input_ids", "[rows, width] tokens."},
        {"position_ids", "[rows, width], from 0 in each sequence and in the padding."},
        {"labels", "[rows, width] tokens, ignored at each first token and in the padding."},
        {"segment_ids", "[rows, width], from 0 in each row, and -1 in the padding."},
        {"cu_seqlens", "The offsets of the sequences, padding included, in the flattened rows."},
        {0},
    };
    static PyStructSequence_Desc description = {"ragged.PackedBatch",
                                                "The result of pack_sequences.", fields,
                                                sizeof fields / sizeof *fields - 1};
    packed_batch_type = PyStructSequence_NewType(&description);
    if (!packed_batch_type || PyModule_AddType(package, packed_batch_type) < 0)
        return -1;
    return PyModule_AddFunctions(package, functions);
}
