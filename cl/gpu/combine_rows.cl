/* Weighted sums of indexed rows. One work-item for each word of `out`. */
#include "cl/common/params/gather.h"
#include "cl/common/tuning.h"
#include "cl/gpu/word_accumulator.h"

#define ITEM_COUNT RG_GPU_INDEX_ITEM_COUNT

RG_GPU_KERNEL combine_rows(RG_BUFFER(uchar, out), RG_BUFFER(const uchar, rows),
                           RG_INTEGER_BUFFER(indices), RG_BUFFER(const uchar, weights),
                           const rg_combine_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(out);
    RG_BIND(rows);
    RG_BIND_INTEGERS(indices);
    RG_BIND(weights);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long number = (long)get_global_id(0);
    const long row = (number | params.word_count) >> 32 == 0
                         ? (uint)number / (uint)params.word_count
                         : number / params.word_count;
    if (status.is_skipped || row >= params.out_row_count)
        return;
    rows += (number - row * params.word_count) * WORD_SIZE;
    rg_word_accumulator sum = rg_begin_word(0, RG_REDUCE_SUM);
    const long end = (row + 1) * params.term_count;
    for (long first = row * params.term_count; first < end; first += ITEM_COUNT) {
        long loaded[ITEM_COUNT];
        rg_word words[ITEM_COUNT];
        uint selected_set = 0;
        RG_EACH_ITEM (k, ITEM_COUNT)
            loaded[k] = first + k < end ? rg_load_integer(indices, first + k) : -1;
        RG_EACH_ITEM (k, ITEM_COUNT) {
            words[k] = 0;
            if ((ulong)loaded[k] < (ulong)params.axis.size) {
                words[k] = rg_load_word(rows + (params.is_gathered ? first + k : loaded[k]) *
                                                   params.axis.stride);
                selected_set |= 1U << k;
            } else if (rg_is_invalid_index(params.axis, loaded[k])) {
                rg_report_invalid_index(&status, 0, params.axis, first + k, loaded[k]);
            }
        }
        RG_EACH_ITEM (k, ITEM_COUNT) {
            if (selected_set >> k & 1) {
                const ulong weight = rg_load_weight(weights, first + k, params.weight_type, DTYPE);
                RG_EACH_ITEM (lane, LANE_COUNT)
                    sum.lanes[lane] = rg_accumulate_weighted(sum.lanes[lane], weight,
                                                             rg_get_lane(words[k], lane), DTYPE);
            }
        }
    }
    rg_store_word(out + number * WORD_SIZE, sum, RG_REDUCE_SUM);
    rg_end_kernel(&status);
}
