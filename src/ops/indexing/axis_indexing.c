/* Gathers and scatters along one axis. */
#include "ops/indexing/scatter_values.h"
#include "primitives/gather.h"
#include "primitives/scatter.h"
#include "primitives/strided_copy.h"

#include <ragged/indexing.h>

/* An indexed view that is not bound yet. */
typedef struct {
    rg_indexed_view view;
    int axis;            /* not negative */
    int index_shape_end; /* the view's dimension at which the shape of the indices ends */
} axis_plan;

typedef rg_status axis_planner(axis_plan *plan, const rg_tensor *x, const rg_tensor *indices,
                               rg_error *err);

/* The shape of the indices replaces the axis. */
static rg_status plan_take(axis_plan *plan, const rg_tensor *x, const rg_tensor *indices,
                           rg_error *err)
{
    rg_indexed_view *view = &plan->view;
    view->rank = x->rank - 1 + indices->rank;
    view->index_begin = plan->axis;
    view->index_end = plan->index_shape_end = plan->axis + indices->rank;
    view->is_batched = false;
    RG_REQUIRE(err, view->rank <= RG_MAX_RANK,
               "the result would have rank %d, over the limit of %d", view->rank, RG_MAX_RANK);
    for (int d = 0; d < view->rank; d++) {
        const bool is_indexed = rg_is_update_dimension(view, d);
        const int x_dimension = d < plan->axis ? d : d - indices->rank + 1;
        view->shape[d] = is_indexed ? indices->shape[d - plan->axis] : x->shape[x_dimension];
        view->strides[d] = is_indexed ? 0 : rg_get_byte_stride(x, x_dimension);
    }
    return RG_OK;
}

/* The indices have the rank of `x`, and the two broadcast outside the axis. */
static rg_status plan_along_axis(axis_plan *plan, const rg_tensor *x, const rg_tensor *indices,
                                 rg_error *err)
{
    RG_TRY(rg_expect_rank(indices, "indices", x->rank, x->rank, err));
    rg_indexed_view *view = &plan->view;
    const int axis = plan->axis;
    view->rank = plan->index_shape_end = x->rank;
    view->index_begin = axis;
    view->index_end = axis + 1;
    bool broadcasts_x = false;
    for (int d = 0; d < x->rank; d++) {
        const int64_t x_size = x->shape[d], index_size = indices->shape[d];
        RG_REQUIRE(err, d == axis || x_size == index_size || x_size == 1 || index_size == 1,
                   "indices has shape %s, which does not broadcast with x's %s outside axis %d",
                   RG_SHAPE(indices), RG_SHAPE(x), axis);
        view->shape[d] = d == axis || index_size != 1 ? index_size : x_size;
        view->strides[d] = d == axis ? 0 : rg_get_byte_stride(x, d);
        broadcasts_x |= d != axis && x_size != view->shape[d];
        if (index_size != 1) {
            view->index_begin = (int)rg_min(view->index_begin, d);
            view->index_end = (int)rg_max(view->index_end, d + 1);
        }
    }
    view->is_batched = !broadcasts_x && axis == x->rank - 1 &&
                       rg_multiply_dimensions(x, 0, view->index_begin) == 1;
    return RG_OK;
}

static rg_status make_plan(axis_planner *planner, axis_plan *plan, const rg_tensor *x,
                           const rg_tensor *indices, int axis, rg_error *err)
{
    if (axis < -x->rank || axis >= x->rank)
        return rg_fail(err, RG_ERROR_INDEX, "axis %d is out of range for x, of rank %d", axis,
                       x->rank);
    plan->axis = axis < 0 ? axis + x->rank : axis;
    return planner(plan, x, indices, err);
}

static void bind_plan(rg_call *call, axis_plan *plan, const rg_tensor *x, rg_access access,
                      const rg_tensor *indices)
{
    const rg_index_array array = {"indices", rg_bind_indices(call, indices, "indices"),
                                  indices->rank, indices->shape, plan->index_shape_end};
    rg_bind_indexed_view(call, &plan->view, x, access);
    rg_add_term(&plan->view, &array, x, plan->axis);
}

static rg_status describe_result(axis_planner *planner, rg_tensor *out, const rg_tensor *x,
                                 const rg_tensor *indices, int axis, rg_error *err)
{
    rg_extent extent;
    axis_plan plan;
    RG_REQUIRE(err, out, "out is NULL");
    RG_TRY(rg_tensor_check(x, "x", &extent, err));
    RG_TRY(rg_tensor_check(indices, "indices", &extent, err));
    RG_TRY(make_plan(planner, &plan, x, indices, axis, err));
    rg_tensor_describe(out, x->dtype, plan.view.rank, plan.view.shape);
    return RG_OK;
}

static rg_status gather_axis(axis_planner *planner, const char *name, rg_context *ctx,
                             const rg_tensor *out, const rg_tensor *x, const rg_tensor *indices,
                             int axis, rg_error *err)
{
    rg_call call;
    axis_plan plan;
    const rg_operand operands[] = {
        {out, "out", RG_WRITTEN}, {x, "x", RG_INDEXED}, {indices, "indices", RG_INTEGERS}};
    RG_TRY(rg_begin_call(&call, ctx, name, operands, 3, err));
    RG_TRY(make_plan(planner, &plan, x, indices, axis, err));
    RG_TRY(rg_expect_type(out, "out", x->dtype, err));
    RG_TRY(rg_expect_shape(out, "out", plan.view.rank, plan.view.shape, err));
    while (rg_begin_attempt(&call)) {
        bind_plan(&call, &plan, x, RG_BIND_READ, indices);
        rg_gather(&call, rg_bind_output(&call, out), &plan.view, 0);
    }
    return call.status;
}

static rg_status scatter_axis(axis_planner *planner, const char *name, rg_context *ctx,
                              const rg_tensor *x, const rg_tensor *indices, const rg_tensor *values,
                              rg_reduction op, int axis, rg_error *err)
{
    rg_call call;
    axis_plan plan;
    rg_strided_array updates;
    const rg_operand operands[] = {{x, "x", RG_WRITTEN | RG_INDEXED},
                                   {indices, "indices", RG_INTEGERS},
                                   {values, "values", RG_READ}};
    RG_TRY(rg_begin_call(&call, ctx, name, operands, 3, err));
    RG_TRY(make_plan(planner, &plan, x, indices, axis, err));
    RG_TRY(rg_plan_scatter_values(&updates, &plan.view, x->dtype, values, "values", err));
    while (rg_begin_attempt(&call)) {
        bind_plan(&call, &plan, x, RG_BIND_UPDATE, indices);
        updates.data = rg_bind_view(&call, values, RG_BIND_READ);
        rg_scatter(&call, &plan.view, &updates, op);
    }
    return call.status;
}

rg_status rg_take_shape(rg_tensor *out, const rg_tensor *x, const rg_tensor *indices, int axis,
                        rg_error *err)
{
    return describe_result(plan_take, out, x, indices, axis, err);
}

rg_status rg_take_along_axis_shape(rg_tensor *out, const rg_tensor *x, const rg_tensor *indices,
                                   int axis, rg_error *err)
{
    return describe_result(plan_along_axis, out, x, indices, axis, err);
}

rg_status rg_take(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                  const rg_tensor *indices, int axis, rg_error *err)
{
    return gather_axis(plan_take, __func__, ctx, out, x, indices, axis, err);
}

rg_status rg_take_along_axis(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                             const rg_tensor *indices, int axis, rg_error *err)
{
    return gather_axis(plan_along_axis, __func__, ctx, out, x, indices, axis, err);
}

rg_status rg_put_along_axis(rg_context *ctx, const rg_tensor *x, const rg_tensor *indices,
                            const rg_tensor *values, int axis, rg_error *err)
{
    return scatter_axis(plan_along_axis, __func__, ctx, x, indices, values, RG_REDUCE_LAST, axis,
                        err);
}

rg_status rg_index_reduce(rg_context *ctx, const rg_tensor *x, const rg_tensor *indices,
                          const rg_tensor *values, rg_reduction op, int axis, rg_error *err)
{
    rg_extent extent;
    RG_REQUIRE(err, (unsigned)op <= RG_REDUCE_MAX, "op is %d, but must be sum, min or max",
               (int)op);
    RG_TRY(rg_tensor_check(indices, "indices", &extent, err));
    RG_TRY(rg_expect_rank(indices, "indices", 1, 1, err));
    return scatter_axis(plan_take, __func__, ctx, x, indices, values, op, axis, err);
}
