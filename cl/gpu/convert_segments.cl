/* The segmented copy, element by element: for a change of type, and for rows that are not dense. */
#include "cl/common/tuning.h"
#include "cl/gpu/segment_cursor.h"

RG_GPU_KERNEL convert_segments(RG_BUFFER(uchar, output), RG_INTEGER_BUFFER(count),
                               RG_INTEGER_BUFFER(offsets), RG_INTEGER_BUFFER(ranges),
                               RG_BUFFER(const long, column_offsets),
                               RG_BUFFER(const uchar, source),
                               RG_EACH_EXTRA_SOURCE(RG_SOURCE_PARAMETER)
                                   const rg_segmented_copy_params params,
                               RG_STATUS_PARAMETERS)
{
    RG_BIND(output);
    RG_BIND_INTEGERS(count);
    RG_BIND_INTEGERS(offsets);
    RG_BIND_INTEGERS(ranges);
    RG_BIND_OPTIONAL(column_offsets);
    RG_BIND(source);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    rg_segment_cursor cursor = {params.is_packed != 0, params.is_list != 0, offsets, ranges,
                                source RG_EACH_EXTRA_SOURCE(RG_SOURCE_VALUE)};
    const long byte_count = rg_begin_cursor(&cursor, &params, &status, count);
    const int source_size = rg_element_size(params.source_dtype);
    const int size_shift = 31 - clz((int)params.output_size);
    const long tile_bytes = (long)(RG_GPU_CONVERT_ELEMENT_COUNT * GROUP_SIZE) << size_shift;
    const long end = rg_min((GROUP_ID + 1L) * tile_bytes, byte_count);

    rg_segment_layout layout = {0};
    const __global uchar *rows = source;
    for (long offset = GROUP_ID * tile_bytes + (LOCAL_ID << size_shift); offset < end;
         offset += GROUP_SIZE << size_shift) {
        if (offset >= layout.end) {
            layout = rg_seek_cursor(&cursor, &params, offset);
            rows = rg_get_source_rows(&cursor, &layout);
        }
        ulong bits = rg_get_fill_pattern(&params, &layout, offset);
        if (offset >= layout.copy_begin && offset < layout.copy_end) {
            const long row = params.is_contiguous
                                 ? 0
                                 : rg_divide_index(offset - layout.copy_begin, params.row_divisor);
            const long column = (offset - layout.copy_begin - row * params.row_bytes) >> size_shift;
            const __global uchar *element =
                rows + row * params.row_stride +
                rg_get_column_offset(column_offsets, column, source_size);
            bits = rg_convert_segment_element(&params, &status, cursor.segment,
                                              rg_load(element, 0, source_size));
        }
        rg_store(output + offset, 0, params.output_size, bits);
    }
}
