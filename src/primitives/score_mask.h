/* Masks in which each element depends on its own score alone. `mask` is row-major with the scores'
 * shape, and is written whole. */
#ifndef RG_PRIMITIVES_SCORE_MASK_H
#define RG_PRIMITIVES_SCORE_MASK_H

#include "cl/common/params/score_mask.h"
#include "primitives/scores.h"

/* True where the score's sort key is above threshold_key. */
void rg_mark_above_threshold(rg_call *call, rg_address mask, const rg_scores *scores,
                             int64_t threshold_key);

/* `first_columns` has a checked entry for each row, or is RG_NULL_ADDRESS. */
void rg_mark_bernoulli(rg_call *call, rg_address mask, const rg_scores *logprobs,
                       const rg_bernoulli *bernoulli, rg_address first_columns);

#endif
