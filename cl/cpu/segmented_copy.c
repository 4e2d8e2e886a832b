/* The segmented copy. Items are bytes of the output, at least one, in tasks of whole elements. With
 * BY_ELEMENT, elements change type or source rows are not dense. */
#include "cl/common/params/segmented_copy.h"
#include "cl/cpu/copy_bytes.h"
#include "cl/cpu/kernel.h"

typedef rg_segmented_copy_params copy_segments_params;

#define PREFETCH_SEGMENTS 8

/* This and copy_elements write bytes [first, first + byte_count) of the rows of one range. */
RG_INLINE void copy_rows(const copy_segments_params *params, const rg_task *task, GLOBAL u8 *output,
                         const GLOBAL u8 *source, i64 first, i64 byte_count)
{
    if (params->is_contiguous) {
        rg_copy_bytes(task, output, source + first, byte_count);
        return;
    }
    const i64 row_bytes = params->row_bytes;
    if (first >= row_bytes) {
        source += first / row_bytes * params->row_stride;
        first %= row_bytes;
    }
    for (;; first = 0, source += params->row_stride) {
        const i64 span_bytes = rg_min(row_bytes - first, byte_count);
        rg_copy_bytes(task, output, source + first, span_bytes);
        output += span_bytes;
        byte_count -= span_bytes;
        if (byte_count == 0)
            break;
    }
}

/* Returns whether every element fits. */
RG_INLINE bool convert_span(const rg_task *task, GLOBAL u8 *output, const GLOBAL u8 *source,
                            i64 count, int from, int to)
{
    const int source_size = rg_element_size(from), output_size = rg_element_size(to);
    u32 is_invalid = 0;
    RG_EACH_CHUNK (begin, end, task, 0, count) {
        GLOBAL u8 *chunk =
            rg_reserve_output(task, output + begin * output_size, (end - begin) * output_size);
        for (i64 i = 0; i < end - begin; i++) {
            const u64 bits = rg_load(source, begin + i, source_size);
            is_invalid |= !rg_is_convertible(bits, from, to);
            rg_store(chunk, i, output_size, rg_convert(bits, from, to));
        }
    }
    return !is_invalid;
}

/* The conversions of token ids and of activations, which get vectorised loops. */
/* clang-format off */
#define EACH_COMMON_CONVERSION(DO)                                                                 \
    DO(RG_UINT8, RG_INT32) DO(RG_UINT8, RG_INT64) DO(RG_UINT16, RG_INT32) DO(RG_UINT16, RG_INT64)  \
    DO(RG_INT16, RG_INT64) DO(RG_INT32, RG_INT64) DO(RG_UINT32, RG_INT64) DO(RG_INT64, RG_INT32)   \
    DO(RG_FLOAT32, RG_BFLOAT16) DO(RG_BFLOAT16, RG_FLOAT32)
/* clang-format on */

RG_INLINE void copy_elements(const copy_segments_params *params, const rg_task *task,
                             GLOBAL u8 *output, const GLOBAL u8 *source, i64 first, i64 byte_count,
                             const GLOBAL i64 *column_offsets, i64 segment)
{
    const int source_size = rg_element_size(params->source_dtype);
    const int size_shift = rg_trailing_zeros((u64)params->output_size);
    const i64 count = byte_count >> size_shift, column_count = params->row_bytes >> size_shift;
    i64 column = first >> size_shift;
#define CONVERT_SPAN(from, to)                                                                     \
    if (params->source_dtype == (from) && params->output_dtype == (to) &&                          \
        convert_span(task, output, source + column * source_size, count, from, to))                \
        return;
    if (params->is_contiguous) {
        EACH_COMMON_CONVERSION(CONVERT_SPAN)
    }
    if (column >= column_count) {
        source += column / column_count * params->row_stride;
        column %= column_count;
    }
    for (i64 i = 0; i < count; i++) {
        const u64 bits = rg_load(source + rg_get_column_offset(column_offsets, column, source_size),
                                 0, source_size);
        rg_store(output, i, params->output_size,
                 rg_convert_segment_element(params, &task->status, segment, bits));
        if (++column == column_count) {
            column = 0;
            source += params->row_stride;
        }
    }
}

RG_INLINE void fill_range(const rg_task *task, GLOBAL u8 *output, u64 pattern, i64 begin, i64 end)
{
    if (begin < end)
        rg_fill_bytes(task, output + begin, pattern, end - begin);
}

typedef struct {
    GLOBAL u8 *output;
    rg_integers offsets, ranges;
    const GLOBAL i64 *column_offsets;
    const GLOBAL u8 *const *sources;
    i64 first_row;
} copy_buffers;

/* Writes the part of these segments that lies within `bytes` of the output. */
RG_INLINE void write_segments(const copy_segments_params *params, const rg_task *task,
                              const copy_buffers *buffers, rg_range segments, rg_range bytes,
                              bool is_by_element)
{
    GLOBAL u8 *output = buffers->output;
    const GLOBAL u8 *source = buffers->sources[0];
    const rg_integers ranges = buffers->ranges;
    const i64 begin = bytes.begin, end = bytes.end;
    const i64 prefetch_end =
        params->range_step == 2 && !params->is_list ? segments.end - PREFETCH_SEGMENTS : 0;

    for (i64 segment = segments.begin; segment < segments.end; segment++) {
        const rg_segment_layout layout =
            rg_get_segment_layout(params, params->is_packed, params->is_list, buffers->offsets,
                                  buffers->first_row, ranges, segment);
        if (segment < prefetch_end)
            rg_prefetch_bytes(source + rg_load_integer(ranges, 2 * (segment + PREFETCH_SEGMENTS)) *
                                           params->row_stride,
                              2 * (i64)RG_CACHE_LINE);
        const i64 copy_begin = rg_max(layout.copy_begin, begin);
        const i64 copy_end = rg_min(layout.copy_end, end);
        if (layout.begin < layout.copy_begin) {
            fill_range(task, output, params->fill, rg_max(layout.begin, begin),
                       rg_min(layout.before_begin, end));
            fill_range(task, output, params->before, rg_max(layout.before_begin, begin),
                       rg_min(layout.copy_begin, end));
        }
        if (copy_begin < copy_end) {
            const GLOBAL u8 *rows = buffers->sources[layout.buffer_index] + layout.source_offset;
            if (is_by_element)
                copy_elements(params, task, output + copy_begin, rows,
                              copy_begin - layout.copy_begin, copy_end - copy_begin,
                              buffers->column_offsets, segment);
            else
                copy_rows(params, task, output + copy_begin, rows, copy_begin - layout.copy_begin,
                          copy_end - copy_begin);
        }
        if (layout.copy_end < layout.end)
            fill_range(task, output, params->fill, rg_max(layout.copy_end, begin),
                       rg_min(layout.end, end));
    }
}

/* clang-format off */
#define copy_segments_buffers(ARRAY, INTEGERS)                                                     \
    ARRAY(u8, output) INTEGERS(count) INTEGERS(offsets) INTEGERS(ranges)                           \
    ARRAY(const i64, column_offsets) ARRAY(const u8, source)                                       \
    ARRAY(const u8, source_1) ARRAY(const u8, source_2) ARRAY(const u8, source_3)                  \
    ARRAY(const u8, source_4) ARRAY(const u8, source_5) ARRAY(const u8, source_6)                  \
    ARRAY(const u8, source_7) ARRAY(const u8, source_8)
/* clang-format on */
#define LIST_SOURCE(index) , source_##index
RG_CPU_KERNEL(copy_segments, BY_ELEMENT, RG_FIRST_VALUES(2))
{
    const copy_segments_params copy = *params;
    const GLOBAL u8 *sources[RG_MAX_SOURCE_BUFFERS] = {source RG_EACH_EXTRA_SOURCE(LIST_SOURCE)};
    i64 first_row;
    const i64 begin = task->begin;
    const i64 end = rg_min(task->end, rg_begin_segmented_copy(&copy, copy.is_packed, &task->status,
                                                              count, offsets, &first_row));
    if (begin >= end)
        return;
    const i64 unit_bytes = copy.is_packed ? copy.row_bytes : copy.width * copy.row_bytes;
    rg_range segments = {begin / unit_bytes, (end - 1) / unit_bytes + 1};
    if (copy.is_packed)
        segments = rg_find_segment_range(offsets, copy.segment_count, first_row + segments.begin,
                                         first_row + segments.end);
    const copy_buffers buffers = {output, offsets, ranges, column_offsets, sources, first_row};
    const rg_range bytes = {begin, end};

    /* Short sequences are bound by the work for each, so the common cases get constant fields. */
    const bool is_plain = !BY_ELEMENT && copy.is_contiguous && !copy.is_list && copy.shift == 0;
    copy_segments_params plain = copy;
    plain.is_contiguous = true;
    plain.is_list = false;
    plain.shift = 0;
    if (is_plain && copy.ranges_fill_segments) {
        plain.is_packed = plain.ranges_fill_segments = true;
        plain.pads_left = plain.keeps_end = false;
        write_segments(&plain, task, &buffers, segments, bytes, false);
    } else if (is_plain && !copy.is_packed) {
        plain.is_packed = plain.ranges_fill_segments = false;
        write_segments(&plain, task, &buffers, segments, bytes, false);
    } else {
        write_segments(&copy, task, &buffers, segments, bytes, BY_ELEMENT);
    }
}
