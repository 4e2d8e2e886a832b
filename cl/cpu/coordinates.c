/* Conversions between indices and coordinates. Items are indices. */
#include "cl/common/params/coordinates.h"
#include "cl/cpu/copy_bytes.h"
#include "cl/cpu/kernel.h"

#define CHUNK_COORDINATES 1024

#if RG_NATIVE

/* Compilers vectorise this for a constant leaf_count. */
RG_INLINE void interleave_columns(u32 *restrict rows, const u32 *restrict columns, i64 row_count,
                                  i64 leaf_count)
{
    for (i64 i = 0; i < row_count; i++) {
        RG_UNROLLED
        for (i64 j = 0; j < leaf_count; j++)
            rows[i * leaf_count + j] = columns[j * row_count + i];
    }
}

/* Writes `count` whole rows from `first`. Returns false if an index is outside [0, 2^31). */
RG_INLINE bool unravel_chunk_31(const rg_unravel_params *params, const rg_task *task,
                                rg_integers coordinates, rg_integers indices, i64 first, i64 count)
{
    const i64 leaf_count = params->leaf_count;
    u32 rows[CHUNK_COORDINATES], columns[CHUNK_COORDINATES];
    u64 index_bits = 0;
#define NARROW_INDICES                                                                             \
    for (i64 i = 0; i < count; i++) {                                                              \
        index_bits |= (u64)rg_load_integer(indices, first + i);                                    \
        rows[i] = (u32)rg_load_integer(indices, first + i);                                        \
    }
    RG_WITH_INTEGER_TYPE(indices, NARROW_INDICES)
    if (index_bits >> 31)
        return false;
    for (i64 j = 0; j < leaf_count; j++) {
        const rg_divisor_31 stride = rg_narrow_divisor(params->leaves[j].stride);
        const rg_divisor_31 extent = rg_narrow_divisor(params->leaves[j].extent);
        RG_FULL_VECTORS
        for (i64 i = 0; i < count; i++)
            columns[j * count + i] = rg_compute_coordinate_31(rows[i], stride, extent);
    }
    switch (leaf_count) {
    case 1: interleave_columns(rows, columns, count, 1); break;
    case 2: interleave_columns(rows, columns, count, 2); break;
    case 3: interleave_columns(rows, columns, count, 3); break;
    case 4: interleave_columns(rows, columns, count, 4); break;
    default: interleave_columns(rows, columns, count, leaf_count);
    }
    i64 widened[CHUNK_COORDINATES];
    const i64 element_size = coordinates.is_int32 ? 4 : 8, total = count * leaf_count;
    for (i64 i = 0; element_size == 8 && i < total; i++)
        widened[i] = rows[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): all are set */
    rg_copy_bytes(task, coordinates.data + first * leaf_count * element_size,
                  (const GLOBAL u8 *)(element_size == 8 ? (size_t)widened : (size_t)rows),
                  total * element_size);
    return true;
}

#endif

/* `coordinates` starts at this launch's first column. */
typedef rg_unravel_params unravel_indices_params;
#define unravel_indices_buffers(ARRAY, INTEGERS) INTEGERS(coordinates) INTEGERS(indices)
RG_PLAIN_CPU_KERNEL(unravel_indices)
{
    const i64 leaf_count = params->leaf_count, row_length = params->row_length;
    const i64 chunk_rows = CHUNK_COORDINATES / 16 / leaf_count * 16;
    for (i64 first = task->begin; first < task->end; first += chunk_rows) {
        const i64 end = rg_min(first + chunk_rows, task->end);
#if RG_NATIVE
        if (!params->negative_strides && leaf_count == row_length &&
            unravel_chunk_31(params, task, coordinates, indices, first, end - first))
            continue;
#endif
        for (i64 j = 0; j < leaf_count; j++) {
            const rg_leaf_divisors leaf = params->leaves[j];
            const bool has_negative_stride = params->negative_strides >> j & 1;
            for (i64 i = first; i < end; i++)
                rg_store_checked_integer(
                    &task->status, coordinates, i * row_length + j,
                    rg_compute_coordinate(rg_load_integer(indices, i), leaf, has_negative_stride));
        }
    }
}

/* Writes the indices with wrapping, and returns a bound on the magnitude of the coordinates. */
RG_INLINE u64 ravel_unchecked(const rg_ravel_params *params, const rg_task *task,
                              rg_integers indices, rg_integers coordinates, i64 leaf_count)
{
    u64 magnitude_bits = 0;
    for (i64 i = task->begin, end = task->end; i < end; i++) {
        u64 sum = 0;
        RG_UNROLLED
        for (i64 j = 0; j < leaf_count; j++) {
            const i64 coordinate = rg_load_integer(coordinates, i * leaf_count + j);
            magnitude_bits |= rg_get_magnitude_bits(coordinate);
            sum += (u64)coordinate * (u64)params->strides[j];
        }
        rg_store_integer(indices, i, (i64)sum);
    }
    return magnitude_bits;
}

typedef rg_ravel_params ravel_coordinates_params;
#define ravel_coordinates_buffers(ARRAY, INTEGERS) INTEGERS(indices) INTEGERS(coordinates)
RG_PLAIN_CPU_KERNEL(ravel_coordinates)
{
    const i64 leaf_count = params->leaf_count;
    u64 magnitude_bits;
#define RAVEL(count) ravel_unchecked(params, task, indices, coordinates, count)
    RG_WITH_INTEGER_TYPE(coordinates, magnitude_bits = leaf_count == 2   ? RAVEL(2)
                                                       : leaf_count == 3 ? RAVEL(3)
                                                       : leaf_count == 4 ? RAVEL(4)
                                                                         : RAVEL(leaf_count);)
    for (i64 i = task->begin; magnitude_bits >= params->safe_magnitude && i < task->end; i++) {
        i64 sum = 0;
        for (i64 j = 0; j < leaf_count; j++)
            sum = rg_add_checked_product(&task->status, i, sum,
                                         rg_load_integer(coordinates, i * leaf_count + j),
                                         params->strides[j]);
        rg_store_checked_index(&task->status, indices, i, sum);
    }
}
