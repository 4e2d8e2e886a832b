/* How a work-item of the segmented copy finds the source of ascending output offsets. Work is
 * divided by output bytes, so it is balanced whatever the lengths of the segments are. */
#ifndef RG_CL_GPU_SEGMENT_CURSOR_H
#define RG_CL_GPU_SEGMENT_CURSOR_H

#include "cl/common/params/segmented_copy.h"
#include "cl/gpu/kernel.h"

#define RG_SOURCE_FIELD(index) , *source_##index
typedef struct rg_segment_cursor {
    bool is_packed, is_list;
    rg_integers offsets, ranges;
    const __global uchar *source RG_EACH_EXTRA_SOURCE(RG_SOURCE_FIELD);
    long first_row;
    long segment; /* of the last offset, or -1 before the first */
} rg_segment_cursor;

/* The parameters, and the fields of the cursor, for the further sources of a list. */
#define RG_SOURCE_PARAMETER(index) RG_BUFFER(const uchar, source_##index),
#define RG_SOURCE_VALUE(index) , source_##index + source_##index##_view.offset

/* Checks the ranges and writes the count. Returns how many bytes of the output to write. */
RG_INLINE long rg_begin_cursor(rg_segment_cursor *cursor, const rg_segmented_copy_params *params,
                               const rg_kernel_status *status, rg_integers count)
{
    if (status->is_skipped)
        return 0;
    rg_check_own_value(status, RG_COPY_ARGUMENT_RANGES, params->range_limit, params->max_length,
                       params->range_step == 1 ? RG_CHECK_OFFSETS : RG_CHECK_SLICES, cursor->ranges,
                       params->unchecked_count);
    cursor->segment = -1;
    return rg_begin_segmented_copy(params, cursor->is_packed, status, count, cursor->offsets,
                                   &cursor->first_row);
}

/* Moves to the segment that holds output byte `offset`, and returns its layout. */
RG_INLINE rg_segment_layout rg_seek_cursor(rg_segment_cursor *cursor,
                                           const rg_segmented_copy_params *params, long offset)
{
    if (cursor->is_packed) {
        const long row = cursor->first_row + rg_divide_index(offset, params->row_divisor);
        cursor->segment =
            rg_seek_segment(cursor->offsets, params->segment_count, cursor->segment, row);
    } else {
        cursor->segment = rg_divide_index(offset, params->segment_divisor);
    }
    return rg_get_segment_layout(params, cursor->is_packed, cursor->is_list, cursor->offsets,
                                 cursor->first_row, cursor->ranges, cursor->segment);
}

/* The first source row of a segment. */
RG_INLINE const __global uchar *rg_get_source_rows(const rg_segment_cursor *cursor,
                                                   const rg_segment_layout *layout)
{
    const __global uchar *source = cursor->source;
#define RG_SELECT_SOURCE(index)                                                                    \
    const __global uchar *source_##index = cursor->source_##index;                                 \
    source = layout->buffer_index == (index) ? source_##index : source;
    RG_EACH_EXTRA_SOURCE(RG_SELECT_SOURCE)
    return source + layout->source_offset;
}

/* The pattern at an offset that is not copied. */
RG_INLINE ulong rg_get_fill_pattern(const rg_segmented_copy_params *params,
                                    const rg_segment_layout *layout, long offset)
{
    const ulong before = params->before, fill = params->fill;
    return offset >= layout->before_begin && offset < layout->copy_begin ? before : fill;
}

#endif
