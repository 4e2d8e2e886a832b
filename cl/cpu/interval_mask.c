/* Length masks and attention masks, from checked lengths or offsets. Items are rows, at least one.
 */
#include "cl/common/params/interval_mask.h"
#include "cl/cpu/copy_bytes.h"
#include "cl/cpu/kernel.h"

typedef rg_interval_mask_params write_interval_mask_params;
#define write_interval_mask_buffers(ARRAY, INTEGERS)                                               \
    ARRAY(u8, output) INTEGERS(query_offsets) INTEGERS(key_offsets)
RG_PLAIN_CPU_KERNEL(write_interval_mask)
{
    const rg_interval_mask_params mask = *params;
    rg_attention_batch batch = {query_offsets, key_offsets, {0, 0}, {0, 0}};
    if (mask.is_attention && !rg_begin_attention(&batch, &task->status, mask.segment_count,
                                                 mask.row_count, mask.column_count))
        return;
    const i64 size = mask.element_size;
    const i64 left = task->column_begin * size, right = task->column_end * size;
    const i64 row_end = left < right ? rg_min(task->end, mask.row_count) : 0;
    i64 segment = -1;
    for (i64 row = task->begin; row < row_end; row++) {
        const rg_range interval = rg_get_mask_interval(&mask, &batch, &segment, row);
        const i64 begin = rg_clamp(interval.begin * size, left, right);
        const i64 end = rg_clamp(interval.end * size, left, right);
        GLOBAL u8 *bytes = output + row * mask.column_count * size;
        if (mask.is_attention || mask.pads_left)
            rg_fill_bytes(task, bytes + left, mask.false_pattern, begin - left);
        rg_fill_bytes(task, bytes + begin, mask.true_pattern, end - begin);
        if (!mask.pads_left)
            rg_fill_bytes(task, bytes + end, mask.false_pattern, right - end);
    }
}
