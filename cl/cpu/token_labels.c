/* The positions, labels and segment ids of packed rows. Items are elements, and a task writes the
 * cu_seqlens entries of the sequences that end within it. */
#include "cl/common/params/token_labels.h"
#include "cl/cpu/kernel.h"

RG_INLINE void copy_labels(const rg_task *task, GLOBAL i64 *labels, const GLOBAL u8 *values,
                           i64 first, i64 count, i64 stride, int dtype)
{
    for (i64 i = 0; i < count; i++)
        labels[i] = rg_load_label(&task->status, values, first + i, stride, dtype);
}

/* The types of real corpora, when contiguous, get vectorised loops. */
RG_INLINE void copy_labels_of_any_type(const rg_label_params *params, const rg_task *task,
                                       GLOBAL i64 *labels, const GLOBAL u8 *values, i64 first,
                                       i64 count)
{
    switch (params->value_stride == 1 ? params->value_dtype : RG_BOOL) {
    case RG_UINT16: copy_labels(task, labels, values, first, count, 1, RG_UINT16); break;
    case RG_UINT32: copy_labels(task, labels, values, first, count, 1, RG_UINT32); break;
    case RG_INT32: copy_labels(task, labels, values, first, count, 1, RG_INT32); break;
    case RG_INT64: copy_labels(task, labels, values, first, count, 1, RG_INT64); break;
    default:
        copy_labels(task, labels, values, first, count, params->value_stride,
                    (int)params->value_dtype);
        break;
    }
}

/* Sets elements [begin, end) of an optional array to first_value, first_value + step... */
RG_INLINE void write_progression(rg_integers out, i64 begin, i64 end, i64 first_value, i64 step)
{
    if (!out.data)
        return;
    RG_WITH_INTEGER_TYPE(out, for (i64 i = 0; i < end - begin; i++)
                                  rg_store_integer(out, begin + i, first_value + i * step);)
}

typedef rg_label_params write_token_labels_params;
#define write_token_labels_buffers(ARRAY, INTEGERS)                                                \
    INTEGERS(position_ids)                                                                         \
    INTEGERS(labels)                                                                               \
    INTEGERS(segment_ids)                                                                          \
    INTEGERS(cu_seqlens)                                                                           \
    ARRAY(const u8, values)                                                                        \
    INTEGERS(offsets) ARRAY(const i64, slices) ARRAY(const i64, sequence_ids)
RG_PLAIN_CPU_KERNEL(write_token_labels)
{
    const rg_range sequences = rg_find_segment_range(offsets, params->sequence_count, task->begin,
                                                     rg_min(task->end, params->element_count));
    if (task->status.is_first && cu_seqlens.data)
        rg_store_integer(cu_seqlens, 0, 0);
    for (i64 s = sequences.begin; s < sequences.end; s++) {
        const i64 start = rg_load_integer(offsets, s), stop = rg_load_integer(offsets, s + 1);
        const i64 begin = rg_max(start, task->begin), end = rg_min(stop, task->end);
        if (cu_seqlens.data && end == stop)
            rg_store_integer(cu_seqlens, s + 1, stop);
        write_progression(position_ids, begin, end, begin - start, 1);
        write_progression(segment_ids, begin, end, sequence_ids[s], 0);
        const i64 position =
            rg_clamp(rg_get_first_labelled_position(sequence_ids[s]), begin - start, end - start);
        write_progression(labels, begin, start + position, params->ignore_index, 0);
        if (labels.data)
            copy_labels_of_any_type(params, task, (GLOBAL i64 *)labels.data + start + position,
                                    values, slices[2 * s] + position, end - start - position);
    }
}
