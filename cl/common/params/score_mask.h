/* Parameters and element functions of the threshold and Bernoulli kernels. */
#ifndef RG_CL_PARAMS_SCORE_MASK_H
#define RG_CL_PARAMS_SCORE_MASK_H

#include "cl/common/divide.h"
#include "cl/common/exp_log.h"
#include "cl/common/philox.h"
#include "cl/common/score_rows.h"

typedef struct rg_bernoulli {
    u64 seed, first_row;
    u64 first_column; /* unless each row has its own */
    float inverse_temperature;
    u32 unused;
} rg_bernoulli;

typedef struct {
    rg_score_rows rows;
    i64 element_count;
    rg_divisor_32 width_divisor; /* for GPU kernels, if element_count is below 2^32 */
    i64 threshold_key;           /* keys above it are selected */
    rg_bernoulli bernoulli;
} rg_score_mask_params;

RG_INLINE u64 rg_get_first_column(const rg_bernoulli *bernoulli, rg_integers first_columns,
                                  i64 row_index)
{
    return first_columns.data ? (u64)rg_load_integer(first_columns, row_index)
                              : bernoulli->first_column;
}

/* Whether draw + 1 <= probability * 2^32, so that a probability below 2^-32 is never selected.
 * `is_tempered` is inverse_temperature != 1. */
RG_INLINE bool rg_is_bernoulli_success(u64 logprob_bits, u32 draw, float inverse_temperature,
                                       bool is_tempered, int dtype)
{
    const float logprob = (float)rg_to_widest_float(logprob_bits, dtype), steps = (float)draw + 1;
    if (!is_tempered)
        return steps <= rg_exp(logprob) * 0x1p32F;
    const float complement = logprob > -RG_LN2 / 2 ? -rg_expm1_small(logprob) : 1 - rg_exp(logprob);
    const float odds_against = rg_exp((rg_log(complement) - logprob) * inverse_temperature);
    return ((logprob > -0x1p-120F) | (steps * (1 + odds_against) <= 0x1p32F)) &
           (logprob >= -0x1.fffffep127F);
}

#endif
