/* Conversions among offsets, lengths and ids, which have been checked. */
#include "cl/common/params/segment_ids.h"
#include "cl/common/tuning.h"
#include "cl/cpu/kernel.h"

/* Writes elements [begin, ramp.end). Where the task has more elements, it writes whole steps that
 * the next ramps overwrite, so that short segments cost no mispredicted branch. */
RG_INLINE void write_ramp(GLOBAL u8 *output, int size, rg_ramp ramp, i64 begin, i64 task_end)
{
    const i64 count = ramp.end - begin;
    output += begin * size;
    if (ramp.end + RG_CPU_RAMP_STEP > task_end) {
        for (i64 i = 0; i < count; i++)
            rg_store(output, i, size, ramp.first + ramp.slope * (u64)i);
        return;
    }
    i64 step_begin = 0;
    do {
        const u64 first = ramp.first + ramp.slope * (u64)step_begin;
        for (u32 i = 0; i < RG_CPU_RAMP_STEP; i++)
            rg_store(output + step_begin * size, i, size, first + ramp.slope * i);
        step_begin += RG_CPU_RAMP_STEP;
    } while (step_begin < count);
}

RG_INLINE void write_task_ids(const rg_segment_ids_params *params, const rg_task *task,
                              GLOBAL u8 *output, rg_id_inputs inputs, i64 end, int kind, int size)
{
    const rg_segment_ids_params local_params = *params;
    i64 index = task->begin;
    i64 segment =
        rg_find_segment(inputs.offsets, params->segment_count, inputs.batch.begin + index);
    while (index < end) {
        rg_ramp ramp =
            rg_get_ramp(&local_params, kind, size, &task->status, &inputs, segment, index);
        /* A segment has one ramp, or one for each page. */
        segment += kind != RG_IDS_SLOT || ramp.end <= index;
        ramp.end = rg_min(ramp.end, end);
        ramp.slope = kind == RG_IDS_SLOT ? ramp.slope : kind == RG_IDS_POSITION; /* a constant */
        write_ramp(output, size, ramp, index, end);
        index = ramp.end;
    }
}

/* Items are output elements, at least one. */
typedef rg_segment_ids_params write_ids_params;
#define write_ids_buffers(ARRAY, INTEGERS)                                                         \
    ARRAY(u8, output)                                                                              \
    INTEGERS(count) INTEGERS(offsets) INTEGERS(starts) INTEGERS(table) ARRAY(const u8, values)
RG_PLAIN_CPU_KERNEL(write_ids)
{
    rg_id_inputs inputs = {offsets, starts, table, values, {0, 0}};
    const i64 end = rg_min(task->end, rg_begin_ids(params, &task->status, &inputs, count));
#define WRITE_IDS(KIND, SIZE)                                                                      \
    if (params->kind == (KIND) && params->element_size == (SIZE) && task->begin < end)             \
    write_task_ids(params, task, output, inputs, end, KIND, SIZE)
    WRITE_IDS(RG_IDS_SEGMENT, 4);
    WRITE_IDS(RG_IDS_SEGMENT, 8);
    WRITE_IDS(RG_IDS_POSITION, 4);
    WRITE_IDS(RG_IDS_POSITION, 8);
    WRITE_IDS(RG_IDS_SLOT, 4);
    WRITE_IDS(RG_IDS_SLOT, 8);
    WRITE_IDS(RG_IDS_REPEATED, 1);
    WRITE_IDS(RG_IDS_REPEATED, 2);
    WRITE_IDS(RG_IDS_REPEATED, 4);
    WRITE_IDS(RG_IDS_REPEATED, 8);
    if (params->kind == RG_IDS_SLOT) {
        const i64 spare_end = rg_min(task->end, params->capacity) * params->element_size;
        for (i64 i = rg_max(end, task->begin) * params->element_size; i < spare_end; i++)
            output[i] = 0xff;
    }
}

/* Items are segments. */
typedef rg_offsets_params subtract_offsets_params;
#define subtract_offsets_buffers(ARRAY, INTEGERS) INTEGERS(lengths) INTEGERS(offsets)
RG_PLAIN_CPU_KERNEL(subtract_offsets)
{
    i64 max_length = 0;
#define SUBTRACT_OFFSETS                                                                           \
    for (i64 i = task->begin, end = task->end; i < end; i++) {                                     \
        const i64 length = rg_load_integer(offsets, i + 1) - rg_load_integer(offsets, i);          \
        max_length = rg_max(max_length, length);                                                   \
        rg_store_integer(lengths, i, length);                                                      \
    }
    RG_WITH_INTEGER_TYPE(offsets, RG_WITH_INTEGER_TYPE(lengths, SUBTRACT_OFFSETS))
    rg_check_integer_fits(&task->status, lengths, max_length);
}

/* Items are offsets, and the ids are sorted. */
typedef rg_offsets_params find_id_offsets_params;
#define find_id_offsets_buffers(ARRAY, INTEGERS) INTEGERS(offsets) INTEGERS(ids)
RG_PLAIN_CPU_KERNEL(find_id_offsets)
{
    const i64 id_count = params->id_count;
    i64 offset = 0, distance = id_count;
    for (i64 i = task->begin; i < task->end; i++) {
        /* A segment is usually about as long as the one before it. */
        while (distance < id_count - offset && rg_load_integer(ids, offset + distance) < i)
            distance *= 2;
        const i64 next =
            rg_lower_bound(ids, offset, offset + rg_min(distance, id_count - offset), i);
        distance = 2 * rg_min(next - offset, distance / 2) + 4;
        offset = next;
        rg_store_checked_integer(&task->status, offsets, i, offset);
    }
}
