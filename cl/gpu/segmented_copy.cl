/* The segmented copy of dense rows, in bytes. A work-item stores whole aligned vectors, except
 * where a vector spans two ranges or two strided rows. */
#include "cl/gpu/block/output_vectors.h"
#include "cl/gpu/segment_cursor.h"

/* Output bytes up to `end` that have one pattern, or are consecutive in the source. */
typedef struct {
    long end;
    bool is_copy;
    const __global uchar *source;
    ulong pattern;
} output_span;

RG_INLINE output_span find_span(rg_segment_cursor *cursor, const rg_segmented_copy_params *params,
                                long offset)
{
    const rg_segment_layout layout = rg_seek_cursor(cursor, params, offset);
    output_span span;
    span.is_copy = offset >= layout.copy_begin && offset < layout.copy_end;
    span.pattern = rg_get_fill_pattern(params, &layout, offset);
    span.end = offset < layout.before_begin ? layout.before_begin
               : offset < layout.copy_begin ? layout.copy_begin
               : offset < layout.copy_end   ? layout.copy_end
                                            : layout.end;
    long source_offset = offset - layout.copy_begin;
    if (span.is_copy && !params->is_contiguous) {
        const long row = rg_divide_index(source_offset, params->row_divisor);
        source_offset += row * (params->row_stride - params->row_bytes);
        span.end = layout.copy_begin + (row + 1) * params->row_bytes;
    }
    span.source = rg_get_source_rows(cursor, &layout) + source_offset;
    return span;
}

/* In the widest loads that the address allows. */
RG_INLINE uint4 load_vector(const __global uchar *source)
{
    const uint misalignment = (uint)(size_t)source % 16;
    if (misalignment == 0)
        return *(const __global uint4 *)source;
    if (misalignment % 4 == 0)
        return vload4(0, (const __global uint *)source);
    /* Three aligned words, and the four bytes around them. */
    const uint head_size = 4 - misalignment % 4, shift = 8 * head_size;
    const uint3 words = vload3(0, (const __global uint *)(source + head_size));
    const uint first = source[0], second = source[head_size > 1 ? 1 : 13];
    const uint third = source[head_size > 2 ? 2 : 14], last = source[15];
    const uint ends = first | second << 8 | third << 16 | last << 24, head_mask = (1U << shift) - 1;
    return (uint4)((ends & head_mask) | words.x << shift,
                   words.x >> (32 - shift) | words.y << shift,
                   words.y >> (32 - shift) | words.z << shift,
                   words.z >> (32 - shift) | (ends & ~head_mask));
}

RG_INLINE void copy_tile(__global uchar *output, rg_integers count, rg_segment_cursor cursor,
                         const rg_segmented_copy_params *params, const rg_kernel_status *status)
{
    const long byte_count = rg_begin_cursor(&cursor, params, status, count);
    long first_segment = -1;
    uint4 vectors[RG_GPU_OUTPUT_VECTOR_COUNT];
    uint whole_vectors = 0, split_vectors = 0;
    RG_EACH_ITEM (k, RG_GPU_OUTPUT_VECTOR_COUNT) {
        const long offset = rg_get_vector_offset(output, k);
        vectors[k] = 0;
        if (rg_max(offset, 0) < byte_count) {
            const output_span span = find_span(&cursor, params, rg_max(offset, 0));
            first_segment = split_vectors ? first_segment : cursor.segment;
            if (offset >= 0 && offset + 16 <= span.end) {
                vectors[k] = span.is_copy ? load_vector(span.source)
                                          : rg_make_vector(span.pattern, span.pattern);
                whole_vectors |= 1U << k;
            } else {
                split_vectors |= 1U << k;
            }
        }
    }
    RG_EACH_ITEM (k, RG_GPU_OUTPUT_VECTOR_COUNT) {
        if (whole_vectors >> k & 1)
            rg_store_vector(output, rg_get_vector_offset(output, k), vectors[k]);
    }

    cursor.segment = first_segment;
    const int size = params->output_size;
    for (; split_vectors; split_vectors &= split_vectors - 1) {
        const long begin = rg_get_vector_offset(output, 31 - clz(split_vectors & -split_vectors));
        const long end = rg_min(begin + 16, byte_count);
        for (long offset = rg_max(begin, 0); offset < end;) {
            output_span span = find_span(&cursor, params, offset);
            for (; offset < rg_min(span.end, end); offset += size, span.source += size)
                rg_store(output + offset, 0, size,
                         span.is_copy ? rg_load(span.source, 0, size) : span.pattern);
        }
    }
}

RG_GPU_KERNEL pad_segments(RG_BUFFER(uchar, output), RG_INTEGER_BUFFER(ranges),
                           RG_BUFFER(const uchar, source), const rg_segmented_copy_params params,
                           RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND_INTEGERS(ranges);
    RG_BIND(source);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const rg_integers absent = {0, false};
    const rg_segment_cursor cursor = {false, false, absent, ranges, source};
    copy_tile(output, absent, cursor, &params, &status);
}

RG_GPU_KERNEL pack_segments(RG_BUFFER(uchar, output), RG_INTEGER_BUFFER(count),
                            RG_INTEGER_BUFFER(offsets), RG_INTEGER_BUFFER(ranges),
                            RG_BUFFER(const uchar, source), const rg_segmented_copy_params params,
                            RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND_INTEGERS(count);
    RG_BIND_INTEGERS(offsets);
    RG_BIND_INTEGERS(ranges);
    RG_BIND(source);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const rg_segment_cursor cursor = {true, false, offsets, ranges, source};
    copy_tile(output, count, cursor, &params, &status);
}

RG_GPU_KERNEL copy_segment_list(RG_BUFFER(uchar, output), RG_INTEGER_BUFFER(count),
                                RG_INTEGER_BUFFER(offsets), RG_INTEGER_BUFFER(ranges),
                                RG_BUFFER(const uchar, source),
                                RG_EACH_EXTRA_SOURCE(RG_SOURCE_PARAMETER)
                                    const rg_segmented_copy_params params,
                                RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND_INTEGERS(count);
    RG_BIND_INTEGERS(offsets);
    RG_BIND_INTEGERS(ranges);
    RG_BIND(source);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const rg_segment_cursor cursor = {params.is_packed != 0, true, offsets, ranges,
                                      source RG_EACH_EXTRA_SOURCE(RG_SOURCE_VALUE)};
    copy_tile(output, count, cursor, &params, &status);
}
