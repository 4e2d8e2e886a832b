/* Checks, reductions and prefix sums of integer arrays. Items are elements. */
#include "cl/common/params/scan.h"
#include "cl/cpu/kernel.h"

/* A vectorised pass finds whether any value is invalid, and only then a scalar pass finds which. */
RG_INLINE void check_range(const rg_task *task, const rg_check *check, int mode, rg_integers values)
{
    const i64 first = rg_load_integer(values, task->begin);
    u64 is_invalid = rg_is_invalid_value(check, mode, first, first);
#define CHECK_WITHOUT_BRANCHES                                                                     \
    for (i64 i = rg_max(task->begin, 1); i < task->end; i++)                                       \
        is_invalid |= rg_is_invalid_value(                                                         \
            check, mode, rg_load_integer(values, rg_get_predecessor_index(i, mode)),               \
            rg_load_integer(values, i));
    RG_WITH_INTEGER_TYPE(values, CHECK_WITHOUT_BRANCHES)
    for (i64 i = task->begin; is_invalid && i < task->end; i++)
        rg_check_value(&task->status, 0, check, mode, values, i);
}

typedef rg_check_params check_values_params;
#define check_values_buffers(ARRAY, INTEGERS) INTEGERS(values)
RG_PLAIN_CPU_KERNEL(check_values)
{
    switch (params->mode) {
    case RG_CHECK_LENGTHS: check_range(task, &params->check, RG_CHECK_LENGTHS, values); break;
    case RG_CHECK_INDICES: check_range(task, &params->check, RG_CHECK_INDICES, values); break;
    case RG_CHECK_OFFSETS: check_range(task, &params->check, RG_CHECK_OFFSETS, values); break;
    default: check_range(task, &params->check, RG_CHECK_SLICES, values); break;
    }
}

/* The sum of fewer than 2^31 values; all ones if one is negative or the sum exceeds int64. */
RG_INLINE u64 sum_range(rg_integers values, i64 begin, i64 end)
{
    u64 low = 0, high = 0;
#define SUM_HALVES                                                                                 \
    for (i64 i = begin; i < end; i++) {                                                            \
        low += (u32)rg_load_integer(values, i);                                                    \
        high += (u64)rg_load_integer(values, i) >> 32;                                             \
    }
    RG_WITH_INTEGER_TYPE(values, SUM_HALVES)
    return (high + (low >> 32)) >> 31 ? ~(u64)0 : (high << 32) + low;
}

RG_INLINE u64 sum_lengths_of_task(const rg_task *task, rg_integers lengths)
{
    const u64 sum = sum_range(lengths, task->begin, task->end);
    const rg_check check = {RG_I64_MAX, 0, 0};
    for (i64 i = task->begin; sum > RG_I64_MAX && i < task->end; i++)
        rg_check_value(&task->status, 0, &check, RG_CHECK_LENGTHS, lengths, i);
    return sum;
}

typedef rg_scan_params sum_lengths_params;
#define sum_lengths_buffers(ARRAY, INTEGERS) ARRAY(u64, chunk_sums) INTEGERS(lengths)
RG_PLAIN_CPU_KERNEL(sum_lengths)
{
    chunk_sums[task->index] = sum_lengths_of_task(task, lengths);
}

/* offsets[0] = 0 and offsets[i + 1] = offsets[i] + lengths[i]; `lengths` may be offsets + 1. A
 * launch of one task has no chunk_sums. */
typedef rg_scan_params scan_lengths_params;
#define scan_lengths_buffers(ARRAY, INTEGERS)                                                      \
    INTEGERS(offsets) INTEGERS(lengths) INTEGERS(chunk_sums)
RG_PLAIN_CPU_KERNEL(scan_lengths)
{
    if (task->status.is_first)
        rg_store_integer(offsets, 0, 0);
    if (params->count == 0)
        return;
    const u64 end_offset = chunk_sums.data ? sum_range(chunk_sums, 0, task->index + 1)
                                           : sum_lengths_of_task(task, lengths);
    if (!rg_check_sum(&task->status, offsets, end_offset))
        return;
    i64 sum = chunk_sums.data ? (i64)end_offset - rg_load_integer(chunk_sums, task->index) : 0;
    for (i64 i = task->begin, end = task->end; i < end; i++) {
        sum += rg_load_integer(lengths, i);
        rg_store_integer(offsets, i + 1, sum);
    }
}

typedef rg_scan_params find_max_length_params;
#define find_max_length_buffers(ARRAY, INTEGERS) ARRAY(i64, chunk_maxima) INTEGERS(spans)
RG_PLAIN_CPU_KERNEL(find_max_length)
{
    const i64 step = params->step, end = rg_min(task->end, params->count);
    i64 maximum = 0;
    for (i64 i = task->begin; i < end; i++)
        maximum = rg_max(maximum, step == 0   ? rg_load_span_length(spans, i, 0)
                                  : step == 1 ? rg_load_span_length(spans, i, 1)
                                              : rg_load_span_length(spans, i, 2));
    chunk_maxima[task->index] = maximum;
}

#ifndef __OPENCL_C_VERSION__
/* The bits in which any key differs from the first. Only the host can plan with the result. */
typedef rg_scan_params find_varying_bits_params;
#define find_varying_bits_buffers(ARRAY, INTEGERS) ARRAY(i64, chunk_bits) INTEGERS(keys)
RG_PLAIN_CPU_KERNEL(find_varying_bits)
{
    i64 bits = 0;
    for (i64 i = task->begin; i < task->end; i++)
        bits |= rg_load_integer(keys, i) ^ rg_load_integer(keys, 0);
    chunk_bits[task->index] = bits;
}
#endif
