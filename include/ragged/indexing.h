/* NumPy's advanced indexing, gathers and deterministic scatters.
 *
 * Negative indices count from the end, except in the three calls on rows at the end of this header.
 * Any other index out of range is RG_ERROR_INDEX, also when the result is empty.
 *
 * Scatters work in place and in index order: the last duplicate wins, and sums equal numpy.add.at
 * bit for bit, except that float16 and bfloat16 sums run in float32 and are rounded once. Their
 * `values` have x's type and broadcast. A scatter stores only the elements that it selects, and
 * none if it fails. */
#ifndef RAGGED_INDEXING_H
#define RAGGED_INDEXING_H

#include "packed.h"

RG_BEGIN_DECLS

/* One entry of an index expression: the whole dimension (NULL), an integer tensor, or a mask over
 * as many dimensions as its rank, which may be 0. Index tensors broadcast. Their shape replaces
 * the indexed dimensions when these are adjacent, else first. */
typedef struct rg_index_entry {
    const rg_tensor *tensor;
    bool is_mask;
} rg_index_entry;

typedef struct rg_index_plan {
    int in_rank, out_rank;
    int64_t in_shape[RG_MAX_RANK];
    int64_t out_shape[RG_MAX_RANK];
    int dim_map[RG_MAX_RANK]; /* for each input dimension: its output dimension, or -1 if indexed */
    int ix_map[RG_MAX_RANK];  /* for each input dimension: the entry that indexes it, or -1 */
    bool adjacent;            /* the entries that are tensors are consecutive */
    int index_start;          /* where the indices' broadcast shape stands in out_shape, */
    int index_rank;           /* and its rank */
} rg_index_plan;

/* Plans indexing a tensor of `shape`. Masks are counted, which waits if one is on the device; index
 * values are not read. `ctx` may be NULL when no mask is on a device. */
RG_API rg_status rg_index_plan_make(rg_context *ctx, rg_index_plan *plan, int rank,
                                    const int64_t *shape, const rg_index_entry *indices, int count,
                                    rg_error *err);

/* The coordinate of `x` that `out_coord` reads, given the plan's own indices. `ctx` may be NULL
 * when none of them is on a device. */
RG_API rg_status rg_index_plan_in_coord(rg_context *ctx, int64_t *in_coord,
                                        const rg_index_plan *plan, const rg_index_entry *indices,
                                        const int64_t *out_coord, rg_error *err);

/* out = x[indices]; `out` has the plan's shape. */
RG_API rg_status rg_index(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                          const rg_index_entry *indices, int count, rg_error *err);

/* x[indices] = values, or += with `accumulate`. */
RG_API rg_status rg_index_put(rg_context *ctx, const rg_tensor *x, const rg_index_entry *indices,
                              int count, const rg_tensor *values, bool accumulate, rg_error *err);

/* The shapes of the results of rg_take and rg_take_along_axis, as a tensor with no storage. */
RG_API rg_status rg_take_shape(rg_tensor *out, const rg_tensor *x, const rg_tensor *indices,
                               int axis, rg_error *err);
RG_API rg_status rg_take_along_axis_shape(rg_tensor *out, const rg_tensor *x,
                                          const rg_tensor *indices, int axis, rg_error *err);

/* As NumPy's functions of these names. A negative axis counts from the end. */
RG_API rg_status rg_take(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                         const rg_tensor *indices, int axis, rg_error *err);
RG_API rg_status rg_take_along_axis(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                                    const rg_tensor *indices, int axis, rg_error *err);
RG_API rg_status rg_put_along_axis(rg_context *ctx, const rg_tensor *x, const rg_tensor *indices,
                                   const rg_tensor *values, int axis, rg_error *err);

/* x[indices[i]] op= values[i] along `axis`, for 1-D indices and RG_REDUCE_SUM, _MIN or _MAX. */
RG_API rg_status rg_index_reduce(rg_context *ctx, const rg_tensor *x, const rg_tensor *indices,
                                 const rg_tensor *values, rg_reduction op, int axis, rg_error *err);

/* In the calls below a negative index is padding. An index selects one row of `table`, and is flat
 * over its first `leading_rank` dimensions, which may have any strides. The selected rows have the
 * shape of `indices` followed by the remaining dimensions of `table`. No call waits for a device.
 */

/* That shape, as a tensor with no storage. */
RG_API rg_status rg_gather_rows_shape(rg_tensor *out, const rg_tensor *table,
                                      const rg_tensor *indices, int leading_rank, rg_error *err);

/* out = table[indices], with rows of `value` for padding. */
RG_API rg_status rg_gather_rows(rg_context *ctx, const rg_tensor *out, const rg_tensor *table,
                                const rg_tensor *indices, rg_scalar value, int leading_rank,
                                rg_error *err);

/* table[indices] = rows, skipping padding. `rows` broadcasts. */
RG_API rg_status rg_scatter_rows(rg_context *ctx, const rg_tensor *table, const rg_tensor *indices,
                                 const rg_tensor *rows, int leading_rank, rg_error *err);

/* out[t] = the sum of weights[t, j] * rows[indices[t, j]] for ascending j, skipping padding.
 * `indices` and `weights` are [count, k], and `out` is `count` rows of the float type of `rows`.
 * Products and sums are float32, or float64 for float64 rows, which alone take float64 weights. */
RG_API rg_status rg_combine_rows(rg_context *ctx, const rg_tensor *out, const rg_tensor *rows,
                                 const rg_tensor *indices, const rg_tensor *weights, rg_error *err);

RG_END_DECLS
#endif
