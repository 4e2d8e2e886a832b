/* Filters each row of logits and draws a token from it, with no sort. */
#ifndef RG_PRIMITIVES_SAMPLING_H
#define RG_PRIMITIVES_SAMPLING_H

#include "primitives/scores.h"

#include <ragged/sampling.h>

#define RG_MAX_VOCABULARY_SIZE INT32_MAX /* so that the total weight fits 63 bits */

/* Shapes and the options' numbers have been checked. Kernels check the parameters of each row. */
typedef struct rg_sampling_request {
    const rg_tensor *logits;
    const rg_tensor *seeds, *steps; /* NULL to write the mask */
    rg_sampling_options options;
    bool allowed_is_packed;
} rg_sampling_request;

/* `output` is the row-major mask, or an integer for each row. GPU kernels take three launches for
 * tokens and two for the mask; top_k or top_p adds one on short rows and three on long ones. */
void rg_run_sampling(rg_call *call, rg_address output, const rg_sampling_request *request);

#endif
