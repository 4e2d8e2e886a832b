/* Attention masks from segment ids, and as lists of tiles. */
#ifndef RG_PRIMITIVES_MODEL_MASKS_H
#define RG_PRIMITIVES_MODEL_MASKS_H

#include "primitives/sequence_masks.h"

#include <ragged/collate.h>

void rg_write_segment_mask(rg_call *call, const rg_tensor *out, const rg_tensor *segment_ids,
                           rg_window window);
/* Checks the offsets. NULL `k_offsets` are `q_offsets`. */
void rg_write_block_mask(rg_call *call, const rg_block_lists *out, const rg_tensor *q_offsets,
                         const rg_tensor *k_offsets, rg_window window, int64_t block_size);

#endif
