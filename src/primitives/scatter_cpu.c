#include "cl/common/accumulator.h"
#include "cl/common/params/scatter.h"
#include "primitives/scatter_schedules.h"
#include "primitives/strided_copy.h"

#include <stdlib.h>

RG_DEFINE_CPU_KERNEL(scatter_in_order, "cl/cpu/scatter.c", .flags = RG_KERNEL_COMPUTES_IN_DTYPE,
                     .validate = rg_validate_scatter_in_order);
RG_DEFINE_CPU_KERNEL(sum_into_bins, "cl/cpu/scatter_sum.c", .flags = RG_KERNEL_COMPUTES_IN_DTYPE,
                     .validate = rg_validate_sum_into_bins);
RG_DEFINE_CPU_KERNEL(sum_sorted, "cl/cpu/scatter_sum.c", .validate = rg_validate_sum_sorted);

/* Whether `strides` space dimensions [begin, view->index_end) evenly, by `*stride`. */
static bool find_single_stride(const rg_indexed_view *view, int begin, const int64_t *strides,
                               int64_t *stride)
{
    int64_t count = 1;
    *stride = 0;
    for (int d = view->index_end - 1; d >= begin; count *= view->shape[d--]) {
        if (count == 1 && view->shape[d] > 1)
            *stride = strides[d];
        else if (view->shape[d] > 1 && strides[d] != *stride * count)
            return false;
    }
    return true;
}

/* Copies `values` so that dimensions [begin, view->index_end) have one stride. */
static void pack_values(rg_call *call, rg_strided_array *packed, const rg_indexed_view *view,
                        int begin, const rg_strided_array *values)
{
    const int element_size = rg_element_size(view->dtype);
    rg_strided_iterator iterator;
    iterator.rank = 0;
    int64_t bytes = element_size;
    for (int d = view->rank - 1; d >= 0; d--) {
        const bool is_broadcast = values->strides[d] == 0 && (d < begin || d >= view->index_end);
        const int64_t size = is_broadcast ? 1 : view->shape[d];
        packed->strides[d] = is_broadcast ? 0 : bytes;
        rg_add_iterator_dimension(&iterator, size, bytes, values->strides[d]);
        bytes *= size;
    }
    packed->data = rg_allocate_scratch(call, bytes);
    rg_copy_iterator(call, &iterator, element_size, packed->data, values->data);
}

/* Whether the sole term's indices can serve as keys. They must be row-major, and the view's own
 * strides must be 0 in dimensions [begin, view->index_end). */
static bool has_direct_keys(const rg_indexed_view *view, int begin)
{
    int64_t index_stride, target_stride;
    return view->term_count == 1 &&
           find_single_stride(view, view->index_begin, view->terms[0].strides, &index_stride) &&
           (index_stride == 1 || rg_count_updates(view) == 1) &&
           find_single_stride(view, begin, view->strides, &target_stride) && target_stride == 0;
}

typedef struct {
    rg_cpu_scatter_params params;
    rg_keys keys;
    rg_address values;
    int64_t batch_count, column_count;
    bool is_checked;
} scatter_plan;

static void plan_scatter(rg_call *call, scatter_plan *plan, const rg_indexed_view *view,
                         const rg_strided_array *values, rg_reduction op)
{
    const int last = view->index_end - 1;
    const bool is_direct = has_direct_keys(view, view->is_batched ? last : view->index_begin);
    /* Updates in dimensions [begin, view->index_end) may select the same row. */
    const int begin = is_direct && view->is_batched ? last : view->index_begin;
    plan->keys = is_direct ? rg_get_sole_term(view) : rg_resolve_terms_on_cpu(call, view);
    plan->is_checked = !is_direct;

    rg_cpu_scatter_params *params = &plan->params;
    rg_strided_array packed;
    if (!find_single_stride(view, begin, values->strides, &params->value_stride)) {
        pack_values(call, &packed, view, begin, values);
        values = &packed;
        find_single_stride(view, begin, values->strides, &params->value_stride);
    }
    plan->values = values->data;
    params->axis = plan->keys.axis;
    params->update_count = rg_count_view_elements(view, begin, view->index_end);
    params->batch_index_stride = begin > view->index_begin ? params->update_count : 0;
    params->owner_count = 1;
    params->op = (i16)op;
    params->exceeds_cache = rg_exceeds_cache(call, params->axis);

    rg_strided_iterator dimensions, *batches = &dimensions;
    batches->rank = 0;
    for (int d = view->rank - 1; d >= 0; d--) {
        if (d < begin || d >= view->index_end)
            rg_add_iterator_dimension(batches, view->shape[d], view->strides[d],
                                      values->strides[d]);
    }
    const int64_t fastest_stride =
        batches->rank > 0 && !params->batch_index_stride ? llabs(batches->dim[0].a) : INT64_MAX;
    const bool has_rows = fastest_stride == rg_element_size(view->dtype) ||
                          fastest_stride < llabs(view->terms[0].axis.stride);
    params->column_strides =
        has_rows ? (rg_offsets){batches->dim[0].a, batches->dim[0].b} : (rg_offsets){0, 0};
    plan->column_count = has_rows ? rg_remove_fastest_dimension(batches) : 1;
    plan->batch_count = rg_finish_iterator(batches);
    RG_COPY_ITERATOR(params->batches, dimensions);
}

/* A few bins are cheaper to initialise than the indices are to read twice, or to sort. */
static bool should_sum_into_bins(const scatter_plan *plan, rg_dtype dtype)
{
    const int64_t bin_count = plan->params.axis.size, update_count = plan->params.update_count;
    if (plan->params.op != RG_REDUCE_SUM || plan->batch_count * plan->column_count > 1)
        return false;
    return rg_has_wide_accumulator(RG_REDUCE_SUM, dtype)
               ? bin_count / 4 <= update_count
               : rg_is_float(dtype) && !plan->is_checked &&
                     bin_count <= update_count / rg_element_size(dtype);
}

static void scatter_in_order(rg_call *call, scatter_plan *plan, rg_dtype dtype)
{
    rg_cpu_scatter_params *params = &plan->params;
    const int element_size = rg_element_size(dtype);
    const int64_t row_bytes = plan->column_count * element_size;
    const int64_t batch_bytes = params->update_count * (row_bytes + 8);
    /* Every owner reads every index, which is worthwhile only for rows of some length. */
    if (plan->column_count > 1 && batch_bytes >= 2 * call->task_bytes)
        params->owner_count =
            (i32)rg_clamp(rg_min(call->threads / plan->batch_count, batch_bytes / call->task_bytes),
                          1, rg_max(row_bytes / 8, 1));
    /* Assignment only moves bits, so it needs no program for each type, and no fp64. */
    const int kernel_type =
        params->op == RG_REDUCE_LAST ? RG_UINT8 + rg_trailing_zeros((u64)element_size) : (int)dtype;
    RG_LAUNCH_CPU(
        call, scatter_in_order, RG_BUFFERS(plan->keys.data, plan->values, plan->keys.indices),
        .params = params, .options = {(uint8_t)kernel_type},
        .item_count = plan->batch_count * params->owner_count, .column_count = plan->column_count,
        .item_bytes = element_size,
        .items_per_task = params->owner_count > 1 ? 1 : rg_get_items_per_task(call, batch_bytes),
        .wakes_workers = batch_bytes >= 2 * call->task_bytes);
}

void rg_scatter_on_cpu(rg_call *call, const rg_indexed_view *view, const rg_strided_array *values,
                       rg_reduction op)
{
    scatter_plan plan;
    plan_scatter(call, &plan, view, values, op);
    const rg_dtype dtype = view->dtype;
    const int64_t update_count = plan.params.update_count;
    if (should_sum_into_bins(&plan, dtype)) {
        const rg_address sums =
            rg_allocate_scratch(call, plan.params.axis.size * rg_get_sum_size(dtype));
        RG_LAUNCH_CPU(call, sum_into_bins,
                      RG_BUFFERS(plan.keys.data, plan.values, plan.keys.indices, sums),
                      .params = &plan.params, .options = {dtype},
                      .argument_name = view->terms[0].name, .item_count = 1);
    } else if (rg_has_wide_accumulator(op, dtype)) {
        /* Resolved keys are not negative, so equal rows have equal keys. */
        rg_keys keys = plan.is_checked ? plan.keys : rg_resolve_terms_on_cpu(call, view);
        const rg_address order = rg_sort_by_key(call, keys, update_count, &keys.indices);
        plan.params.axis = keys.axis;
        RG_LAUNCH_CPU(call, sum_sorted, RG_BUFFERS(keys.data, plan.values, keys.indices, order),
                      .params = &plan.params, .options = {dtype},
                      .item_count = plan.batch_count * update_count,
                      .column_count = plan.column_count,
                      .item_bytes = plan.column_count == 1 ? 32 : 4);
    } else {
        if (!plan.is_checked)
            rg_check_terms(call, view);
        scatter_in_order(call, &plan, dtype);
    }
}
