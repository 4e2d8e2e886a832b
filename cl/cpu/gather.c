/* Gathers elements or contiguous rows through one array of indices.
 *
 * The inner loops stop at any index outside [0, size), and leave it to general code, so that they
 * keep their few values in registers. */
#include "cl/common/params/gather.h"
#include "cl/common/tuning.h"
#include "cl/cpu/copy_bytes.h"
#include "cl/cpu/kernel.h"

#define LOOKAHEAD RG_GATHER_PREFETCH_ELEMENTS

/* The element that indices[i] selects from `table`, or the fill value. */
RG_INLINE u64 load_element(const rg_cpu_gather_params *params, const rg_task *task,
                           const GLOBAL u8 *table, rg_integers indices, i64 i, int size)
{
    i64 position;
    return rg_load_position(&task->status, params->axis, indices, i, &position)
               ? rg_load(table + position * params->axis.stride, 0, size)
               : params->fill_pattern;
}

/* `count` elements, whose indices start at `first_index`. Each prefetches for a later one. */
RG_INLINE void copy_elements(const rg_cpu_gather_params *params, const rg_task *task,
                             GLOBAL u8 *out, const GLOBAL u8 *table, rg_integers indices,
                             i64 first_index, i64 count, i64 table_step, i64 index_step,
                             bool prefetches, int size)
{
    const i64 axis_size = params->axis.size, stride = params->axis.stride;
    for (i64 i = 0; i < count; i++) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC unroll 4
#endif
        for (; i < count; i++) {
            const i64 index = rg_load_integer(indices, first_index + i * index_step);
            if (__builtin_expect((u64)index >= (u64)axis_size, 0))
                break;
            if (prefetches)
                rg_prefetch(
                    table + (i + LOOKAHEAD) * table_step +
                    (u64)rg_load_integer(indices, first_index + (i + LOOKAHEAD) * index_step) *
                        (u64)stride);
            rg_store(out, i, size, rg_load(table + i * table_step + index * stride, 0, size));
        }
        if (i == count)
            break;
        if (prefetches)
            rg_prefetch(table + (i + LOOKAHEAD) * table_step +
                        rg_load_unchecked_offset(params->axis, indices,
                                                 first_index + (i + LOOKAHEAD) * index_step));
        rg_store(out, i, size,
                 load_element(params, task, table + i * table_step, indices,
                              first_index + i * index_step, size));
    }
}

/* Elements [begin, end) of a tile row of `count`, whose indices start at `first_index`. */
RG_INLINE void copy_tile_row(const rg_cpu_gather_params *params, const rg_task *task,
                             GLOBAL u8 *out, const GLOBAL u8 *table, rg_integers indices,
                             i64 first_index, i64 begin, i64 end, i64 count, int size)
{
    const rg_iterator_dimension inner = params->iterator.dim[0];
    i64 position;
    if (inner.b == 0 &&
        rg_load_position(&task->status, params->axis, indices, first_index, &position)) {
        table += position * params->axis.stride;
        for (i64 i = begin; i < end; i++)
            rg_store(out, i - begin, size, rg_load(table + i * inner.a, 0, size));
        return;
    }
    const i64 split =
        RG_NATIVE && params->exceeds_cache ? rg_clamp(count - LOOKAHEAD, begin, end) : begin;
#define COPY_ELEMENTS(table_step, index_step)                                                      \
    copy_elements(params, task, out, table + begin * (table_step), indices,                        \
                  first_index + begin * (index_step), split - begin, table_step, index_step, true, \
                  size);                                                                           \
    copy_elements(params, task, out + (split - begin) * size, table + split * (table_step),        \
                  indices, first_index + split * (index_step), end - split, table_step,            \
                  index_step, false, size);
    if (inner.a == 0 && inner.b == 1) {
        RG_WITH_INTEGER_TYPE(indices, COPY_ELEMENTS(0, 1))
    } else {
        COPY_ELEMENTS(inner.a, inner.b)
    }
}

/* A tile whose rows have a few consecutive indices each, as one loop. */
RG_INLINE void copy_narrow_tile(const rg_cpu_gather_params *params, const rg_task *task,
                                GLOBAL u8 *out, const GLOBAL u8 *table, rg_integers indices,
                                rg_tile tile, int size)
{
    const rg_iterator_dimension outer = params->iterator.dim[1];
    const i64 axis_size = params->axis.size, stride = params->axis.stride;
    const i64 chunk_rows = RG_CHUNK_LENGTH / tile.columns;
    for (i64 row = 0; row < tile.rows; row += chunk_rows) {
        const i64 bytes = rg_min(chunk_rows, tile.rows - row) * tile.columns * size;
        GLOBAL u8 *next =
            rg_reserve_output(task, out + (tile.flat + row * tile.columns) * size, bytes);
        const GLOBAL u8 *source = table + tile.a + row * outer.a, *end = next + bytes;
        for (i64 first = tile.b + row * outer.b; next < end; first += outer.b, source += outer.a) {
            for (i64 i = first; i < first + tile.columns; i++, next += size) {
                const i64 index = rg_load_integer(indices, i);
                rg_store(next, 0, size,
                         __builtin_expect((u64)index < (u64)axis_size, 1)
                             ? rg_load(source + index * stride, 0, size)
                             : load_element(params, task, source, indices, i, size));
            }
        }
    }
}

/* The first `bytes` of `count` rows, whose indices start at `first_index`. A `chunk_size` other
 * than 0 says that two chunks of that many bytes cover a row. */
RG_INLINE void copy_rows(const rg_cpu_gather_params *params, const rg_task *task, GLOBAL u8 *out,
                         const GLOBAL u8 *table, rg_integers indices, i64 first_index, i64 count,
                         i64 bytes, int chunk_size)
{
    const rg_iterator_dimension inner = params->iterator.dim[0];
    const rg_index_axis axis = params->axis;
    const i64 row_bytes = task->grid->column_count;
    const i64 lookahead = chunk_size || bytes < 256 ? LOOKAHEAD / 2 : RG_GATHER_PREFETCH_ROWS;
    const i64 prefetch_end = RG_NATIVE && params->exceeds_cache ? count - lookahead : 0;
    const i64 table_step = chunk_size ? 0 : inner.a, index_step = chunk_size ? 1 : inner.b;
    for (i64 i = 0; i < count; i++, out += row_bytes) {
        if (i < prefetch_end)
            rg_prefetch_bytes(table + (i + lookahead) * table_step +
                                  rg_load_unchecked_offset(
                                      axis, indices, first_index + (i + lookahead) * index_step),
                              chunk_size ? 1 : bytes);
        i64 position = rg_load_integer(indices, first_index + i * index_step);
        if (__builtin_expect((u64)position >= (u64)axis.size, 0) &&
            !rg_load_position(&task->status, params->axis, indices, first_index + i * index_step,
                              &position)) {
            rg_fill_bytes(task, out, params->fill_pattern, bytes);
            continue;
        }
        const GLOBAL u8 *row = table + i * table_step + position * axis.stride;
#if RG_NATIVE
        if (chunk_size) {
            __builtin_memcpy(RG_GENERIC_POINTER(out), RG_GENERIC_POINTER(row), (size_t)chunk_size);
            __builtin_memcpy(RG_GENERIC_POINTER(out + bytes - chunk_size),
                             RG_GENERIC_POINTER(row + bytes - chunk_size), (size_t)chunk_size);
            continue;
        }
#endif
        rg_copy_bytes(task, out, row, bytes);
    }
}

/* Items are elements of the iterator, and columns are the bytes of a row. ELEMENT_SIZE is the size
 * of rows of one element, or 0 for longer rows. If each row of the iterator has one index, the
 * optional `order` says in which order to take them. */
typedef rg_cpu_gather_params gather_params;
#define gather_buffers(ARRAY, INTEGERS)                                                            \
    ARRAY(u8, out) ARRAY(const u8, table) INTEGERS(indices) INTEGERS(order)
RG_CPU_KERNEL(gather, ELEMENT_SIZE, RG_ELEMENT_SIZES | 1U)
{
    const rg_iterator_dimension inner = params->iterator.dim[0], outer = params->iterator.dim[1];
    const i64 row_bytes = task->grid->column_count, bytes = task->column_end - task->column_begin;
    const bool is_plain = inner.a == 0 && inner.b == 1;
    const bool has_short_rows = RG_NATIVE && is_plain && bytes >= 2 && bytes <= 32;
    rg_strided_iterator iterator;
    RG_COPY_ITERATOR(iterator, params->iterator);
    for (rg_tile tile = rg_begin_tiles(task->begin);
         rg_advance_tile(&tile, &iterator, task->end);) {
        if (ELEMENT_SIZE != 0 && is_plain && tile.rows > 1 &&
            tile.columns < RG_GATHER_NARROW_TILE) {
            RG_WITH_INTEGER_TYPE(
                indices, copy_narrow_tile(params, task, out, table, indices, tile, ELEMENT_SIZE);)
            continue;
        }
        for (i64 row = 0; row < tile.rows; row++) {
            GLOBAL u8 *destination =
                out + (tile.flat + row * tile.columns) * row_bytes + task->column_begin;
            const GLOBAL u8 *source = table + tile.a + row * outer.a + task->column_begin;
            const i64 first_index = tile.b + row * outer.b;
#define COPY_ROWS(chunk_size)                                                                      \
    copy_rows(params, task, destination, source, indices, first_index, tile.columns, bytes,        \
              chunk_size)
            if (ELEMENT_SIZE != 0) {
                const i64 ordered = order.data ? rg_load_integer(order, first_index) : first_index;
                destination += (ordered - first_index) * inner.size * ELEMENT_SIZE;
                RG_EACH_CHUNK (begin, end, task, 0, tile.columns)
                    copy_tile_row(params, task,
                                  rg_reserve_output(task, destination + begin * ELEMENT_SIZE,
                                                    (end - begin) * ELEMENT_SIZE),
                                  source, indices, ordered, begin, end, tile.columns, ELEMENT_SIZE);
            } else if (!has_short_rows) {
                COPY_ROWS(0);
            } else if (bytes >= 16) {
                COPY_ROWS(16);
            } else if (bytes >= 8) {
                COPY_ROWS(8);
            } else if (bytes >= 4) {
                COPY_ROWS(4);
            } else {
                COPY_ROWS(2);
            }
        }
    }
}
