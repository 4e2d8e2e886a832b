#include "primitives/gemm.h"

#include "cl/common/params/gemm.h"
#include "cl/common/tuning.h"
#include "primitives/dense.h"
#include "primitives/strided_copy.h"

#define MIN_DOT_BYTES 32 /* multiply_rows loads one whole AVX2 vector from a row */

RG_DEFINE_HOST_KERNEL(multiply_panels);
RG_DEFINE_HOST_KERNEL(multiply_rows);

/* Packs a weight of any strides, so a transposed view needs no copy of its own. */
static rg_address pack_weight(rg_call *call, const rg_tensor *weight)
{
    const int element_size = rg_element_size(weight->dtype);
    const int64_t depth = weight->shape[1], panel_columns = RG_GEMM_PANEL_BYTES / element_size;
    const int64_t panel_bytes = depth * RG_GEMM_PANEL_BYTES,
                  column_stride = rg_get_byte_stride(weight, 0);
    const int64_t full_panel_count = weight->shape[0] / panel_columns,
                  last_columns = weight->shape[0] % panel_columns;
    const rg_address source = rg_bind_view(call, weight, RG_BIND_READ);
    const rg_address panels =
        rg_allocate_scratch(call, (full_panel_count + (last_columns > 0)) * panel_bytes);
    for (int is_last = full_panel_count == 0; is_last <= (last_columns > 0); is_last++) {
        const int64_t first_panel = is_last ? full_panel_count : 0;
        const rg_address destination = rg_advance_address(panels, first_panel * panel_bytes);
        if (is_last) {
            const rg_tensor panel = rg_vector(NULL, RG_UINT8, panel_bytes);
            rg_fill_view(call, &panel, destination, NULL, 0);
        }
        rg_strided_iterator iterator;
        iterator.rank = 0;
        rg_add_iterator_dimension(&iterator, is_last ? last_columns : panel_columns, element_size,
                                  column_stride);
        rg_add_iterator_dimension(&iterator, depth, RG_GEMM_PANEL_BYTES,
                                  rg_get_byte_stride(weight, 1));
        rg_add_iterator_dimension(&iterator, is_last ? 1 : full_panel_count, panel_bytes,
                                  panel_columns * column_stride);
        rg_copy_iterator(call, &iterator, element_size, destination,
                         rg_advance_address(source, first_panel * panel_columns * column_stride));
    }
    return panels;
}

/* Dot products cost more for each result; panels cost packing, and compute at least a vector of
 * columns. Doubles cannot overflow. */
static bool prefers_dot_products(int64_t row_count, const rg_tensor *weight)
{
    const double rows = (double)row_count, columns = (double)weight->shape[0],
                 depth = (double)weight->shape[1];
    if (rg_row_bytes(weight, 1) < MIN_DOT_BYTES || !rg_tensor_is_contiguous(weight))
        return false;
    const double idle_columns = (double)rg_max(8 - weight->shape[0], 0);
    return rows * columns * (RG_GEMM_REDUCTION_COST + depth / RG_GEMM_DOT_DEPTH_PER_COST) <
           RG_GEMM_PACKING_COST + columns * depth + rows * depth * idle_columns / 8;
}

static void multiply_on_host(rg_call *call, rg_address output, rg_address x, int64_t row_count,
                             const rg_tensor *weight, rg_address bias)
{
    const int64_t column_count = weight->shape[0], row_bytes = rg_row_bytes(weight, 1);
    const rg_gemm_params params = {weight->shape[1]};
    rg_launch launch = {.params = &params,
                        .options = {(uint8_t)weight->dtype},
                        .buffer_count = 4,
                        .item_count = row_count,
                        .column_count = column_count};
    rg_address buffers[] = {output, x, RG_NULL_ADDRESS, bias};
    if (prefers_dot_products(row_count, weight)) {
        launch.kernel = &rg_cpu_kernel_multiply_rows;
        buffers[2] = rg_bind_view(call, weight, RG_BIND_READ);
        launch.items_per_task = RG_GEMM_DOT_TASK_ROWS;
        const int64_t tile_bytes = RG_GEMM_DOT_TILE_COLUMNS * row_bytes *
                                   rg_ceil_div(rg_min(row_count, RG_GEMM_DOT_TASK_ROWS), 4);
        launch.columns_per_task =
            RG_GEMM_DOT_TILE_COLUMNS * rg_get_items_per_task(call, tile_bytes);
        launch.items_per_task *=
            rg_max(launch.columns_per_task / rg_max(column_count, RG_GEMM_DOT_TILE_COLUMNS), 1);
    } else {
        launch.kernel = &rg_cpu_kernel_multiply_panels;
        buffers[2] = pack_weight(call, weight);
        launch.columns_per_task =
            rg_min(4 * RG_GEMM_PANEL_BYTES / rg_element_size(weight->dtype), column_count);
        launch.items_per_task =
            RG_GEMM_PANEL_TILE_ROWS *
            rg_max(rg_get_items_per_task(call, launch.columns_per_task * params.depth), 16);
    }
    launch.buffers = buffers;
    rg_launch_kernel(call, &launch);
}

void rg_multiply_matrices(rg_call *call, rg_address output, rg_address x, int64_t row_count,
                          const rg_tensor *weight, const rg_tensor *bias)
{
    const int64_t column_count = weight->shape[0], depth = weight->shape[1];
    if (row_count == 0 || column_count == 0)
        return;
    if (depth > 0 && call->phase == RG_CALL_ON_HOST) {
        multiply_on_host(call, output, x, row_count, weight, rg_bind_input(call, bias));
        return;
    }
    const rg_tensor result = rg_matrix(NULL, weight->dtype, row_count, column_count);
    if (bias)
        rg_copy_strided(call, &result, output, NULL, rg_bind_view(call, bias, RG_BIND_READ),
                        (const int64_t[]){0, bias->strides[0]});
    else if (depth == 0)
        rg_fill_view(call, &result, output, NULL, 0);
    if (depth > 0)
        rg_launch_gemm(call, &(rg_gemm){weight->dtype, row_count, column_count, depth, bias != NULL,
                                        output, x, rg_bind_input(call, weight)});
}
