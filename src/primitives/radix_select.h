/* Selects the k best scores of each row without sorting the row. Rows have at most
 * RG_MAX_SELECT_LENGTH elements. GPU kernels take one launch for short rows and five for long. */
#ifndef RG_PRIMITIVES_RADIX_SELECT_H
#define RG_PRIMITIVES_RADIX_SELECT_H

#include "cl/common/params/radix_select.h"
#include "primitives/scores.h"

/* Writes the whole of `mask`, which is row-major with the shape of the float scores. */
void rg_mark_largest(rg_call *call, rg_address mask, const rg_scores *scores,
                     const rg_selection *selection);

/* Writes [rows, k] `values` and `indices`, best first; either may be RG_NULL_ADDRESS. Rows are full
 * or padded on the right, of any type but bool. A k above RG_GPU_TOPK_RUN_LENGTH adds launches. */
void rg_select_sorted(rg_call *call, rg_address values, rg_address indices, const rg_scores *scores,
                      int64_t k, bool selects_largest);

#endif
