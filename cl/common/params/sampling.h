/* Parameters and element functions of the token sampling kernels. Everything that decides a token
 * is here, in integers or in float operations that every device rounds alike. */
#ifndef RG_CL_PARAMS_SAMPLING_H
#define RG_CL_PARAMS_SAMPLING_H

#include "cl/common/exp_log.h"
#include "cl/common/philox.h"
#include "cl/common/score_rows.h"

/* Indices into the launch's argument names. */
enum { RG_SAMPLING_TOP_P, RG_SAMPLING_TOP_K, RG_SAMPLING_MIN_P, RG_SAMPLING_TEMPERATURE };

/* Row `position` of a parameter has the bits `value`, of type `detail`; `limit` is its index. */
#define RG_DEVICE_ERROR_SAMPLING_PARAMETER RG_DEVICE_ERROR_CUSTOM

/* A number of any type for each row. */
typedef struct rg_row_parameter {
    u64 bits;   /* for every row, if the parameter's buffer is null */
    i64 stride; /* in elements */
    i64 dtype;
} rg_row_parameter;

typedef struct {
    i64 length, row_stride; /* of the logits */
    i64 allowed_stride;     /* in bytes */
    i64 allowed_is_packed;  /* one bit for each token, and not one byte */
    rg_row_parameter top_p, top_k, min_p, temperature, seed, step;
    i64 chunk_length, chunks_per_row; /* GPU kernels */
} rg_sampling_params;

/* The parameters of one row. */
typedef struct rg_sampler {
    u64 draw;
    u64 top_p_fraction; /* in units of 2^-64 */
    i64 top_k;          /* 0 if it drops nothing */
    i64 min_key;        /* the lowest key that top_k and top_p keep, once they have been applied */
    float min_weight, inverse_temperature;
    u32 uses_top_p, is_greedy;
} rg_sampler;

/* What GPU kernels keep for each row, and for each of its chunks. */
typedef struct rg_sampling_state {
    rg_sampler sampler;
    u64 remaining; /* the count or the weight to take from the candidates */
    u32 candidate_count, unused;
} rg_sampling_state;

typedef struct rg_sampling_chunk {
    i64 max_key, max_column; /* the first maximum among the allowed tokens */
    u64 weight;              /* of the tokens that are kept */
} rg_sampling_chunk;

/* The key of the lowest finite logit. */
RG_INLINE i64 rg_get_min_token_key(int dtype)
{
    return 1 - rg_get_infinity_bits(dtype);
}

RG_INLINE u64 rg_load_row_parameter(rg_row_parameter parameter, const GLOBAL u8 *values, i64 row)
{
    return values ? rg_load(values, row * parameter.stride, rg_element_size((int)parameter.dtype))
                  : parameter.bits;
}

RG_INLINE i64 rg_load_integer_parameter(rg_row_parameter parameter, const GLOBAL u8 *values,
                                        i64 row)
{
    return rg_to_integer(rg_load_row_parameter(parameter, values, row), (int)parameter.dtype);
}

/* A float32 in [0, limit]. Subnormals become 0, since some devices flush them. */
RG_INLINE float rg_load_float_parameter(const rg_kernel_status *status, int argument_index,
                                        rg_row_parameter parameter, const GLOBAL u8 *values,
                                        i64 row, float limit)
{
    const u64 bits = rg_load_row_parameter(parameter, values, row);
    const int dtype = (int)parameter.dtype;
    float value = rg_is_float(dtype) ? (float)rg_to_widest_float(bits, dtype)
                                     : (float)rg_to_integer(bits, dtype);
    value = (as_uint(value) & 0x7fffffff) < 0x800000 ? 0 : value;
    if (as_uint(value) <= as_uint(limit))
        return value;
    rg_report_argument_error(status, argument_index, RG_DEVICE_ERROR_SAMPLING_PARAMETER, row,
                             (i64)bits, argument_index, dtype);
    return limit;
}

/* Reads and checks the parameters of one row. */
RG_INLINE rg_sampler rg_make_sampler(const rg_kernel_status *status,
                                     const rg_sampling_params *params, i64 row,
                                     const GLOBAL u8 *top_ps, const GLOBAL u8 *top_ks,
                                     const GLOBAL u8 *min_ps, const GLOBAL u8 *temperatures,
                                     const GLOBAL u8 *seeds, const GLOBAL u8 *steps, int dtype)
{
    const float top_p =
        rg_load_float_parameter(status, RG_SAMPLING_TOP_P, params->top_p, top_ps, row, 1);
    const float min_p =
        rg_load_float_parameter(status, RG_SAMPLING_MIN_P, params->min_p, min_ps, row, 1);
    const float temperature = rg_load_float_parameter(
        status, RG_SAMPLING_TEMPERATURE, params->temperature, temperatures, row, 0x1.fffffep127F);
    const i64 top_k = rg_load_integer_parameter(params->top_k, top_ks, row);
    if (top_k < 0 && rg_is_signed((int)params->top_k.dtype))
        rg_report_argument_error(status, RG_SAMPLING_TOP_K, RG_DEVICE_ERROR_NEGATIVE, row, top_k, 0,
                                 0);
    u32 draws[4];
    rg_generate_draws(draws, (u64)rg_load_integer_parameter(params->seed, seeds, row),
                      (u64)rg_load_integer_parameter(params->step, steps, row), 0);

    rg_sampler sampler;
    sampler.draw = (u64)draws[1] << 32 | draws[0];
    sampler.is_greedy = temperature == 0;
    sampler.uses_top_p = !sampler.is_greedy && top_p < 1;
    sampler.top_p_fraction = top_p < 1 ? (u64)(i64)(top_p * 0x1p62F) << 2 : 0;
    sampler.top_k = sampler.is_greedy || (u64)top_k >= (u64)params->length ? 0 : top_k;
    sampler.min_key = rg_get_min_token_key(dtype);
    const float min_weight = min_p * 0x1p32F, truncated = (float)(i64)min_weight;
    sampler.min_weight = truncated < min_weight ? truncated + 1 : truncated;
    /* rg_long_divide needs a divisor of at least 1. */
    const float clamped = temperature < 0x1p-60F  ? 0x1p-60F
                          : temperature > 0x1p60F ? 0x1p60F
                                                  : temperature;
    sampler.inverse_temperature = rg_long_divide(0x1p60F, clamped * 0x1p60F);
    return sampler;
}

/* logit - max, given their keys. It is 0 for a maximum of +inf too. */
RG_INLINE float rg_subtract_max_logit(i64 key, i64 max_key, int dtype)
{
    const u64 bits = rg_key_to_float_bits(key, dtype);
    const u64 max_bits = rg_key_to_float_bits(max_key, dtype);
    const float difference =
        dtype == RG_FLOAT64
            ? (float)(rg_to_widest_float(bits, dtype) - rg_to_widest_float(max_bits, dtype))
            : rg_to_float(bits, dtype) - rg_to_float(max_bits, dtype);
    /* A mask, since GCC makes a branch of a conditional here and then does not vectorise. */
    return as_float(as_uint(difference) & -(u32)rg_is_key_above(max_key, key, dtype));
}

/* 2^32 exp((logit - max) / temperature). The token's weight is its integer part. */
RG_INLINE float rg_compute_token_weight(i64 key, i64 max_key, float inverse_temperature, int dtype)
{
    return rg_exp_negative(rg_subtract_max_logit(key, max_key, dtype) * inverse_temperature) *
           0x1p32F;
}

RG_INLINE bool rg_is_token_kept(const rg_sampler *sampler, i64 key, float weight, int dtype)
{
    return !rg_is_key_above(sampler->min_key, key, dtype) & (weight >= sampler->min_weight);
}

/* The weight that top_p keeps at least: ceil(top_p * total), and no less than 1. */
RG_INLINE u64 rg_get_top_p_weight(const rg_sampler *sampler, u64 total)
{
    const u64 fraction = sampler->top_p_fraction;
    const u64 weight = rg_mul_hi(fraction, total) + (fraction * total != 0);
    return weight + (weight == 0);
}

/* The token is the first whose running weight exceeds this. */
RG_INLINE u64 rg_get_drawn_weight(const rg_sampler *sampler, u64 total)
{
    return rg_mul_hi(sampler->draw, total);
}

/* `allowed` is the row's mask, or null. */
RG_INLINE bool rg_is_token_allowed(const GLOBAL u8 *allowed, bool is_packed, u32 column)
{
    return !allowed || (is_packed ? ((const GLOBAL u32 *)allowed)[column / 32] >> column % 32 & 1
                                  : allowed[column]) != 0;
}

#endif
