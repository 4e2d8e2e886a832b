/* Chooses and slices sequences. Offsets are read in place, so that few sequences cost little. */
#include "cl/common/params/select_ranges.h"
#include "cl/common/checks.h"
#include "cl/common/numeric.h"
#include "cl/element/kernel.h"

/* offsets[i] if it is valid and at least `predecessor`; otherwise an error, and `predecessor`. */
RG_INLINE i64 load_offset(const select_ranges_params *params, const rg_kernel_status *status,
                          const GLOBAL u8 *offsets, i64 i, i64 predecessor)
{
    const int dtype = (int)params->offset_dtype;
    const i64 index = i * params->offset_stride;
    const rg_integers wide = {(GLOBAL u8 *)offsets, dtype == RG_INT32};
    const i64 offset = dtype == RG_INT32 || dtype == RG_INT64
                           ? rg_load_integer(wide, index)
                           : rg_to_integer(rg_load(offsets, index, rg_element_size(dtype)), dtype);
    if (offset >= predecessor && offset <= params->row_count)
        return offset;
    const rg_check check = {params->row_count, RG_I64_MAX, 0};
    if (offset < 0 && dtype == RG_UINT64)
        rg_report_error(status, RG_DEVICE_ERROR_CAST, i, offset, RG_INT64, RG_UINT64);
    else
        rg_check_loaded_value(status, RG_RANGES_ARGUMENT_OFFSETS, &check, RG_CHECK_OFFSETS,
                              predecessor, offset, i);
    return predecessor;
}

/* A negative bound counts from the end, and any bound is clamped to the sequence. */
RG_INLINE i64 resolve_bound(rg_integers bounds, i64 i, i64 length, i64 default_bound)
{
    if (!bounds.data)
        return default_bound;
    const i64 bound = rg_load_integer(bounds, i);
    return rg_clamp(bound < 0 ? bound + length : bound, 0, length);
}

#define select_ranges_buffers(ARRAY, INTEGERS)                                                     \
    INTEGERS(ranges)                                                                               \
    INTEGERS(lengths) ARRAY(const u8, offsets) INTEGERS(which) INTEGERS(starts) INTEGERS(stops)
RG_PLAIN_ELEMENT_KERNEL(select_ranges)
{
    i64 sequence = index;
    if (which.data) {
        const rg_check check = {params->sequence_count, 0, 0};
        sequence = rg_load_integer(which, index);
        if (!rg_check_loaded_value(status, RG_RANGES_ARGUMENT_WHICH, &check, RG_CHECK_INDICES,
                                   sequence, sequence, index))
            return;
        sequence += sequence < 0 ? params->sequence_count : 0;
    }
    const i64 begin = offsets ? load_offset(params, status, offsets, sequence, 0) : 0;
    const i64 end =
        offsets ? load_offset(params, status, offsets, sequence + 1, begin) : params->row_count;
    const i64 start = resolve_bound(starts, index * params->start_stride, end - begin, 0);
    const i64 stop = resolve_bound(stops, index * params->stop_stride, end - begin, end - begin);
    const i64 length = rg_max(stop - start, 0), entry = index * params->step + params->first;
    const i64 first = params->base + params->scale * (begin + start);
    rg_store_integer(lengths, entry, length);
    rg_store_integer(ranges, 2 * entry, first);
    rg_store_integer(ranges, 2 * entry + 1, first + length);
}
