/* The `values` argument of the scatters. */
#ifndef RG_OPS_SCATTER_VALUES_H
#define RG_OPS_SCATTER_VALUES_H

#include "primitives/indexed_view.h"

/* Checks that `values` has type `dtype` and broadcasts to the shape of `view`, and fills the
 * strides of `array`. */
static inline rg_status rg_plan_scatter_values(rg_strided_array *array, const rg_indexed_view *view,
                                               rg_dtype dtype, const rg_tensor *values,
                                               const char *name, rg_error *err)
{
    const rg_tensor selection = rg_tensor_host(view, RG_UINT8, view->rank, view->shape);
    rg_extent extent;
    RG_TRY(rg_tensor_check(&selection, "the selection", &extent, err));
    RG_TRY(rg_expect_type(values, name, dtype, err));
    RG_TRY(rg_broadcast(array->strides, values, name, view->rank, view->shape, err));
    for (int d = 0; d < view->rank; d++)
        array->strides[d] = view->shape[d] > 1 ? array->strides[d] * rg_element_size(dtype) : 0;
    return RG_OK;
}

#endif
