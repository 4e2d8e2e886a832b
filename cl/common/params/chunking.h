/* Parameters and element functions of the cosine and moving-average kernels. */
#ifndef RG_CL_PARAMS_CHUNKING_H
#define RG_CL_PARAMS_CHUNKING_H

#include "cl/common/integers.h"
#include "cl/common/numeric.h"

#ifdef __OPENCL_C_VERSION__
#define RG_MATH(function, Real) function
#else
#define RG_MATH(function, Real) _Generic((Real)0, float : function##f, default : function)
#endif

typedef struct {
    i64 row_count, sequence_count, feature_count, lookahead;
    u64 min_prob; /* its bits, in the kernel's type */
} rg_cosine_params;

typedef struct {
    i64 row_count, sequence_count, column_count;
    i64 zeros_per_group; /* GPU kernel: the span of elements whose zeros one work-group writes */
} rg_ema_params;

#define RG_NO_BOUNDARY_LOGPROB (-100000)

/* The vectors whose cosine gives a row's result. Without a query, the result is `logprob`. */
typedef struct rg_cosine_operands {
    const GLOBAL u8 *query, *key;
    int logprob;
} rg_cosine_operands;

/* `next` is the index of the first offset above `row`. `previous` may be null. */
RG_INLINE rg_cosine_operands rg_find_cosine_operands(const rg_cosine_params *params,
                                                     const GLOBAL u8 *queries,
                                                     const GLOBAL u8 *keys,
                                                     const GLOBAL u8 *previous, rg_integers offsets,
                                                     i64 row, i64 next, int element_size)
{
    const i64 row_bytes = params->feature_count * element_size, lookahead = params->lookahead;
    const bool is_inside = next > 0 && next <= params->sequence_count;
    const bool is_start = is_inside && rg_load_integer(offsets, next - 1) == row;
    rg_cosine_operands operands = {0, 0, is_start ? 0 : RG_NO_BOUNDARY_LOGPROB};
    if (is_start ? previous != 0 : is_inside && rg_load_integer(offsets, next) - row > lookahead) {
        operands.query =
            is_start ? previous + (next - 1) * row_bytes : queries + (row - !lookahead) * row_bytes;
        operands.key = keys + (row + lookahead) * row_bytes;
    }
    return operands;
}

/* Independent sums, which a CPU compiler may keep in one vector. */
#define RG_DOT_ACCUMULATOR_COUNT (RG_GPU_PROGRAM ? 1 : 16)

/* rg_dot_products_REAL holds a.b, a.a and b.b of a * 2^-a_exponent and b * 2^-b_exponent.
 *
 * rg_compute_dot_products_REAL takes `count` elements, `step` apart. If a sum of squares is far
 * from 1, it may have overflowed or underflowed, and so each vector is scaled to a maximum near 1
 * and summed again. A power of two scales exactly; both it and its inverse are normal numbers. */
#define RG_DEFINE_COSINE(Real, min_normal)                                                         \
    typedef struct {                                                                               \
        Real ab, aa, bb;                                                                           \
        int a_exponent, b_exponent;                                                                \
    } rg_dot_products_##Real;                                                                      \
                                                                                                   \
    RG_INLINE void rg_sum_products_##Real(rg_dot_products_##Real *sums, const GLOBAL Real *a,      \
                                          Real a_scale, const GLOBAL Real *b, Real b_scale,        \
                                          i64 count, i64 step)                                     \
    {                                                                                              \
        Real ab[RG_DOT_ACCUMULATOR_COUNT] = {0}, aa[RG_DOT_ACCUMULATOR_COUNT] = {0},               \
             bb[RG_DOT_ACCUMULATOR_COUNT] = {0};                                                   \
        i64 i = 0;                                                                                 \
        for (; i + RG_DOT_ACCUMULATOR_COUNT <= count; i += RG_DOT_ACCUMULATOR_COUNT) {             \
            for (int j = 0; j < RG_DOT_ACCUMULATOR_COUNT; j++) {                                   \
                const Real x = a[(i + j) * step] * a_scale, y = b[(i + j) * step] * b_scale;       \
                ab[j] += x * y;                                                                    \
                aa[j] += x * x;                                                                    \
                bb[j] += y * y;                                                                    \
            }                                                                                      \
        }                                                                                          \
        sums->ab = sums->aa = sums->bb = 0;                                                        \
        for (int j = 0; j < RG_DOT_ACCUMULATOR_COUNT && i > 0; j++) {                              \
            sums->ab += ab[j];                                                                     \
            sums->aa += aa[j];                                                                     \
            sums->bb += bb[j];                                                                     \
        }                                                                                          \
        for (; i < count; i++) {                                                                   \
            const Real x = a[i * step] * a_scale, y = b[i * step] * b_scale;                       \
            sums->ab += x * y;                                                                     \
            sums->aa += x * x;                                                                     \
            sums->bb += y * y;                                                                     \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    RG_INLINE int rg_find_max_exponent_##Real(const GLOBAL Real *values, i64 count, i64 step)      \
    {                                                                                              \
        Real maximum = (min_normal);                                                               \
        for (i64 i = 0; i < count; i++)                                                            \
            maximum = RG_MATH(fmax, Real)(maximum, RG_MATH(fabs, Real)(values[i * step]));         \
        return RG_MATH(ilogb, Real)(RG_MATH(fmin, Real)(maximum, 1 / (min_normal)));               \
    }                                                                                              \
                                                                                                   \
    RG_INLINE rg_dot_products_##Real rg_compute_dot_products_##Real(                               \
        const GLOBAL Real *a, const GLOBAL Real *b, i64 count, i64 step)                           \
    {                                                                                              \
        rg_dot_products_##Real sums = {0, 0, 0, 0, 0};                                             \
        rg_sum_products_##Real(&sums, a, 1, b, 1, count, step);                                    \
        if (sums.aa > 0x1p-40F && sums.aa < 0x1p40F && sums.bb > 0x1p-40F && sums.bb < 0x1p40F)    \
            return sums;                                                                           \
        sums.a_exponent = rg_find_max_exponent_##Real(a, count, step);                             \
        sums.b_exponent = rg_find_max_exponent_##Real(b, count, step);                             \
        rg_sum_products_##Real(&sums, a, RG_MATH(ldexp, Real)((Real)1, -sums.a_exponent), b,       \
                               RG_MATH(ldexp, Real)((Real)1, -sums.b_exponent), count, step);      \
        return sums;                                                                               \
    }                                                                                              \
                                                                                                   \
    /* A NaN cosine stays NaN. */                                                                  \
    RG_INLINE Real rg_compute_logprob_##Real(rg_dot_products_##Real sums, Real min_prob)           \
    {                                                                                              \
        const Real cosine =                                                                        \
            sums.aa == 0 || sums.bb == 0 ? 0 : sums.ab / RG_MATH(sqrt, Real)(sums.aa * sums.bb);   \
        const Real probability = (1 - cosine) / 2;                                                 \
        return RG_MATH(log, Real)(probability < min_prob ? min_prob                                \
                                  : probability > 1      ? 1                                       \
                                                         : probability);                                \
    }

RG_DEFINE_COSINE(float, 0x1p-126F)
#if RG_FP64
RG_DEFINE_COSINE(double, 0x1p-1022)
#endif

/* One step of the moving average. */
#define RG_UPDATE_AVERAGE(average, value, p) ((p) * (value) + (1 - (p)) * (average))

#endif
