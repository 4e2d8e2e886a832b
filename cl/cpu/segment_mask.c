/* The attention mask of segment ids. Items are queries. */
#include "cl/common/params/model_masks.h"
#include "cl/cpu/copy_bytes.h"
#include "cl/cpu/kernel.h"

RG_INLINE void write_rows(const rg_interval_mask_params *params, const rg_task *task,
                          GLOBAL u8 *output, rg_integers ids, int size)
{
    const u64 true_pattern = params->true_pattern, false_pattern = params->false_pattern;
    const i64 column_count = params->column_count;
    for (i64 row = task->begin; row < task->end; row++) {
        const rg_segment_query query = rg_get_segment_query(params, ids, row);
        GLOBAL u8 *bytes = output + row * column_count * size;
        rg_fill_bytes(task, bytes, false_pattern, query.columns.begin * size);
        RG_EACH_CHUNK (begin, end, task, query.columns.begin, query.columns.end) {
            GLOBAL u8 *chunk = rg_reserve_output(task, bytes + begin * size, (end - begin) * size);
#define COMPARE_IDS(Id)                                                                            \
    const GLOBAL Id *keys = (const GLOBAL Id *)ids.data + query.first_key + begin;                 \
    for (i64 i = 0; i < end - begin; i++)                                                          \
    rg_store(chunk, i, size, keys[i] == (Id)query.id ? true_pattern : false_pattern)
            if (ids.is_int32) {
                COMPARE_IDS(i32);
            } else {
                COMPARE_IDS(i64);
            }
        }
        rg_fill_bytes(task, bytes + query.columns.end * size, false_pattern,
                      (column_count - query.columns.end) * size);
    }
}

typedef rg_interval_mask_params write_segment_mask_params;
#define write_segment_mask_buffers(ARRAY, INTEGERS) ARRAY(u8, output) INTEGERS(ids)
RG_PLAIN_CPU_KERNEL(write_segment_mask)
{
    switch (params->element_size) {
    case 1: write_rows(params, task, output, ids, 1); break;
    case 2: write_rows(params, task, output, ids, 2); break;
    case 4: write_rows(params, task, output, ids, 4); break;
    default: write_rows(params, task, output, ids, 8); break;
    }
}
