/* Conversions between indices and coordinates. Kernel arguments are indexed only by constants. */
#include "cl/common/params/coordinates.h"
#include "cl/common/tuning.h"
#include "cl/gpu/kernel.h"

#define UNRAVEL_ITEM_COUNT RG_GPU_UNRAVEL_ITEM_COUNT
#define RAVEL_ITEM_COUNT RG_GPU_RAVEL_ITEM_COUNT

/* leaf_count work-groups share a tile of rows. Adjacent work-items write adjacent coordinates, and
 * all items of a work-item belong to one leaf. `coordinates` starts at this launch's first column.
 */
RG_GPU_KERNEL unravel_indices(RG_INTEGER_BUFFER(coordinates), RG_INTEGER_BUFFER(indices),
                              const rg_unravel_params params, RG_STATUS_PARAMETERS)
{
    __local rg_leaf_divisors leaves[RG_UNRAVEL_MAX_LEAVES];
    RG_BIND_INTEGERS(coordinates);
    RG_BIND_INTEGERS(indices);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint leaf_count = params.leaf_count, tile_index = GROUP_ID / leaf_count;
    const uint position = (GROUP_ID - tile_index * leaf_count) * GROUP_SIZE + LOCAL_ID;
    const uint first_row = position / leaf_count, leaf_index = position - first_row * leaf_count;
    const long base = (long)tile_index * (UNRAVEL_ITEM_COUNT * GROUP_SIZE);
    const uint row_count = status.is_skipped ? 0
                                             : (uint)rg_min(params.index_count - base,
                                                            UNRAVEL_ITEM_COUNT * GROUP_SIZE);
    indices.data += base * (indices.is_int32 ? 4 : 8);
    coordinates.data += base * params.row_length * (coordinates.is_int32 ? 4 : 8);

    long values[UNRAVEL_ITEM_COUNT], index_bits = 0;
    RG_WITH_INTEGER_TYPE(
        indices, RG_EACH_ITEM (k, UNRAVEL_ITEM_COUNT) {
            const uint row = first_row + k * GROUP_SIZE;
            values[k] = rg_load_integer(indices, row < row_count ? row : 0);
        })
    if (LOCAL_ID == 0) {
        RG_EACH_ITEM (j, RG_UNRAVEL_MAX_LEAVES) {
            if (j < leaf_count)
                leaves[j] = params.leaves[j];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    RG_EACH_ITEM (k, UNRAVEL_ITEM_COUNT)
        index_bits |= values[k];
    const bool has_negative_stride = params.negative_strides >> leaf_index & 1;
    if (has_negative_stride || (ulong)index_bits >> 31) {
#pragma unroll 1
        for (uint row = first_row; row < row_count; row += GROUP_SIZE)
            rg_store_checked_integer(&status, coordinates, row * params.row_length + leaf_index,
                                     rg_compute_coordinate(rg_load_integer(indices, row),
                                                           leaves[leaf_index],
                                                           has_negative_stride));
        return;
    }
    const rg_divisor_31 stride = rg_narrow_divisor(leaves[leaf_index].stride);
    const rg_divisor_31 extent = rg_narrow_divisor(leaves[leaf_index].extent);
    RG_EACH_ITEM (k, UNRAVEL_ITEM_COUNT) {
        const uint row = first_row + k * GROUP_SIZE;
        if (row < row_count)
            rg_store_integer(coordinates, row * params.row_length + leaf_index,
                             rg_compute_coordinate_31((uint)values[k], stride, extent));
    }
}

RG_INLINE long get_stride(const rg_ravel_params *params, __global const long *stride_table,
                          uint leaf_index)
{
    long stride = leaf_index >= RG_RAVEL_INLINE_LEAVES ? stride_table[leaf_index] : 0;
    RG_EACH_ITEM (j, RG_RAVEL_INLINE_LEAVES)
        stride |= params->strides[j] & -(long)(j == leaf_index);
    return stride;
}

/* A work-item sums whole rows. Rows with large coordinates or many leaves take a checked loop. */
RG_GPU_KERNEL ravel_coordinates(RG_INTEGER_BUFFER(indices), RG_INTEGER_BUFFER(coordinates),
                                RG_BUFFER(const long, stride_table), const rg_ravel_params params,
                                RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(indices);
    RG_BIND_INTEGERS(coordinates);
    RG_BIND(stride_table);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    const uint leaf_count = (uint)params.leaf_count;
    const long base = (long)GROUP_ID * (RAVEL_ITEM_COUNT * GROUP_SIZE);
    const uint row_count = (uint)rg_min(params.row_count - base, RAVEL_ITEM_COUNT * GROUP_SIZE);
    coordinates.data += base * leaf_count * (coordinates.is_int32 ? 4 : 8);

    ulong sums[RAVEL_ITEM_COUNT] = {0}, magnitude_bits = 0;
    /* Four leaves are loaded together. A leaf past the last reads leaf 0, and has stride 0. */
    RG_EACH_ITEM (quarter, RG_RAVEL_INLINE_LEAVES / 4) {
        if (4 * quarter >= leaf_count)
            continue;
        long values[4 * RAVEL_ITEM_COUNT];
        RG_WITH_INTEGER_TYPE(
            coordinates, RG_EACH_ITEM (i, 4 * RAVEL_ITEM_COUNT) {
                const uint row = LOCAL_ID + i / 4 * GROUP_SIZE;
                const uint j = 4 * quarter + i % 4;
                values[i] = rg_load_integer(coordinates, (row < row_count ? row : 0) * leaf_count +
                                                             (j < leaf_count ? j : 0));
            })
        RG_EACH_ITEM (i, 4 * RAVEL_ITEM_COUNT) {
            magnitude_bits |= rg_get_magnitude_bits(values[i]);
            sums[i / 4] += (ulong)values[i] * (ulong)params.strides[4 * quarter + i % 4];
        }
    }
    if (leaf_count <= RG_RAVEL_INLINE_LEAVES && magnitude_bits < params.safe_magnitude) {
        RG_EACH_ITEM (k, RAVEL_ITEM_COUNT) {
            if (LOCAL_ID + k * GROUP_SIZE < row_count)
                rg_store_integer(indices, base + LOCAL_ID + k * GROUP_SIZE, (long)sums[k]);
        }
        return;
    }
#pragma unroll 1
    for (uint row = LOCAL_ID; row < row_count; row += GROUP_SIZE) {
        long sum = 0;
#pragma unroll 1
        for (uint j = 0; j < leaf_count; j++)
            sum = rg_add_checked_product(&status, base + row, sum,
                                         rg_load_integer(coordinates, row * leaf_count + j),
                                         get_stride(&params, stride_table, j));
        rg_store_checked_index(&status, indices, base + row, sum);
    }
}
