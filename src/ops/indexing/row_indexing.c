/* Gathers, scatters and weighted sums of rows, in which a negative index is padding. */
#include "ops/indexing/scatter_values.h"
#include "primitives/gather.h"
#include "primitives/scatter.h"
#include "primitives/strided_copy.h"

#include <ragged/indexing.h>

/* The shape of the indices, followed by the dimensions of `table` after `leading_rank`. */
static rg_status describe_view(rg_indexed_view *view, const rg_tensor *table,
                               const rg_tensor *indices, int leading_rank, rg_error *err)
{
    RG_REQUIRE(err, leading_rank >= 1 && leading_rank <= table->rank,
               "leading_rank is %d, but must be from 1 to the table's rank of %d", leading_rank,
               table->rank);
    view->rank = indices->rank + table->rank - leading_rank;
    view->index_begin = 0;
    view->index_end = indices->rank;
    view->is_batched = false;
    RG_REQUIRE(err, view->rank <= RG_MAX_RANK,
               "the selected rows would have rank %d, over the limit of %d", view->rank,
               RG_MAX_RANK);
    for (int d = 0; d < view->rank; d++) {
        const int table_dimension = d - indices->rank + leading_rank;
        view->shape[d] = d < indices->rank ? indices->shape[d] : table->shape[table_dimension];
        view->strides[d] = d < indices->rank ? 0 : rg_get_byte_stride(table, table_dimension);
    }
    return RG_OK;
}

static void bind_view(rg_call *call, rg_indexed_view *view, const rg_tensor *table,
                      rg_access access, const rg_tensor *indices, int leading_rank)
{
    const rg_index_array array = {"indices", rg_bind_indices(call, indices, "indices"),
                                  indices->rank, indices->shape, indices->rank};
    rg_bind_indexed_view(call, view, table, access);
    rg_add_flat_term(call, view, &array, table, 0, leading_rank, true);
}

rg_status rg_gather_rows_shape(rg_tensor *out, const rg_tensor *table, const rg_tensor *indices,
                               int leading_rank, rg_error *err)
{
    rg_extent extent;
    rg_indexed_view view;
    RG_REQUIRE(err, out, "out is NULL");
    RG_TRY(rg_tensor_check(table, "table", &extent, err));
    RG_TRY(rg_tensor_check(indices, "indices", &extent, err));
    RG_TRY(describe_view(&view, table, indices, leading_rank, err));
    rg_tensor_describe(out, table->dtype, view.rank, view.shape);
    return RG_OK;
}

rg_status rg_gather_rows(rg_context *ctx, const rg_tensor *out, const rg_tensor *table,
                         const rg_tensor *indices, rg_scalar value, int leading_rank, rg_error *err)
{
    rg_call call;
    rg_indexed_view view;
    uint64_t fill_pattern;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {table, "table", RG_INDEXED},
                         {indices, "indices", RG_INTEGERS}));
    RG_TRY(describe_view(&view, table, indices, leading_rank, err));
    RG_TRY(rg_expect_type(out, "out", table->dtype, err));
    RG_TRY(rg_expect_shape(out, "out", view.rank, view.shape, err));
    RG_TRY(rg_scalar_pattern(&fill_pattern, value, "value", table->dtype, err));
    while (rg_begin_attempt(&call)) {
        bind_view(&call, &view, table, RG_BIND_READ, indices, leading_rank);
        rg_gather(&call, rg_bind_output(&call, out), &view, fill_pattern);
    }
    return call.status;
}

rg_status rg_scatter_rows(rg_context *ctx, const rg_tensor *table, const rg_tensor *indices,
                          const rg_tensor *rows, int leading_rank, rg_error *err)
{
    rg_call call;
    rg_indexed_view view;
    rg_strided_array updates;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {table, "table", RG_WRITTEN | RG_INDEXED},
                         {indices, "indices", RG_INTEGERS}, {rows, "rows", RG_READ}));
    RG_TRY(describe_view(&view, table, indices, leading_rank, err));
    RG_TRY(rg_plan_scatter_values(&updates, &view, table->dtype, rows, "rows", err));
    while (rg_begin_attempt(&call)) {
        bind_view(&call, &view, table, RG_BIND_UPDATE, indices, leading_rank);
        updates.data = rg_bind_view(&call, rows, RG_BIND_READ);
        rg_scatter(&call, &view, &updates, RG_REDUCE_LAST);
    }
    return call.status;
}

rg_status rg_combine_rows(rg_context *ctx, const rg_tensor *out, const rg_tensor *rows,
                          const rg_tensor *indices, const rg_tensor *weights, rg_error *err)
{
    rg_call call;
    rg_indexed_view view;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN},
                         {rows, "rows", RG_FLOATING | RG_INDEXED},
                         {indices, "indices", RG_INTEGERS}, {weights, "weights", RG_FLOATING}));
    RG_TRY(rg_expect_rank(rows, "rows", 1, RG_MAX_RANK - 1, err));
    RG_TRY(rg_expect_rank(indices, "indices", 2, 2, err));
    RG_TRY(rg_expect_shape(weights, "weights", 2, indices->shape, err));
    if (weights->dtype == RG_FLOAT64 && rows->dtype != RG_FLOAT64)
        return rg_fail(err, RG_ERROR_TYPE,
                       "weights is float64, but %s rows are summed in float32; cast it to float32",
                       rg_dtype_name(rows->dtype));
    int64_t out_shape[RG_MAX_RANK];
    memcpy(out_shape, rows->shape, sizeof out_shape);
    out_shape[0] = indices->shape[0];
    RG_TRY(rg_expect_type(out, "out", rows->dtype, err));
    RG_TRY(rg_expect_shape(out, "out", rows->rank, out_shape, err));
    RG_TRY(describe_view(&view, rows, indices, 1, err));
    while (rg_begin_attempt(&call)) {
        bind_view(&call, &view, rows, RG_BIND_READ, indices, 1);
        const rg_address weight_data = rg_bind_input(&call, weights);
        rg_combine_indexed_rows(&call, rg_bind_output(&call, out), &view, weight_data,
                                weights->dtype);
    }
    return call.status;
}
