/* Finds the k-th largest float of a row that fits the cache, by counting keys around pivots. */
#ifndef RG_CL_CPU_PIVOT_SEARCH_H
#define RG_CL_CPU_PIVOT_SEARCH_H

#include "cl/common/params/radix_select.h"
#include "cl/cpu/score_rows.h"

#define SAMPLE_COUNT RG_CPU_SELECT_SAMPLE_COUNT

/* The k-th key lies in [low, high]. */
typedef struct rg_key_interval {
    i64 low, high;
    i64 at_least_low, above_high; /* numbers of keys */
} rg_key_interval;

/* Counts the keys on each side of `pivot`, and narrows the interval to the nearest one. */
RG_INLINE void rg_split_interval(rg_key_interval *interval, const GLOBAL u8 *scores, rg_range range,
                                 i64 pivot, i64 k, int dtype)
{
    /* Modulo the key range from the pivot, the minimum is the nearest key above, and the maximum
     * the nearest below. */
    const u64 max_key = rg_low_bits(dtype == RG_FLOAT64 ? 63 : 31);
    const u64 origin = (u64)pivot + max_key + 1;
    i64 count, nearest;
#define RG_SPLIT_KEYS                                                                              \
    rg_key_type narrow_count = 0, minimum = (rg_key_type)max_key, maximum = ~minimum;              \
    RG_FULL_VECTORS                                                                                \
    for (i64 i = range.begin; i < range.end; i++) {                                                \
        const rg_key_type key = (rg_key_type)rg_load_score_key(scores, i, dtype);                  \
        const rg_key_type rotated = (rg_key_type)((u64)key - origin);                              \
        narrow_count += key >= (rg_key_type)pivot;                                                 \
        minimum = rotated < minimum ? rotated : minimum;                                           \
        maximum = rotated > maximum ? rotated : maximum;                                           \
    }                                                                                              \
    count = narrow_count;                                                                          \
    nearest = (rg_key_type)((u64)(count >= k ? minimum : maximum) + origin);
    RG_WITH_KEY_TYPE(dtype, RG_SPLIT_KEYS)
    interval->low = count >= k ? nearest : interval->low;
    interval->at_least_low = count >= k ? count : interval->at_least_low;
    interval->high = count >= k ? interval->high : nearest;
    interval->above_high = count >= k ? interval->above_high : count;
}

/* The key whose value lies `fraction` of the way between those of two finite keys. */
RG_INLINE i64 rg_interpolate_keys(i64 low, i64 high, float fraction, int dtype)
{
    const u64 a = rg_key_to_float_bits(low, dtype), b = rg_key_to_float_bits(high, dtype);
#if RG_FP64
    if (dtype == RG_FLOAT64)
        return rg_make_sort_key(as_ulong(as_double(a) * (1 - fraction) + as_double(b) * fraction),
                                dtype);
#endif
    const float value = rg_to_float(a, dtype) * (1 - fraction) + rg_to_float(b, dtype) * fraction;
    return rg_make_sort_key(rg_from_float(value, dtype), dtype);
}

/* A pivot in (low, high]. It affects only speed, so it need not be the same on every device. */
RG_INLINE i64 rg_choose_pivot(const rg_key_interval *interval, const i64 *samples, i64 k,
                              bool bisects, int dtype)
{
    const i64 low = interval->low, high = interval->high;
    const float fraction = (float)(interval->at_least_low - k) /
                           (float)(interval->at_least_low - interval->above_high - 1);
    int first = 0, last = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        first += samples[i] <= low;
        last += samples[i] <= high;
    }
    if (first < last)
        return samples[rg_min(first + (int)(fraction * (float)(last - first)), last - 1)];
    const i64 max_finite = rg_get_infinity_bits(dtype) - 1;
    const i64 pivot = low < -max_finite   ? -max_finite
                      : high > max_finite ? high
                      : bisects           ? low + (i64)(((u64)high - (u64)low) / 2)
                                          : rg_interpolate_keys(low, high, fraction, dtype);
    return rg_clamp(pivot, low + 1, high);
}

/* Returns an interval whose `low` is the k-th key of `range`, for k from 1 to its length. Pivots
 * come from a sorted sample, and then by interpolation, which takes about six passes in all.
 * Bisecting whenever two passes did not halve the interval bounds the worst case. */
RG_INLINE rg_key_interval rg_search_kth_key(const GLOBAL u8 *scores, rg_range range, i64 k,
                                            int dtype)
{
    const i64 length = range.end - range.begin;
    i64 samples[SAMPLE_COUNT] = {0};
#define RG_SORT_SAMPLES                                                                            \
    rg_key_type keys[SAMPLE_COUNT];                                                                \
    rg_key_type ranks[SAMPLE_COUNT] = {0};                                                         \
    for (int i = 0; i < SAMPLE_COUNT; i++)                                                         \
        keys[i] = (rg_key_type)rg_load_score_key(                                                  \
            scores, range.begin + (2 * i + 1) * length / SAMPLE_COUNT / 2, dtype);                 \
    RG_RANK_KEYS(keys, ranks, SAMPLE_COUNT, SAMPLE_COUNT, 1)                                       \
    for (int i = 0; i < SAMPLE_COUNT; i++)                                                         \
        samples[SAMPLE_COUNT - 1 - ranks[i]] = keys[i];
    RG_WITH_KEY_TYPE(dtype, RG_SORT_SAMPLES)

    rg_key_interval interval = {rg_get_nan_key(dtype), rg_get_infinity_bits(dtype), length, 0};
    i64 earlier_count = 4 * length, previous_count = 4 * length;
    while (interval.low < interval.high && interval.at_least_low != k) {
        const i64 count = interval.at_least_low - interval.above_high;
        const i64 pivot = rg_choose_pivot(&interval, samples, k, 2 * count > earlier_count, dtype);
        rg_split_interval(&interval, scores, range, pivot, k, dtype);
        earlier_count = previous_count;
        previous_count = count;
    }
    return interval;
}

#endif
