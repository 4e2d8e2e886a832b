/* Best-fit decreasing bin packing, for the body of a call that runs on the host. */
#ifndef RG_OPS_BLOCKS_BEST_FIT_H
#define RG_OPS_BLOCKS_BEST_FIT_H

#include "ops/blocks/result_list.h"

/* Packs `item_count` items, whose `lengths` are in [0, capacity]. Lists them bin by bin in the
 * optional `order`, and appends the offsets of the bins to `bin_offsets`. */
void rg_pack_best_fit(rg_result_list *bin_offsets, rg_address order, rg_address lengths,
                      int64_t item_count, int64_t capacity);

#endif
