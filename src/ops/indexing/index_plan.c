/* The plan of an index expression as a result of its own, and the coordinates that it maps. */
#include "ops/indexing/index_expression.h"
#include "primitives/compact.h"
#include "runtime/storage.h"

#include <ragged/select.h>

/* Stands in for a NULL context. It has one thread and no device. */
#define HOST_CONTEXT ((rg_context){.options.threads = 1})

rg_status rg_index_plan_make(rg_context *ctx, rg_index_plan *plan, int rank, const int64_t *shape,
                             const rg_index_entry *indices, int count, rg_error *err)
{
    rg_index_expression expression;
    RG_REQUIRE(err, plan, "plan is NULL");
    RG_TRY(rg_begin_expression(&expression, rank, shape, indices, count, err));
    rg_context *host = &HOST_CONTEXT;
    const rg_status status = rg_count_expression_masks(ctx ? ctx : host, &expression, err);
    rg_pool_clear(&host->scratch);
    RG_TRY(status);
    RG_TRY(rg_finish_expression(&expression, err));
    *plan = expression.plan;
    return RG_OK;
}

/* Reads the element of `indices` that broadcasts to the coordinate that ends at `coord_end`. */
static rg_status read_index(rg_context *ctx, int64_t *index, const rg_tensor *indices,
                            const int64_t *coord_end, rg_error *err)
{
    rg_tensor element = *indices;
    for (int d = 0; d < indices->rank; d++) {
        const int64_t position = indices->shape[d] == 1 ? 0 : coord_end[d - indices->rank];
        element = rg_tensor_slice(&element, d, position, position + 1);
    }
    RG_REQUIRE(err, element.rank == indices->rank, "the indices are not those of the plan");
    element.rank = 0;
    const rg_tensor out = rg_count(index);
    return rg_cast(ctx, &out, &element, err);
}

/* The same from the flat positions of the true elements of `mask`. */
static rg_status read_mask_position(rg_context *ctx, int64_t *index, const rg_tensor *mask,
                                    const int64_t *coord_end, rg_error *err)
{
    int64_t true_count;
    rg_tensor positions;
    RG_TRY(rg_count_true(ctx, &true_count, mask, err));
    RG_TRY(rg_storage_alloc(NULL, &positions, RG_INT64, 1, &true_count, err));
    rg_status status = rg_nonzero(ctx, &positions, NULL, mask, err);
    if (status == RG_OK)
        status = read_index(ctx, index, &positions, coord_end, err);
    rg_tensor_free(&positions);
    return status;
}

static rg_status read_coordinate(rg_context *ctx, int64_t *in_coord, const rg_index_plan *plan,
                                 const rg_index_entry *indices, const int64_t *out_coord,
                                 rg_error *err)
{
    const int64_t *coord_end = out_coord + plan->index_start + plan->index_rank;
    int64_t index = 0; /* for a mask, flat over its dimensions up to d */
    for (int d = plan->in_rank - 1; d >= 0; d--) {
        const int i = plan->ix_map[d];
        const int64_t size = plan->in_shape[d];
        if (i < 0) {
            in_coord[d] = out_coord[plan->dim_map[d]];
            continue;
        }
        if (d + 1 == plan->in_rank || plan->ix_map[d + 1] != i) {
            rg_extent extent;
            RG_REQUIRE(err,
                       indices && indices[i].tensor &&
                           (indices[i].is_mask ? 1 : indices[i].tensor->rank) <= plan->index_rank,
                       "the indices are not those of the plan");
            RG_TRY(rg_check_operand(rg_get_entry_operand(indices, i), &extent, err));
            RG_TRY((indices[i].is_mask ? read_mask_position : read_index)(
                ctx, &index, indices[i].tensor, coord_end, err));
        }
        if (size == 0 || (!indices[i].is_mask && (index < -size || index >= size)))
            return rg_fail(err, RG_ERROR_INDEX,
                           "%s: index %" PRId64
                           " is out of range for dimension %d of size %" PRId64,
                           rg_get_entry_operand(indices, i).name, index, d, size);
        in_coord[d] = index < 0 ? index + size : index % size;
        index /= size;
    }
    return RG_OK;
}

rg_status rg_index_plan_in_coord(rg_context *ctx, int64_t *in_coord, const rg_index_plan *plan,
                                 const rg_index_entry *indices, const int64_t *out_coord,
                                 rg_error *err)
{
    RG_REQUIRE(err, plan && (in_coord || plan->in_rank == 0) && (out_coord || plan->out_rank == 0),
               "plan, in_coord and out_coord must not be NULL");
    for (int d = 0; d < plan->out_rank; d++) {
        if (out_coord[d] < 0 || out_coord[d] >= plan->out_shape[d])
            return rg_fail(err, RG_ERROR_INDEX,
                           "out_coord[%d] is %" PRId64 ", outside the result's size of %" PRId64, d,
                           out_coord[d], plan->out_shape[d]);
    }
    rg_context *host = &HOST_CONTEXT;
    const rg_status status =
        read_coordinate(ctx ? ctx : host, in_coord, plan, indices, out_coord, err);
    rg_pool_clear(&host->scratch);
    return status;
}
