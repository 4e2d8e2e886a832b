#include "primitives/coordinates.h"

#include "cl/common/params/coordinates.h"
#include "cl/common/tuning.h"
#include "runtime/validation.h"

#include <ragged/layout.h>

#define CPU_SOURCE "cl/cpu/coordinates.c"
#define GPU_SOURCE "cl/gpu/coordinates.cl"

_Static_assert(RG_RAVEL_MAX_LEAVES == RG_TUPLE_MAX_LEAVES, "one launch takes every stride");

static rg_validator validate_unravel, validate_ravel;

RG_DEFINE_CPU_KERNEL(unravel_indices, CPU_SOURCE, .validate = validate_unravel);
RG_DEFINE_CPU_KERNEL(ravel_coordinates, CPU_SOURCE, .validate = validate_ravel);
RG_DEFINE_GPU_KERNEL(unravel_indices, GPU_SOURCE, rg_unravel_params, .validate = validate_unravel);
RG_DEFINE_GPU_KERNEL(ravel_coordinates, GPU_SOURCE, rg_ravel_params, .validate = validate_ravel);

static u64 get_magnitude(int64_t value)
{
    return value < 0 ? -(u64)value : (u64)value;
}

void rg_unravel_indices(rg_call *call, rg_address coordinates, rg_address indices, int64_t count,
                        int leaf_count, const int64_t *extents, const int64_t *strides)
{
    for (int first = 0; count > 0 && first < leaf_count; first += RG_UNRAVEL_MAX_LEAVES) {
        rg_unravel_params params;
        params.index_count = count;
        params.leaf_count = (u32)rg_min(leaf_count - first, RG_UNRAVEL_MAX_LEAVES);
        params.row_length = (u32)leaf_count;
        params.negative_strides = 0;
        for (int j = 0; j < (int)params.leaf_count; j++) {
            const int64_t stride = strides[first + j];
            params.negative_strides |= (u64)(stride < 0) << j;
            params.leaves[j] =
                (rg_leaf_divisors){rg_make_divisor_64(stride ? get_magnitude(stride) : 1),
                                   rg_make_divisor_64(stride ? (u64)extents[first + j] : 1)};
        }
        const rg_address columns =
            rg_advance_address(coordinates, first * (coordinates.is_int32 ? 4 : 8));
        if (call->uses_gpu_kernels)
            RG_LAUNCH_GPU(call, unravel_indices, RG_BUFFERS(columns, indices), .params = &params,
                          .argument_name = "out",
                          .group_count =
                              params.leaf_count *
                              rg_ceil_div(count, RG_GPU_UNRAVEL_ITEM_COUNT * call->group_size));
        else
            RG_LAUNCH_CPU(
                call, unravel_indices, RG_BUFFERS(columns, indices), .params = &params,
                .argument_name = "out", .item_count = count,
                .items_per_task =
                    rg_ceil_div(rg_get_items_per_task(call, 8 * (int64_t)params.leaf_count), 16) *
                    16);
    }
}

void rg_ravel_coordinates(rg_call *call, rg_address indices, rg_address coordinates, int64_t count,
                          int leaf_count, const int64_t *strides)
{
    static const char name[] = "coords times stride";
    rg_ravel_params params = {count, .leaf_count = leaf_count};
    u64 max_stride = 1;
    for (int j = 0; j < leaf_count; j++) {
        params.strides[j] = strides[j];
        max_stride =
            get_magnitude(strides[j]) > max_stride ? get_magnitude(strides[j]) : max_stride;
    }
    params.safe_magnitude =
        (u64)(indices.is_int32 ? INT32_MAX : INT64_MAX) / max_stride / (u64)rg_max(leaf_count, 1);
    if (!call->uses_gpu_kernels) {
        RG_LAUNCH_CPU(call, ravel_coordinates, RG_BUFFERS(indices, coordinates), .params = &params,
                      .argument_name = name, .item_count = count,
                      .item_bytes = 8 * (params.leaf_count + 1));
        return;
    }
    rg_address table_address = RG_NULL_ADDRESS;
    void *table = leaf_count > RG_RAVEL_INLINE_LEAVES
                      ? rg_allocate_table(call, &table_address, sizeof params.strides)
                      : NULL;
    if (table)
        memcpy(table, params.strides, sizeof params.strides);
    RG_LAUNCH_GPU(call, ravel_coordinates, RG_BUFFERS(indices, coordinates, table_address),
                  .params = &params, .argument_name = name,
                  .group_count = rg_ceil_div(count, RG_GPU_RAVEL_ITEM_COUNT * call->group_size));
}

/* Small and arbitrary indices of both types, with and without a negative stride. */
static void validate_unravel(rg_call *call, rg_validation *validation)
{
    enum { COUNT = 301 };
    for (int variant = 0; variant < 6; variant++) {
        const rg_dtype dtype = variant % 2 ? RG_INT32 : RG_INT64;
        const int leaf_count = variant < 4 ? 2 + variant : 3;
        call->uses_streaming_stores = variant == 1;
        rg_unravel_indices(
            call, rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, COUNT * leaf_count),
            rg_create_test_buffer(validation, variant < 4 ? RG_DATA_OFFSETS : RG_DATA_BITS, dtype,
                                  COUNT),
            COUNT, leaf_count, (const int64_t[]){7, 5, 100, 3, 2},
            (const int64_t[]){5, 1, variant < 4 ? 7 : -7, 0, 700});
    }
}

/* Rows that take the unchecked loop, the checked loop and the table of strides. */
static void validate_ravel(rg_call *call, rg_validation *validation)
{
    enum { COUNT = 301 };
    static const int leaf_counts[] = {2, 3, 4, 7, 9, 2};
    for (int variant = 0; variant < 6; variant++) {
        const rg_dtype dtype = variant % 2 ? RG_INT64 : RG_INT32;
        const int64_t strides[] = {
            variant == 5 ? INT64_C(1) << 60 : 1000, -3, 1, 0, 17, 5, -40, 2, 9};
        rg_ravel_coordinates(
            call, rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, COUNT),
            rg_create_test_buffer(validation, RG_DATA_INDICES, dtype, COUNT * leaf_counts[variant]),
            COUNT, leaf_counts[variant], strides);
    }
}
