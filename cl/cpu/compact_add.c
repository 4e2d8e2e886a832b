/* unpacked[mask] += packed. Signed integers are added as the unsigned type of their size. */
#include "cl/cpu/compact_rows.h"

typedef rg_compact_params add_selected_params;
#define add_selected_buffers RG_COMPACT_BUFFERS
RG_CPU_KERNEL(add_selected, DTYPE, RG_ALL_TYPES & ~RG_SIGNED_TYPES)
{
    const rg_element_move move = {RG_COMPACT_ADD, rg_element_size(DTYPE), DTYPE};
    rg_run_compaction(params, task, move, params->moves_rows, packed, unpacked, mask_index,
                      dimensions, total);
}
