#include "primitives/select_ranges.h"

#include "cl/common/params/select_ranges.h"
#include "runtime/validation.h"

static rg_validator validate_selection;

RG_DEFINE_ELEMENT_KERNEL(select_ranges, "cl/element/select_ranges.c",
                         .validate = validate_selection);

void rg_select_ranges(rg_call *call, rg_address ranges, rg_address lengths,
                      const rg_range_selection *selection)
{
    const rg_tensor *offsets = selection->offsets;
    const select_ranges_params params = {
        .sequence_count = offsets ? offsets->shape[0] - 1 : 0,
        .row_count = selection->row_count,
        .offset_stride = offsets ? offsets->strides[0] : 0,
        .offset_dtype = offsets ? offsets->dtype : RG_INT64,
        .start_stride = selection->start && selection->start->rank > 0,
        .stop_stride = selection->stop && selection->stop->rank > 0,
        .step = selection->step,
        .first = selection->first,
        .base = selection->base,
        .scale = selection->scale};
    const rg_address bounds = rg_bind_view(call, offsets, RG_BIND_READ);
    const rg_address which = rg_bind_indices(call, selection->which, "which");
    const rg_address starts = rg_bind_integers(call, selection->start, "start");
    const rg_address stops = rg_bind_integers(call, selection->stop, "stop");
    RG_LAUNCH_CPU(call, select_ranges, RG_BUFFERS(ranges, lengths, bounds, which, starts, stops),
                  .params = &params, RG_ARGUMENT_NAMES(selection->offsets_name, "which"),
                  .item_count = selection->count, .item_bytes = 32);
}

static void validate_selection(rg_call *call, rg_validation *validation)
{
    enum { COUNT = 300 };
    static const rg_dtype offset_dtypes[] = {RG_INT32, RG_INT64, RG_UINT16};
    for (int i = 0; i < 3; i++) {
        const rg_dtype dtype = i == 0 ? RG_INT32 : RG_INT64;
        const rg_tensor *indices =
            rg_create_test_tensor(validation, RG_DATA_INDICES, dtype, 1, (int64_t[]){COUNT});
        const rg_tensor *start =
            rg_create_test_tensor(validation, RG_DATA_ZEROS, RG_INT64, 0, NULL);
        *(int64_t *)start->data = -5;
        const rg_range_selection selection = {COUNT,
                                              rg_create_test_tensor(validation, RG_DATA_OFFSETS,
                                                                    offset_dtypes[i], 1,
                                                                    (int64_t[]){COUNT + 1}),
                                              "offsets",
                                              (int64_t)16 * COUNT,
                                              .which = i == 1 ? NULL : indices,
                                              .start = i == 1 ? start : NULL,
                                              .stop = i == 0 ? NULL : indices,
                                              .step = 1,
                                              .scale = 1};
        const rg_address ranges =
            rg_create_test_buffer(validation, RG_DATA_BITS, dtype, (int64_t)2 * COUNT);
        rg_select_ranges(call, ranges,
                         rg_create_test_buffer(validation, RG_DATA_BITS, dtype, COUNT), &selection);
    }
}
