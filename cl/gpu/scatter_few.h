/* Scatters of at most one tile of updates, in one launch. Each work-group has one update, and
 * checks every index itself, so an invalid one stops all work-groups before any store. */
#ifndef RG_CL_GPU_SCATTER_FEW_H
#define RG_CL_GPU_SCATTER_FEW_H

#include "cl/common/params/scatter.h"
#include "cl/gpu/index_space.h"

typedef struct rg_row_claim {
    long offset;      /* of the row that the work-group's update selects */
    uint match_set;   /* bit k: this work-item's item k of the tile selects the same row */
    bool is_rejected; /* by this work-item */
} rg_row_claim;

/* `update` gets its row unless some work-item rejects it: for an invalid index, for padding, or for
 * another update of that row, which is an earlier one with `first_wins` and else a later one. */
RG_INLINE rg_row_claim rg_claim_row(const rg_kernel_status *status,
                                    const rg_gpu_scatter_params *params,
                                    __global const rg_space_dimension *outer,
                                    const rg_integers *indices, uint update, bool first_wins)
{
    rg_row_claim claim = {0, 0, status->is_skipped};
    /* Step 0 locates `update` itself, so that the kernel has one copy of the addressing code. */
#pragma unroll 1
    for (uint step = 0; step * GROUP_SIZE < params->updates.count + GROUP_SIZE; step++) {
        const uint other = step == 0 ? update : RG_TILE_ITEM(0, step - 1);
        const rg_indexed_items item = rg_locate_indexed_items(status, &params->updates, outer,
                                                              &params->terms, indices, other, 1);
        claim.is_rejected |= item.has_error;
        if (step == 0) {
            claim.offset = item.offsets[0];
            claim.is_rejected |= item.selected_set == 0;
        } else if (item.selected_set != 0 && item.offsets[0] == claim.offset) {
            claim.match_set |= 1U << (step - 1);
            claim.is_rejected |= first_wins ? other < update : other > update;
        }
    }
    return claim;
}

#endif
