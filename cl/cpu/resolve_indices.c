/* Sums the terms of an indexed view into one array of keys, one term in each launch. */
#include "cl/common/params/index_space.h"
#include "cl/cpu/kernel.h"

/* Items are elements of the iterator. A vectorised pass sums the keys and finds whether any index
 * is invalid, and only then a scalar pass finds which. The axis has no padding. */
typedef rg_cpu_resolve_params resolve_indices_params;
#define resolve_indices_buffers(ARRAY, INTEGERS) INTEGERS(keys) INTEGERS(indices)
RG_PLAIN_CPU_KERNEL(resolve_indices)
{
    const rg_iterator_dimension inner = params->iterator.dim[0], outer = params->iterator.dim[1];
    const rg_index_axis axis = {params->axis.size, params->axis.stride, params->axis.dimension, 0};
    const bool is_first_term = params->is_first_term;
    for (rg_tile tile = rg_begin_tiles(task->begin);
         rg_advance_tile(&tile, &params->iterator, task->end);) {
        for (i64 row = 0; row < tile.rows; row++) {
            const i64 first_key = tile.flat + row * tile.columns;
            const i64 base = params->base + tile.a + row * outer.a;
            const i64 first_index = tile.b + row * outer.b;
            u64 is_invalid = 0;
#define RESOLVE_ROW(index_stride)                                                                  \
    for (i64 i = 0; i < tile.columns; i++) {                                                       \
        const u64 position =                                                                       \
            (u64)rg_wrap_index(axis, rg_load_integer(indices, first_index + i * (index_stride)));  \
        const u64 sum =                                                                            \
            (u64)(is_first_term ? base + i * inner.a : rg_load_integer(keys, first_key + i));      \
        is_invalid |= position >= (u64)axis.size;                                                  \
        rg_store_integer(keys, first_key + i, (i64)(sum + position * (u64)axis.stride));           \
    }
            if (inner.b == 1) {
                RESOLVE_ROW(1)
            } else {
                RESOLVE_ROW(inner.b)
            }
            for (i64 i = 0, position; is_invalid && i < tile.columns; i++)
                rg_load_position(&task->status, axis, indices, first_index + i * inner.b,
                                 &position);
        }
    }
}
