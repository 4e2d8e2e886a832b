/* The compaction kernels that only move data. ELEMENT_SIZE is 0 for rows of any length. */
#include "cl/cpu/compact_rows.h"

typedef rg_compact_params get_selected_params, put_selected_params, list_selected_params;

#define get_selected_buffers RG_COMPACT_BUFFERS
RG_CPU_KERNEL(get_selected, ELEMENT_SIZE, RG_ELEMENT_SIZES | 1U)
{
    const rg_element_move move = {RG_COMPACT_GET, ELEMENT_SIZE, 0};
    rg_run_compaction(params, task, move, ELEMENT_SIZE == 0, packed, unpacked, mask_index,
                      dimensions, total);
}

#define put_selected_buffers RG_COMPACT_BUFFERS
RG_CPU_KERNEL(put_selected, ELEMENT_SIZE, RG_ELEMENT_SIZES | 1U)
{
    const rg_element_move move = {RG_COMPACT_PUT, ELEMENT_SIZE, 0};
    rg_run_compaction(params, task, move, ELEMENT_SIZE == 0, packed, unpacked, mask_index,
                      dimensions, total);
}

#if !defined(__OPENCL_C_VERSION__) || ELEMENT_SIZE >= 4
#define list_selected_buffers RG_COMPACT_BUFFERS
RG_CPU_KERNEL(list_selected, ELEMENT_SIZE, 1U << 4 | 1U << 8)
{
    const rg_element_move move = {RG_COMPACT_POSITIONS, ELEMENT_SIZE, 0};
    rg_run_compaction(params, task, move, false, packed, unpacked, mask_index, dimensions, total);
}
#endif

/* Items are entries of `offsets`, and with closes_offsets those of `packed` too. It ignores
 * ELEMENT_SIZE, and is here to share the program of the kernel that it follows. */
typedef rg_compact_params write_selection_offsets_params;
#define write_selection_offsets_buffers(ARRAY, INTEGERS)                                           \
    ARRAY(u8, packed) ARRAY(u8, mask_index) INTEGERS(offsets) INTEGERS(boundaries)
RG_CPU_KERNEL(write_selection_offsets, ELEMENT_SIZE, RG_ELEMENT_SIZES | 1U)
{
    const rg_compact_params local_params = *params;
    const rg_mask_index index = rg_open_mask_index(mask_index, params->length, params->invert);
    for (i64 i = task->begin, end = rg_min(task->end, params->offset_count); i < end; i++)
        rg_store_boundary_rank(&task->status, offsets, i,
                               rg_get_rank(&index, rg_get_boundary(&local_params, boundaries, i)));
    const i64 end = params->closes_offsets ? rg_min(task->end, params->row_count + 1) : 0;
    for (i64 i = rg_max(task->begin, rg_count_selected(&index)); i < end; i++)
        rg_store_closing_offset(&task->status, &local_params, packed, boundaries, i);
}
