/* NumPy's advanced indexing: each entry of an expression becomes a term of an indexed view. */
#include "ops/indexing/index_expression.h"
#include "ops/indexing/scatter_values.h"
#include "primitives/compact.h"
#include "primitives/gather.h"
#include "primitives/scatter.h"
#include "primitives/strided_copy.h"

enum { NO_TENSOR_ENTRY = -1, SEVERAL_TENSOR_ENTRIES = -2 };

/* Checks the entries as operands. `*sole_entry` is the index of the only one that is a tensor, or
 * else one of the constants above. */
static rg_status add_entries(rg_call *call, rg_index_expression *expression, int *sole_entry,
                             const rg_tensor *x, const rg_index_entry *entries, int count)
{
    RG_TRY(rg_begin_expression(expression, x->rank, x->shape, entries, count, call->err));
    *sole_entry = NO_TENSOR_ENTRY;
    for (int i = 0; i < count; i++) {
        RG_TRY(rg_add_operand(call, rg_get_entry_operand(entries, i)));
        if (entries[i].tensor)
            *sole_entry = *sole_entry == NO_TENSOR_ENTRY ? i : SEVERAL_TENSOR_ENTRIES;
    }
    return RG_OK;
}

/* Whether the sole entry is a mask that covers at least one dimension. */
static bool is_sole_mask(const rg_index_entry *entries, int sole_entry)
{
    return sole_entry >= 0 && entries[sole_entry].is_mask && entries[sole_entry].tensor->rank > 0;
}

static void describe_view(rg_indexed_view *view, const rg_tensor *x, const rg_index_plan *plan)
{
    view->rank = plan->out_rank;
    view->index_begin = plan->index_start;
    view->index_end = plan->index_start + plan->index_rank;
    view->is_batched = false;
    memcpy(view->shape, plan->out_shape, sizeof view->shape);
    memset(view->strides, 0, sizeof view->strides);
    for (int d = 0; d < x->rank; d++) {
        if (plan->dim_map[d] >= 0)
            view->strides[plan->dim_map[d]] = rg_get_byte_stride(x, d);
    }
}

/* Binds `x` and the entries. A rank-0 mask covers no dimension, so it has no term. */
static void bind_view(rg_call *call, rg_indexed_view *view, const rg_tensor *x, rg_access access,
                      const rg_index_expression *expression)
{
    const int *entry_indices = expression->plan.ix_map;
    rg_bind_indexed_view(call, view, x, access);
    for (int d = 0; d < x->rank; d++) {
        const int i = entry_indices[d];
        if (i < 0 || (d > 0 && entry_indices[d - 1] == i))
            continue;
        const rg_tensor *tensor = expression->entries[i].tensor;
        const char *name = rg_get_entry_operand(expression->entries, i).name;
        if (!expression->entries[i].is_mask) {
            const rg_index_array indices = {name, rg_bind_indices(call, tensor, name), tensor->rank,
                                            tensor->shape, view->index_end};
            rg_add_term(view, &indices, x, d);
            continue;
        }
        const int64_t *true_count = &expression->true_counts[i];
        const rg_index_array positions = {
            name, rg_allocate_integers(call, *true_count, rg_row_elements(tensor, 0)), 1,
            true_count, view->index_end};
        rg_compact_positions(call, rg_prepare_mask(call, tensor),
                             (rg_packed_rows){positions.indices, *true_count, "out", RG_ROWS_EXACT},
                             NULL);
        rg_add_flat_term(call, view, &positions, x, d, tensor->rank, false);
    }
    if (view->term_count == 0)
        rg_add_zero_term(call, view);
}

rg_status rg_index(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                   const rg_index_entry *indices, int count, rg_error *err)
{
    rg_call call;
    rg_index_expression expression;
    int sole_entry;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {x, "x", RG_INDEXED}));
    RG_TRY(add_entries(&call, &expression, &sole_entry, x, indices, count));
    /* A sole mask needs no counting: `out` has the count, and the kernel checks it. */
    const bool has_sole_mask = is_sole_mask(indices, sole_entry) && sole_entry < out->rank;
    if (has_sole_mask)
        expression.true_counts[sole_entry] = out->shape[sole_entry];
    else
        RG_TRY(rg_count_expression_masks(ctx, &expression, err));
    RG_TRY(rg_finish_expression(&expression, err));
    RG_TRY(rg_expect_type(out, "out", x->dtype, err));
    RG_TRY(rg_expect_shape(out, "out", expression.plan.out_rank, expression.plan.out_shape, err));
    if (sole_entry == NO_TENSOR_ENTRY)
        return rg_copy(ctx, out, x, err);
    rg_indexed_view view;
    describe_view(&view, x, &expression.plan);
    while (rg_begin_attempt(&call)) {
        const rg_address result = rg_bind_output(&call, out);
        if (has_sole_mask && sole_entry == 0) {
            rg_compact_rows(&call, rg_prepare_mask(&call, indices[0].tensor),
                            (rg_packed_rows){result, out->shape[0], "out", RG_ROWS_EXACT}, x, NULL);
        } else {
            bind_view(&call, &view, x, RG_BIND_READ, &expression);
            rg_gather(&call, result, &view, 0);
        }
    }
    return call.status;
}

rg_status rg_index_put(rg_context *ctx, const rg_tensor *x, const rg_index_entry *indices,
                       int count, const rg_tensor *values, bool accumulate, rg_error *err)
{
    rg_call call;
    rg_index_expression expression;
    int sole_entry;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {x, "x", RG_WRITTEN | RG_INDEXED},
                         {values, "values", RG_READ}));
    RG_TRY(add_entries(&call, &expression, &sole_entry, x, indices, count));
    if (sole_entry == NO_TENSOR_ENTRY && !accumulate)
        return rg_copy(ctx, x, values, err);
    if (sole_entry == 0 && is_sole_mask(indices, 0)) {
        const rg_tensor *mask = indices[0].tensor;
        rg_tensor rows;
        RG_TRY(rg_broadcast_to_rows(&rows, values, "values", x, mask->rank, err));
        while (rg_begin_attempt(&call))
            rg_update_selected(&call, rg_prepare_mask(&call, mask), x, &rows, "values", false,
                               accumulate);
        return call.status;
    }
    RG_TRY(rg_count_expression_masks(ctx, &expression, err));
    RG_TRY(rg_finish_expression(&expression, err));
    rg_indexed_view view;
    rg_strided_array updates;
    describe_view(&view, x, &expression.plan);
    RG_TRY(rg_plan_scatter_values(&updates, &view, x->dtype, values, "values", err));
    while (rg_begin_attempt(&call)) {
        bind_view(&call, &view, x, RG_BIND_UPDATE, &expression);
        updates.data = rg_bind_view(&call, values, RG_BIND_READ);
        rg_scatter(&call, &view, &updates, accumulate ? RG_REDUCE_SUM : RG_REDUCE_LAST);
    }
    return call.status;
}
