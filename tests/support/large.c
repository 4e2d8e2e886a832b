#include "large.h"

#include "generate.h"

enum { STREAMED_BYTES = 18 << 20 };

shape random_large_row_shape(void)
{
    return SHAPE(ONE_OF(64, 67, 1000));
}

int64_t count_streamed_rows(shape row_shape)
{
    return STREAMED_BYTES / 4 / count_elements(row_shape) + random_between(0, 9);
}

array *make_distinct_floats(shape s)
{
    array *a = zeros(RG_FLOAT32, s);
    uint32_t *words = (uint32_t *)a->bytes;
    for (int64_t i = 0; i < a->n; i++)
        words[i] = (uint32_t)i * 2654435761U;
    return a;
}

rg_tensor make_huge_vector(const array *positions, const array *values)
{
    unsigned char *bytes = allocate_scratch(HUGE_LENGTH);
    for (int64_t i = 0; i < positions->n; i++)
        bytes[positions->ints[i]] = values->bytes[i];
    return rg_vector(bytes, RG_UINT8, HUGE_LENGTH);
}
