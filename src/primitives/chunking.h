/* The arithmetic of dynamic chunking on row-major float32 or float64 arrays, for the body of a
 * call. `offsets` must have been checked against the row count. */
#ifndef RG_PRIMITIVES_CHUNKING_H
#define RG_PRIMITIVES_CHUNKING_H

#include "cl/common/params/chunking.h"
#include "runtime/call.h"

/* As rg_boundary_logprobs, from the projected rows. `previous` may be RG_NULL_ADDRESS. */
void rg_compute_cosine_logprobs(rg_call *call, rg_dtype dtype, const rg_cosine_params *params,
                                rg_address output, rg_address queries, rg_address keys,
                                rg_address offsets, rg_address previous);

/* As rg_segment_ema. `initial` may be RG_NULL_ADDRESS. It sets params.zeros_per_group itself. */
void rg_compute_segment_ema(rg_call *call, rg_dtype dtype, rg_ema_params params, rg_address output,
                            rg_address values, rg_address weights, rg_address offsets,
                            rg_address initial);

#endif
