#include "ops/indexing/index_expression.h"

#include "primitives/compact.h"

rg_operand rg_get_entry_operand(const rg_index_entry *entries, int index)
{
    static const char *const names[RG_MAX_RANK] = {
        "indices[0]",  "indices[1]",  "indices[2]",  "indices[3]", "indices[4]",  "indices[5]",
        "indices[6]",  "indices[7]",  "indices[8]",  "indices[9]", "indices[10]", "indices[11]",
        "indices[12]", "indices[13]", "indices[14]", "indices[15]"};
    return (rg_operand){entries[index].tensor, names[index],
                        RG_OPTIONAL | (entries[index].is_mask ? RG_MASK : RG_INTEGERS)};
}

/* Fills ix_map, `adjacent` and index_start. */
static rg_status map_entries(rg_index_expression *expression, rg_error *err)
{
    const rg_index_entry *entries = expression->entries;
    rg_index_plan *plan = &expression->plan;
    int dimension = 0, group_count = 0; /* of consecutive entries that are tensors */
    for (int i = 0; i < expression->entry_count; i++) {
        const rg_operand operand = rg_get_entry_operand(entries, i);
        const rg_tensor *tensor = operand.tensor;
        const bool is_mask = tensor && entries[i].is_mask;
        rg_extent extent;
        if (tensor)
            RG_TRY(rg_check_operand(operand, &extent, err));
        const int end = dimension + (is_mask ? tensor->rank : 1);
        if (end > plan->in_rank)
            return rg_fail(err, RG_ERROR_INDEX, "too many indices for a tensor of rank %d",
                           plan->in_rank);
        if (is_mask && memcmp(tensor->shape, plan->in_shape + dimension,
                              (size_t)tensor->rank * sizeof(int64_t)) != 0)
            return rg_fail(
                err, RG_ERROR_INDEX,
                "%s is a mask of shape %s, which does not match x's %s from dimension %d",
                operand.name, RG_SHAPE(tensor), rg_shape_format(plan->in_rank, plan->in_shape).text,
                dimension);
        if (tensor && (i == 0 || !entries[i - 1].tensor))
            plan->index_start = group_count++ == 0 ? dimension : 0;
        for (; dimension < end; dimension++)
            plan->ix_map[dimension] = tensor ? i : -1;
    }
    for (; dimension < plan->in_rank; dimension++)
        plan->ix_map[dimension] = -1;
    plan->adjacent = group_count == 1;
    return RG_OK;
}

rg_status rg_begin_expression(rg_index_expression *expression, int rank, const int64_t *shape,
                              const rg_index_entry *entries, int entry_count, rg_error *err)
{
    RG_REQUIRE(err, rank >= 0 && rank <= RG_MAX_RANK && (shape || rank == 0),
               "shape has rank %d, but the limit is %d", rank, RG_MAX_RANK);
    RG_REQUIRE(err, entry_count == 0 || (entry_count > 0 && entries),
               "indices is NULL, or its count of %d is negative", entry_count);
    if (entry_count > RG_MAX_RANK)
        return rg_fail(err, RG_ERROR_INDEX, "indices has %d entries, but the limit is %d",
                       entry_count, RG_MAX_RANK);
    *expression = (rg_index_expression){entries, entry_count, .plan.in_rank = rank};
    for (int d = 0; d < rank; d++) {
        RG_REQUIRE(err, shape[d] >= 0, "shape has the negative size %" PRId64, shape[d]);
        expression->plan.in_shape[d] = shape[d];
    }
    return map_entries(expression, err);
}

rg_status rg_count_expression_masks(rg_context *ctx, rg_index_expression *expression, rg_error *err)
{
    for (int i = 0; i < expression->entry_count; i++) {
        const rg_index_entry entry = expression->entries[i];
        if (entry.tensor && entry.is_mask)
            RG_TRY(rg_count_true(ctx, &expression->true_counts[i], entry.tensor, err));
    }
    return RG_OK;
}

/* Broadcasts the entries' shapes into the end of `shape`, and sets index_rank. */
static rg_status broadcast_entries(rg_index_expression *expression, int64_t *shape, rg_error *err)
{
    rg_index_plan *plan = &expression->plan;
    for (int d = 0; d < RG_MAX_RANK; d++)
        shape[d] = 1;
    for (int i = 0; i < expression->entry_count; i++) {
        const rg_index_entry entry = expression->entries[i];
        if (!entry.tensor)
            continue;
        const int rank = entry.is_mask ? 1 : entry.tensor->rank;
        const int64_t *entry_shape =
            entry.is_mask ? &expression->true_counts[i] : entry.tensor->shape;
        for (int d = 0; d < rank; d++) {
            int64_t *size = &shape[RG_MAX_RANK - rank + d];
            if (entry_shape[d] != 1 && *size != 1 && entry_shape[d] != *size)
                return rg_fail(
                    err, RG_ERROR_INDEX,
                    "%s gives indices of shape %s, which do not broadcast with %s",
                    rg_get_entry_operand(expression->entries, i).name,
                    rg_shape_format(rank, entry_shape).text,
                    rg_shape_format(plan->index_rank, shape + RG_MAX_RANK - plan->index_rank).text);
            *size = entry_shape[d] == 1 ? *size : entry_shape[d];
        }
        plan->index_rank = (int)rg_max(plan->index_rank, rank);
    }
    return RG_OK;
}

rg_status rg_finish_expression(rg_index_expression *expression, rg_error *err)
{
    rg_index_plan *plan = &expression->plan;
    int64_t shape[RG_MAX_RANK];
    RG_TRY(broadcast_entries(expression, shape, err));
    plan->out_rank = plan->index_rank;
    for (int d = 0; d < plan->in_rank; d++)
        plan->out_rank += plan->ix_map[d] < 0;
    RG_REQUIRE(err, plan->out_rank <= RG_MAX_RANK,
               "the result would have rank %d, over the limit of %d", plan->out_rank, RG_MAX_RANK);
    memcpy(plan->out_shape + plan->index_start, shape + RG_MAX_RANK - plan->index_rank,
           (size_t)plan->index_rank * sizeof *shape);
    for (int d = 0, whole_count = 0; d < plan->in_rank; d++) {
        plan->dim_map[d] = -1;
        if (plan->ix_map[d] >= 0)
            continue;
        plan->dim_map[d] = whole_count + (whole_count < plan->index_start ? 0 : plan->index_rank);
        plan->out_shape[plan->dim_map[d]] = plan->in_shape[d];
        whole_count++;
    }
    return RG_OK;
}
