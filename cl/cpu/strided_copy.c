/* Copies, fills and transposes of strided views. */
#include "cl/common/params/strided_copy.h"
#include "cl/cpu/kernel.h"
#include "cl/cpu/transpose.h"

/* Strides of 2 and -1 elements have loops of their own, which compilers vectorise. */
RG_INLINE void copy_row(const rg_task *task, GLOBAL u8 *destination, const GLOBAL u8 *source,
                        rg_iterator_dimension columns, i64 count, int element_size)
{
    const bool is_contiguous = columns.a == element_size;
    if (is_contiguous && columns.b == element_size) {
        rg_copy_bytes(task, destination, source, count * element_size);
    } else if (is_contiguous && columns.b == 2 * (i64)element_size) {
        for (i64 i = 0; i < count; i++)
            rg_store(destination, i, element_size, rg_load(source, 2 * i, element_size));
    } else if (is_contiguous && columns.b == -element_size) {
        for (i64 i = 0; i < count; i++)
            rg_store(destination, i, element_size, rg_load(source, -i, element_size));
    } else {
        for (i64 i = 0; i < count; i++)
            rg_store(destination + i * columns.a, 0, element_size,
                     rg_load(source + i * columns.b, 0, element_size));
    }
}

RG_INLINE void fill_row(const rg_task *task, GLOBAL u8 *destination, i64 stride, u64 pattern,
                        i64 count, int element_size)
{
    if (stride == element_size) {
        rg_fill_bytes(task, destination, pattern, count * element_size);
    } else {
        for (i64 i = 0; i < count; i++)
            rg_store(destination + i * stride, 0, element_size, pattern);
    }
}

/* Items are elements. With a null source, it fills. */
typedef rg_cpu_copy_params copy_strided_params;
#define copy_strided_buffers(ARRAY, INTEGERS) ARRAY(u8, destination) ARRAY(const u8, source)
RG_CPU_KERNEL(copy_strided, ELEMENT_SIZE, RG_ELEMENT_SIZES)
{
    const rg_iterator_dimension columns = params->iterator.dim[0], rows = params->iterator.dim[1];
    const u64 pattern = params->pattern;
    for (rg_tile tile = rg_begin_tiles(task->begin);
         rg_advance_tile(&tile, &params->iterator, task->end);) {
        for (i64 row = 0; row < tile.rows; row++) {
            GLOBAL u8 *output = destination + tile.a + row * rows.a;
            const i64 offset = tile.b + row * rows.b;
            if (columns.b != 0)
                copy_row(task, output, source + offset, columns, tile.columns, ELEMENT_SIZE);
            else
                fill_row(task, output, columns.a,
                         source ? rg_repeat_element(rg_load(source + offset, 0, ELEMENT_SIZE),
                                                    ELEMENT_SIZE)
                                : pattern,
                         tile.columns, ELEMENT_SIZE);
        }
    }
}

/* Items are blocks. */
typedef rg_cpu_transpose_params transpose_tiles_params;
#define transpose_tiles_buffers(ARRAY, INTEGERS) ARRAY(u8, destination) ARRAY(const u8, source)
RG_CPU_KERNEL(transpose_tiles, ELEMENT_SIZE, RG_ELEMENT_SIZES)
{
    const rg_iterator_dimension columns = params->iterator.dim[0], rows = params->iterator.dim[1];
    for (i64 block = task->begin; block < task->end; block++) {
        const i64 strip = block / params->row_block_count,
                  plane = strip / params->column_block_count;
        const i64 column_block = strip - plane * params->column_block_count;
        const rg_offsets offsets = rg_seek_iterator(&params->iterator, 2, plane);
        GLOBAL u8 *output = destination + offsets.a;
        /* Each strip after the first starts on a cache line of the output, for streaming stores. */
        const i64 misalignment = (i64)((size_t)output % RG_CACHE_LINE) / ELEMENT_SIZE;
        const i64 left = rg_max(column_block * params->block_columns - misalignment, 0);
        const i64 right = column_block + 1 == params->column_block_count
                              ? columns.size
                              : (column_block + 1) * params->block_columns - misalignment;
        const i64 top = (block - strip * params->row_block_count) * params->block_rows;
        const rg_transposed_views views = {output, rows.a, source + offsets.b, columns.b};
        rg_transpose_block(task, rg_offset_views(views, top, left, ELEMENT_SIZE), right - left,
                           rg_min(params->block_rows, rows.size - top), ELEMENT_SIZE);
    }
}
