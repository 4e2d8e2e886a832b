/* Parameters and element functions of the segmented copy. */
#ifndef RG_CL_PARAMS_SEGMENTED_COPY_H
#define RG_CL_PARAMS_SEGMENTED_COPY_H

#include "cl/common/convert.h"
#include "cl/common/segments.h"

/* A list of sequences has several source buffers. Its ranges start at RG_LIST_START_SCALE times a
 * byte offset plus the index of a buffer, and end that many rows later. */
#define RG_MAX_SOURCE_BUFFERS 9
#define RG_LIST_START_SCALE 16
#define RG_EACH_EXTRA_SOURCE(DO) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8)

enum { RG_COPY_ARGUMENT_OUT, RG_COPY_ARGUMENT_RANGES, RG_COPY_ARGUMENT_VALUES };
/* In sequence `position`, the value's bits, of type `detail`, do not fit type `limit`. */
enum { RG_COPY_ERROR_CONVERSION = RG_DEVICE_ERROR_CUSTOM };

typedef struct {
    i64 segment_count;
    i64 first_segment, part_count;  /* to number a segment's sequence in messages */
    i64 capacity;                   /* output rows; -1 to write the count alone */
    i64 width;                      /* rows of a padded segment */
    i64 row_bytes;                  /* in the output */
    i64 row_stride, segment_stride; /* in the source, in bytes */
    i64 range_step;   /* entries between the starts of ranges; 0 if a range is its whole segment */
    i64 source_width; /* with no ranges, the row where each source ends; 0 if each starts at 0 */
    i64 shift;
    u64 fill, before;
    i64 unchecked_count; /* entries of `ranges` that a GPU kernel checks, against these two: */
    i64 range_limit, max_length;
    rg_divisor_64 row_divisor, segment_divisor; /* of output bytes, for GPU kernels */
    u32 ranges_fill_segments, unused;           /* each range is as long as its segment */
    u8 is_packed, is_list, pads_left, keeps_end;
    u8 is_contiguous; /* a range is one span of source elements */
    u8 source_dtype, output_dtype;
    u8 output_size; /* of an element */
} rg_segmented_copy_params;

/* A segment's bytes in the output are fill, `before`, source rows, and fill again. */
typedef struct rg_segment_layout {
    i64 begin, before_begin, copy_begin, copy_end, end;
    i64 source_offset; /* in bytes, of the first row that is copied */
    int buffer_index;
} rg_segment_layout;

/* `first_row` is offsets[0], for a packed output. */
RG_INLINE rg_segment_layout rg_get_segment_layout(const rg_segmented_copy_params *params,
                                                  bool is_packed, bool is_list, rg_integers offsets,
                                                  i64 first_row, rg_integers ranges, i64 segment)
{
    const i64 row =
        is_packed ? rg_load_integer(offsets, segment) - first_row : segment * params->width;
    const i64 width =
        is_packed ? rg_load_integer(offsets, segment + 1) - first_row - row : params->width;
    rg_range range;
    if (params->range_step == 0) {
        range.begin = rg_max(params->source_width - width, 0);
        range.end = range.begin + width;
    } else if (RG_GPU_PROGRAM && !is_list) {
        range = rg_load_bounded_range(ranges, segment * params->range_step, params->range_limit);
    } else {
        range.begin = rg_load_integer(ranges, segment * params->range_step);
        range.end = rg_load_integer(ranges, segment * params->range_step + 1);
    }
    const i64 length = !RG_GPU_PROGRAM && params->ranges_fill_segments
                           ? width
                           : rg_min(range.end - range.begin, width);
    const i64 start = (params->keeps_end ? range.end - length : range.begin) - params->shift;

    rg_segment_layout layout;
    layout.begin = row * params->row_bytes;
    layout.end = layout.begin + width * params->row_bytes;
    layout.before_begin =
        params->pads_left ? layout.end - length * params->row_bytes : layout.begin;
    layout.copy_begin = layout.before_begin;
    layout.copy_end = layout.before_begin + length * params->row_bytes;
    const i64 before_count = params->shift > 0 ? rg_max(-start, 0) : 0;
    if (before_count > 0)
        layout.copy_begin += rg_min(before_count, length) * params->row_bytes;
    layout.buffer_index = is_list ? (int)(start & (RG_LIST_START_SCALE - 1)) : 0;
    layout.source_offset =
        is_list ? (start - layout.buffer_index) / RG_LIST_START_SCALE
                : segment * params->segment_stride + (start + before_count) * params->row_stride;
    return layout;
}

/* Writes the count of a packed output, and returns how many bytes of the output to write. */
RG_INLINE i64 rg_begin_segmented_copy(const rg_segmented_copy_params *params, bool is_packed,
                                      const rg_kernel_status *status, rg_integers count,
                                      rg_integers offsets, i64 *first_row)
{
    *first_row = is_packed ? rg_load_integer(offsets, 0) : 0;
    if (!is_packed)
        return params->capacity * params->row_bytes;
    const i64 total = rg_load_integer(offsets, params->segment_count) - *first_row;
    return rg_write_count(status, count, total, params->capacity) ? total * params->row_bytes : 0;
}

/* The byte offset of an element in a source row. Only rows that are not dense have a table. */
RG_INLINE i64 rg_get_column_offset(const GLOBAL i64 *column_offsets, i64 column, int element_size)
{
    return column_offsets ? column_offsets[column] : column * element_size;
}

/* A source element in the output's type. One that does not fit is an error. */
RG_INLINE u64 rg_convert_segment_element(const rg_segmented_copy_params *params,
                                         const rg_kernel_status *status, i64 segment, u64 bits)
{
    const int from = params->source_dtype, to = params->output_dtype;
    if (from == to)
        return bits;
    if (rg_is_convertible(bits, from, to))
        return rg_convert(bits, from, to);
    rg_report_argument_error(status, RG_COPY_ARGUMENT_VALUES, RG_COPY_ERROR_CONVERSION,
                             (params->first_segment + segment) / params->part_count, (i64)bits, to,
                             from);
    return 0;
}

#endif
