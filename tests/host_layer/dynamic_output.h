/* Results whose size depends on the data, requested in each of the ways that a caller can. */
#ifndef TESTS_DYNAMIC_OUTPUT_H
#define TESTS_DYNAMIC_OUTPUT_H

#include "../support/harness.h"

typedef struct dynamic_output {
    const rg_tensor *out, *count; /* either may be NULL */
    const array *expected;
    array *storage, *count_storage;
} dynamic_output;

/* `expected` is int64: rows of slices, or offsets. */
static inline dynamic_output expect_dynamic_output(const array *expected)
{
    shape storage = expected->shape;
    storage.dims[0] += ONE_OF(0, 0, 1, 9);
    const bool fits_int32 =
        expected->n == 0 || can_represent(RG_INT32, expected->ints[expected->n - 1]);
    dynamic_output result = {NULL, NULL, expected,
                             random_array(fits_int32 ? random_index_type() : RG_INT64, storage),
                             random_array(random_index_type(), SCALAR)};
    result.out = one_in(8) ? NULL : make_output(result.storage);
    result.count = result.out && one_in(4) ? NULL : make_output(result.count_storage);
    return result;
}

static inline void verify_dynamic_output(const dynamic_output *result)
{
    const bool is_offsets = result->expected->shape.rank == 1;
    const int64_t n = result->expected->n;
    for (int64_t i = 0; i < (is_offsets ? result->storage->n : n); i++)
        set_bits(result->storage, i, (uint64_t)result->expected->ints[i < n ? i : n - 1]);
    set_bits(result->count_storage, 0, (uint64_t)(result->expected->shape.dims[0] - is_offsets));
    verify_tensors();
}

#endif
