/* Conversion of contiguous elements between types. */
#include "cl/common/params/convert.h"
#include "cl/cpu/float16.h"
#include "cl/cpu/kernel.h"

/* Returns whether any element does not fit. */
RG_INLINE u32 convert_range(GLOBAL u8 *output, const GLOBAL u8 *input, i64 count, int source_type,
                            int target_type)
{
    const bool widens_float16 = source_type == RG_FLOAT16 && target_type == RG_FLOAT32;
    const bool narrows_float32 = source_type == RG_FLOAT32 && target_type == RG_FLOAT16;
    const i64 first = widens_float16 || narrows_float32
                          ? rg_convert_float16_vectors(output, input, count, widens_float16)
                          : 0;
    const int source_size = rg_element_size(source_type);
    u32 is_invalid = 0;
    /* Before AVX-512 these conversions are scalar, so the check has a vectorised pass of its own.
     */
    if (RG_VECTOR_BYTES == 32 && source_type >= RG_FLOAT32 &&
        (target_type == RG_INT64 || target_type == RG_UINT32)) {
        for (i64 i = 0; i < count; i++)
            is_invalid |=
                !rg_is_convertible(rg_load(input, i, source_size), source_type, target_type);
        for (i64 i = 0; i < (is_invalid ? 0 : count); i++)
            rg_store(output, i, rg_element_size(target_type),
                     rg_convert(rg_load(input, i, source_size), source_type, target_type));
        return is_invalid;
    }
    for (i64 i = first; i < count; i++)
        rg_store(output, i, rg_element_size(target_type),
                 rg_convert_checked(rg_load(input, i, source_size), source_type, target_type,
                                    &is_invalid));
    return is_invalid;
}

#define CONVERT_CHUNK(target_type)                                                                 \
    case target_type:                                                                              \
        is_invalid |= convert_range(output, input, last - first, SOURCE_TYPE, target_type);        \
        break;

/* Items are elements. */
typedef rg_convert_params convert_elements_params;
#define convert_elements_buffers(ARRAY, INTEGERS) ARRAY(u8, destination) ARRAY(const u8, source)
RG_CPU_KERNEL(convert_elements, SOURCE_TYPE, RG_ALL_TYPES)
{
    const int target_type = params->target_type, target_size = rg_element_size(target_type);
    u32 is_invalid = 0;
    RG_EACH_CHUNK (first, last, task, task->begin, task->end) {
        GLOBAL u8 *output = rg_reserve_output(task, destination + first * target_size,
                                              (last - first) * target_size);
        const GLOBAL u8 *input = source + first * rg_element_size(SOURCE_TYPE);
        rg_prefetch_chunk(task, input, 0, rg_element_size(SOURCE_TYPE));
        switch (target_type) {
            RG_EACH_TARGET_TYPE(CONVERT_CHUNK)
        default: break;
        }
    }
    if (is_invalid)
        rg_report_unconvertible(&task->status, params, source, SOURCE_TYPE, task->begin, task->end);
}
