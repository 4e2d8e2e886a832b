/* The attention mask of segment ids. Only the keys within a query's window are loaded. */
#include "cl/common/params/model_masks.h"
#include "cl/gpu/block/output_vectors.h"

RG_GPU_KERNEL write_segment_mask(RG_BUFFER(uchar, output), RG_INTEGER_BUFFER(ids),
                                 const rg_interval_mask_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND_INTEGERS(ids);
    if (rg_begin_kernel(status_buffer, &launch_info).is_skipped)
        return;
    const int size_shift = 31 - clz(params.element_size), vector_length = 16 >> size_shift;
    const long element_count = params.row_count * params.column_count;
    const ulong difference =
        (params.true_pattern ^ params.false_pattern) & rg_low_bits(8 * params.element_size);
    for (uint k = 0; k < RG_GPU_OUTPUT_VECTOR_COUNT; k++) {
        const long offset = rg_get_vector_offset(output, k), first = offset >> size_shift;
        const long end = rg_min(first + vector_length, element_count);
        ulong low = params.false_pattern, high = params.false_pattern;
        /* A vector may span several rows. */
        for (long row = rg_divide_index(rg_max(first, 0), params.row_divisor);
             row * params.column_count < end; row++) {
            const rg_segment_query query = rg_get_segment_query(&params, ids, row);
            const long first_column = first - row * params.column_count;
            const int stop = (int)rg_clamp(query.columns.end - first_column, 0, vector_length);
            for (int i = (int)rg_clamp(query.columns.begin - first_column, 0, vector_length);
                 i < stop; i++) {
                const uint bit = 8 * i << size_shift;
                const bool attends =
                    rg_load_integer(ids, query.first_key + first_column + i) == query.id;
                low ^= attends && bit < 64 ? difference << bit % 64 : 0;
                high ^= attends && bit >= 64 ? difference << bit % 64 : 0;
            }
        }
        rg_store_clipped_vector(output, element_count << size_shift, offset, low, high);
    }
}
