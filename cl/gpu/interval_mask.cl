/* Length masks and attention masks. The kernel checks its own lengths or offsets. */
#include "cl/common/params/interval_mask.h"
#include "cl/gpu/block/output_vectors.h"

/* All ones in bytes [begin, end) of a word, for bounds of any size. */
RG_INLINE ulong select_bytes(int begin, int end)
{
    return rg_low_bits(8 * clamp(end, 0, 8)) & ~rg_low_bits(8 * clamp(begin, 0, 8));
}

RG_GPU_KERNEL write_interval_mask(RG_BUFFER(uchar, output), RG_INTEGER_BUFFER(query_offsets),
                                  RG_INTEGER_BUFFER(key_offsets),
                                  const rg_interval_mask_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND_INTEGERS(query_offsets);
    RG_BIND_INTEGERS(key_offsets);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    rg_attention_batch batch = {query_offsets, key_offsets, {0, 0}, {0, 0}};
    if (params.is_attention) {
        rg_check_own_value(&status, RG_MASK_ARGUMENT_QUERIES, RG_I64_MAX, RG_I64_MAX,
                           RG_CHECK_OFFSETS, query_offsets, params.segment_count + 1);
        rg_check_own_value(&status, RG_MASK_ARGUMENT_KEYS, RG_I64_MAX, RG_I64_MAX, RG_CHECK_OFFSETS,
                           key_offsets, params.segment_count + 1);
        if (!rg_begin_attention(&batch, &status, params.segment_count, params.row_count,
                                params.column_count))
            return;
    } else {
        rg_check_own_value(&status, RG_MASK_ARGUMENT_QUERIES, params.column_count, 0,
                           RG_CHECK_LENGTHS, query_offsets, params.segment_count);
    }

    const long row_bytes = params.column_count * params.element_size;
    const long byte_count = params.row_count * row_bytes;
    const ulong difference = params.true_pattern ^ params.false_pattern;
    long segment = -1, row_end = 0;
    rg_range true_bytes = {0, 0}; /* of the row that ends at byte row_end */
    for (uint k = 0; k < RG_GPU_OUTPUT_VECTOR_COUNT; k++) {
        const long offset = rg_get_vector_offset(output, k), end = rg_min(offset + 16, byte_count);
        ulong low = params.false_pattern, high = params.false_pattern;
        for (long position = rg_max(offset, 0); position < end; position = row_end) {
            if (position >= row_end) {
                const long row = rg_divide_index(position, params.row_divisor);
                const rg_range interval = rg_get_mask_interval(&params, &batch, &segment, row);
                true_bytes.begin = row * row_bytes + interval.begin * params.element_size;
                true_bytes.end = row * row_bytes + interval.end * params.element_size;
                row_end = (row + 1) * row_bytes;
            }
            const int first = (int)rg_clamp(true_bytes.begin - offset, 0, 16);
            const int last = (int)rg_clamp(true_bytes.end - offset, 0, 16);
            low ^= difference & select_bytes(first, last);
            high ^= difference & select_bytes(first - 8, last - 8);
        }
        rg_store_clipped_vector(output, byte_count, offset, low, high);
    }
}
