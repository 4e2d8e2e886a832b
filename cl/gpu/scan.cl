/* Checks, reductions and prefix sums of integer arrays. A work-group takes one chunk of elements.
 */
#include "cl/common/params/scan.h"
#include "cl/common/tuning.h"
#include "cl/gpu/block/reduce.h"
#include "cl/gpu/block/scan.h"

#define ITEM_COUNT RG_GPU_SCAN_ITEM_COUNT

RG_INLINE rg_range get_chunk(const rg_scan_params *params, const rg_kernel_status *status)
{
    const long begin = GROUP_ID * params->chunk_length;
    const rg_range chunk = {
        begin, status->is_skipped ? begin : min(begin + params->chunk_length, params->count)};
    return chunk;
}

/* lengths[i], or 0 at and after `end`. A negative length is an error. */
RG_INLINE ulong load_length(const rg_kernel_status *status, rg_integers lengths, long i, long end)
{
    const long length = i < end ? rg_load_integer(lengths, i) : 0;
    if (length < 0)
        rg_report_error(status, RG_DEVICE_ERROR_NEGATIVE, i, length, 0, 0);
    return (ulong)rg_max(length, 0);
}

/* One work-item for each value. */
RG_GPU_KERNEL check_values(RG_INTEGER_BUFFER(values), const rg_check_params params,
                           RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(values);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long i = (long)get_global_id(0);
    if (!status.is_skipped && i < params.count)
        rg_check_value(&status, 0, &params.check, (int)params.mode, values, i);
}

RG_GPU_KERNEL sum_lengths(RG_BUFFER(ulong, chunk_sums), RG_INTEGER_BUFFER(lengths),
                          const rg_scan_params params, RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    RG_BIND(chunk_sums);
    RG_BIND_INTEGERS(lengths);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const rg_range chunk = get_chunk(&params, &status);
    ulong sum = 0;
    for (long i = chunk.begin + LOCAL_ID; i < chunk.end; i += ITEM_COUNT * GROUP_SIZE) {
        RG_EACH_ITEM (k, ITEM_COUNT)
            sum = add_sat(sum, load_length(&status, lengths, i + k * GROUP_SIZE, chunk.end));
    }
    sum = rg_block_sum_saturating(&scratch, sum);
    if (LOCAL_ID == 0 && !status.is_skipped)
        chunk_sums[GROUP_ID] = sum;
    rg_end_kernel(&status);
}

/* offsets[0] = 0 and offsets[i + 1] = offsets[i] + lengths[i]; `lengths` may be offsets + 1. A
 * launch of one work-group reads no chunk_sums. */
RG_GPU_KERNEL scan_lengths(RG_INTEGER_BUFFER(offsets), RG_INTEGER_BUFFER(lengths),
                           RG_BUFFER(const ulong, chunk_sums), const rg_scan_params params,
                           RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    RG_BIND_INTEGERS(offsets);
    RG_BIND_INTEGERS(lengths);
    RG_BIND(chunk_sums);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const rg_range chunk = get_chunk(&params, &status);
    ulong base = 0;
    for (uint i = LOCAL_ID; i < (status.is_skipped ? 0 : GROUP_ID); i += GROUP_SIZE)
        base = add_sat(base, chunk_sums[i]);
    base = rg_block_sum_saturating(&scratch, base);
    if (status.is_first)
        rg_store_integer(offsets, 0, 0);

    for (long tile = chunk.begin; tile < chunk.end; tile += ITEM_COUNT * GROUP_SIZE) {
        const long first = tile + ITEM_COUNT * LOCAL_ID;
        ulong sums[ITEM_COUNT], sum = 0, total;
        RG_EACH_ITEM (k, ITEM_COUNT)
            sums[k] = sum = add_sat(sum, load_length(&status, lengths, first + k, chunk.end));
        const ulong prefix = base + rg_block_scan_saturating(&scratch, sum, &total);
        RG_EACH_ITEM (k, ITEM_COUNT) {
            if (first + k < chunk.end)
                rg_store_integer(offsets, first + k + 1, (long)(prefix + sums[k]));
        }
        base = add_sat(base, total);
    }
    if (LOCAL_ID == 0 && chunk.end == params.count)
        rg_check_sum(&status, offsets, base);
    rg_end_kernel(&status);
}

RG_GPU_KERNEL find_max_length(RG_BUFFER(long, chunk_maxima), RG_INTEGER_BUFFER(spans),
                              const rg_scan_params params, RG_STATUS_PARAMETERS)
{
    __local rg_block_scratch scratch;
    RG_BIND(chunk_maxima);
    RG_BIND_INTEGERS(spans);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const rg_range chunk = get_chunk(&params, &status);
    long maximum = 0;
    for (long i = chunk.begin + LOCAL_ID; i < chunk.end; i += GROUP_SIZE)
        maximum = max(maximum, rg_load_span_length(spans, i, params.step));
    maximum = (long)rg_block_max_64(&scratch, (ulong)maximum);
    if (LOCAL_ID == 0 && !status.is_skipped)
        chunk_maxima[GROUP_ID] = maximum;
    rg_end_kernel(&status);
}
