/* Conversions among offsets, lengths and ids. Each kernel checks its own input. */
#include "cl/common/params/segment_ids.h"
#include "cl/gpu/block/output_vectors.h"

/* The first 16 bytes of a ramp. Only elements of 4 and 8 bytes have a slope. */
RG_INLINE uint4 make_ramp_vector(rg_ramp ramp, int size)
{
    const uint first = (uint)ramp.first;
    if (size == 8)
        return rg_make_vector(ramp.first, ramp.first + ramp.slope);
    if (size == 4)
        return first + (uint)ramp.slope * (uint4)(0, 1, 2, 3);
    return (uint4)(first * (size == 2 ? 0x10001U : 0x1010101U));
}

/* Work is divided by output elements, so it is balanced whatever the lengths are. */
RG_GPU_KERNEL write_ids(RG_BUFFER(uchar, output), RG_INTEGER_BUFFER(count),
                        RG_INTEGER_BUFFER(offsets), RG_INTEGER_BUFFER(starts),
                        RG_INTEGER_BUFFER(table), RG_BUFFER(const uchar, values),
                        const rg_segment_ids_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND_INTEGERS(count);
    RG_BIND_INTEGERS(offsets);
    RG_BIND_INTEGERS(starts);
    RG_BIND_INTEGERS(table);
    RG_BIND(values);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    rg_check_own_value(&status, RG_IDS_ARGUMENT_OFFSETS, RG_I64_MAX, RG_I64_MAX, RG_CHECK_OFFSETS,
                       offsets, params.unchecked_count);
    rg_id_inputs inputs = {offsets, starts, table, values, {0, 0}};
    const long total = rg_begin_ids(&params, &status, &inputs, count);
    const long written_count = params.kind == RG_IDS_SLOT ? params.capacity : total;
    const int size = params.element_size, size_shift = 31 - clz(size);

    long segment = -1;
    for (uint k = 0; k < RG_GPU_OUTPUT_VECTOR_COUNT; k++) {
        const long first = rg_get_vector_offset(output, k) >> size_shift;
        const long vector_end = first + (16 >> size_shift), end = rg_min(vector_end, written_count);
        for (long index = rg_max(first, 0); index < end;) {
            rg_ramp ramp = {written_count, ~0UL, 0};
            if (index < total) {
                segment = rg_seek_segment(offsets, params.segment_count, segment,
                                          inputs.batch.begin + index);
                ramp = rg_get_ramp(&params, params.kind, size, &status, &inputs, segment, index);
            }
            const long ramp_end = rg_clamp(ramp.end, index + 1, end);
            if (index == first && ramp_end == vector_end) {
                rg_store_vector(output, first << size_shift, make_ramp_vector(ramp, size));
                break;
            }
            for (; index < ramp_end; index++, ramp.first += ramp.slope)
                rg_store(output, index, size, ramp.first);
        }
    }
}

/* One work-item for each offset. */
RG_GPU_KERNEL subtract_offsets(RG_INTEGER_BUFFER(lengths), RG_INTEGER_BUFFER(offsets),
                               const rg_offsets_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(lengths);
    RG_BIND_INTEGERS(offsets);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    rg_check_own_value(&status, 1, RG_I64_MAX, RG_I64_MAX, RG_CHECK_OFFSETS, offsets,
                       params.segment_count + 1);
    const long i = (long)get_global_id(0);
    if (i < params.segment_count) {
        const rg_range range = rg_load_bounded_range(offsets, i, RG_I64_MAX);
        rg_store_checked_integer(&status, lengths, i, range.end - range.begin);
    }
}

/* One work-item for each id, and one for each offset. */
RG_GPU_KERNEL find_id_offsets(RG_INTEGER_BUFFER(offsets), RG_INTEGER_BUFFER(ids),
                              const rg_offsets_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(offsets);
    RG_BIND_INTEGERS(ids);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    rg_check_own_value(&status, 1, params.segment_count - 1, RG_I64_MAX, RG_CHECK_OFFSETS, ids,
                       params.id_count);
    const long i = (long)get_global_id(0);
    if (i <= params.segment_count)
        rg_store_checked_integer(&status, offsets, i, rg_lower_bound(ids, 0, params.id_count, i));
}
