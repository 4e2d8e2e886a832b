#include "ops/packed/arguments.h"

#include "primitives/scan.h"

rg_status rg_expect_row_shape(const rg_tensor *tensor, const char *name, int leading_rank,
                              const rg_tensor *like, int first, rg_error *err)
{
    if (!tensor || tensor->dtype == like->dtype)
        return rg_expect_rows(tensor, name, leading_rank, like, first, err);
    rg_tensor converted = *like;
    converted.dtype = tensor->dtype;
    return rg_expect_rows(tensor, name, leading_rank, &converted, first, err);
}

rg_status rg_expect_per_sequence(const rg_tensor *tensor, const char *name, int64_t batch,
                                 rg_error *err)
{
    RG_REQUIRE(
        err, !tensor || tensor->rank == 0 || (tensor->rank == 1 && tensor->shape[0] == batch),
        "%s must have shape () or (%" PRId64 ",), but has %s", name, batch, RG_SHAPE(tensor));
    return RG_OK;
}

static rg_status add_sequence(rg_call *call, const rg_tensor *sequence, const char *name,
                              const rg_tensor *first)
{
    RG_TRY(rg_add_operand(call, (rg_operand){sequence, name, RG_READ}));
    RG_TRY(rg_expect_rank(sequence, name, 1, RG_MAX_RANK, call->err));
    return rg_expect_rows(sequence, name, 1, first, 1, call->err);
}

rg_status rg_add_sequence_operands(rg_call *call, const rg_tensor *sequences, int64_t batch)
{
    RG_REQUIRE(call->err, batch >= 0, "batch is %" PRId64 ", but must not be negative", batch);
    RG_REQUIRE(call->err, sequences || batch == 0, "sequences is NULL");
    for (int64_t i = 0; i < batch; i++) {
        if (add_sequence(call, &sequences[i], "sequences", sequences) != RG_OK) {
            char name[40]; /* formatted only now, since that costs more than a short copy does */
            snprintf(name, sizeof name, "sequences[%" PRId64 "]", i);
            return add_sequence(call, &sequences[i], name, sequences);
        }
    }
    return RG_OK;
}

rg_status rg_expect_attention_type(const rg_tensor *out, rg_error *err)
{
    if (rg_is_float(out->dtype) || rg_element_size(out->dtype) == 1)
        return RG_OK;
    return rg_fail(err, RG_ERROR_TYPE, "out must be bool, uint8, int8 or a float type, but is %s",
                   rg_dtype_name(out->dtype));
}

rg_status rg_read_attention_window(rg_window *window, const rg_attention_options *options,
                                   rg_error *err)
{
    rg_attention_options merged = RG_ATTENTION_DEFAULTS;
    RG_TRY(rg_options_read(&merged, options, err));
    RG_REQUIRE(err, (unsigned)merged.causal <= RG_CAUSAL_BOTTOM_RIGHT,
               "causal is %d, not an rg_causal", (int)merged.causal);
    RG_REQUIRE(err, merged.window_left >= -1 && merged.window_right >= -1,
               "window is (%" PRId64 ", %" PRId64 "), but each side must be at least -1",
               merged.window_left, merged.window_right);
    window->left = merged.window_left < 0 ? RG_NO_LIMIT : merged.window_left;
    window->right = merged.causal != RG_CAUSAL_NONE ? 0
                    : merged.window_right < 0       ? RG_NO_LIMIT
                                                    : merged.window_right;
    window->is_bottom_right = merged.causal == RG_CAUSAL_BOTTOM_RIGHT;
    return RG_OK;
}

rg_address rg_compute_output_offsets(rg_call *call, const rg_tensor *offsets, rg_address lengths,
                                     int64_t count, const char *name)
{
    const rg_address output =
        offsets ? rg_bind_output(call, offsets) : rg_allocate_scratch(call, 8 * (count + 1));
    rg_prefix_sum(call, output, lengths, count, name);
    return output;
}

void rg_pack_selected_ranges(rg_call *call, const rg_tensor *out, const rg_tensor *out_offsets,
                             const rg_tensor *count, const rg_tensor *values,
                             rg_range_selection selection)
{
    selection.offsets_name = "offsets";
    selection.row_count = values->shape[0];
    selection.step = selection.scale = 1;
    const rg_address ranges = rg_allocate_integers(call, 2 * selection.count, selection.row_count);
    const rg_address lengths = rg_allocate_integers(call, selection.count, selection.row_count);
    rg_select_ranges(call, ranges, lengths, &selection);
    const rg_address offsets =
        rg_compute_output_offsets(call, out_offsets, lengths, selection.count, "out_offsets");
    rg_copy_segments(call, &(rg_segmented_copy){selection.count, out, .is_packed = true,
                                                .ranges_fill_segments = true, .offsets = offsets,
                                                .count = count, .values = values,
                                                .layout = RG_SOURCE_SLICES, .ranges = ranges});
}
