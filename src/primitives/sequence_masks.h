/* Masks that follow from lengths or offsets. A float `out` receives an additive mask. */
#ifndef RG_PRIMITIVES_SEQUENCE_MASKS_H
#define RG_PRIMITIVES_SEQUENCE_MASKS_H

#include "cl/common/params/interval_mask.h"
#include "primitives/dense.h"

/* With GPU kernels each of these two is one launch, checks included. */
void rg_write_length_mask(rg_call *call, const rg_tensor *out, const rg_tensor *lengths,
                          rg_side side);
/* NULL `k_offsets` are `q_offsets`. */
void rg_write_attention_mask(rg_call *call, const rg_tensor *out, const rg_tensor *q_offsets,
                             const rg_tensor *k_offsets, rg_window window);

/* The element size and the two patterns of a mask of type `dtype`; all other fields are 0. */
rg_interval_mask_params rg_describe_mask_elements(rg_dtype dtype);

#endif
