/* Test data for the validators of the gather and scatter kernels. */
#ifndef RG_PRIMITIVES_INDEXED_TEST_VIEW_H
#define RG_PRIMITIVES_INDEXED_TEST_VIEW_H

#include "primitives/indexed_view.h"
#include "runtime/validation.h"

/* Indices in [-size, size). Every third one is 1, and the others repeat a few times at most. */
rg_address rg_create_test_indices(rg_call *call, rg_validation *validation, rg_dtype dtype,
                                  int64_t count, int64_t size);

typedef struct rg_test_view_options {
    rg_dtype dtype;
    int term_count; /* terms alternate between int64 and int32 */
    int64_t update_count, row_length;
    int64_t table_row_count; /* of the first term; 0 gives 18 */
    int64_t outer_size;      /* of a dimension before the indexed one; 0 gives none */
    bool starts_with_int32;
    bool has_padding;   /* for one term, which then has pages if the kernels allow */
    bool has_high_rank; /* three more dimensions, which do not merge */
} rg_test_view_options;

/* Fills `view`, and `array` with a row-major array of the same shape. */
void rg_create_test_view(rg_call *call, rg_validation *validation, rg_indexed_view *view,
                         rg_strided_array *array, const rg_test_view_options *options);

/* A type and a row length whose rows are copied in words of `word_size` bytes. */
static inline rg_test_view_options rg_describe_test_words(int word_size)
{
    return (rg_test_view_options){RG_UINT8 + rg_trailing_zeros((u64)rg_min(word_size, 8)),
                                  .row_length = word_size == 16 ? 6 : 3};
}

#endif
