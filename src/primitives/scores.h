/* Rows of scores, as the mask, radix select and sampling primitives take them. */
#ifndef RG_PRIMITIVES_SCORES_H
#define RG_PRIMITIVES_SCORES_H

#include "cl/common/score_rows.h"
#include "runtime/validation.h"

typedef struct rg_scores {
    const rg_tensor *tensor; /* [rows, n] or [n] */
    const rg_tensor *bounds; /* the lengths or offsets; NULL for RG_ROWS_FULL */
    int kind;
} rg_scores;

typedef struct rg_bound_scores {
    rg_score_rows rows;
    rg_address data, bounds;
    const char *bounds_name;
} rg_bound_scores;

static inline int64_t rg_get_row_length(const rg_tensor *tensor)
{
    return tensor->shape[tensor->rank - 1];
}

static inline int64_t rg_count_rows(const rg_tensor *tensor)
{
    return tensor->rank == 2 ? tensor->shape[0] : 1;
}

/* An optional tensor with one entry for each row; for a single row it may have rank 0. */
static inline rg_status rg_expect_row_entries(const rg_tensor *entries, const char *name,
                                              int64_t row_count, rg_error *err)
{
    return !entries || (entries->rank == 0 && row_count == 1)
               ? RG_OK
               : rg_expect_vector(entries, name, row_count, err);
}

static inline int64_t rg_count_score_rows(const rg_scores *scores)
{
    return scores->kind == RG_ROWS_PACKED ? scores->bounds->shape[0] - 1
                                          : rg_count_rows(scores->tensor);
}

/* Binds a [rows, n] or [n] input with contiguous rows, and sets their stride in elements, which is
 * 0 for a single row. It is copied only if its rows are not contiguous. */
rg_address rg_bind_strided_rows(rg_call *call, const rg_tensor *tensor, int64_t *row_stride);

/* Unless the caller's kernels check the bounds, one launch does. No packed row may be longer than
 * max_length. */
rg_bound_scores rg_bind_scores(rg_call *call, const rg_scores *scores, bool kernels_check_bounds,
                               int64_t max_length);

/* For validators: three rows of about `width` scores of the kernel's DTYPE option. The first has a
 * NaN if it is a float type, and the last is mostly ties. Left-padded rows have int32 lengths. */
rg_scores rg_create_test_scores(rg_validation *validation, int kind, int64_t width);
/* A mask of their shape. */
rg_address rg_create_test_mask(rg_validation *validation, const rg_scores *scores);

#endif
