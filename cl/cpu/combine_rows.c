/* Weighted sums of indexed rows. */
#include "cl/common/accumulator.h"
#include "cl/common/params/gather.h"
#include "cl/cpu/kernel.h"

/* Items are rows of `out`, and columns are the elements of a row. */
typedef rg_combine_params combine_rows_params;
#define combine_rows_buffers(ARRAY, INTEGERS)                                                      \
    ARRAY(u8, out) ARRAY(const u8, rows) INTEGERS(indices) ARRAY(const u8, weights)
RG_CPU_KERNEL(combine_rows, DTYPE, RG_FLOAT_TYPES)
{
    const int size = rg_element_size(DTYPE), sum_size = rg_get_sum_size(DTYPE);
    const rg_combine_params local_params = *params;
    const i64 term_count = local_params.term_count, row_length = task->grid->column_count;
    for (i64 row = task->begin; row < task->end; row++) {
        for (i64 column = task->column_begin; column < task->column_end;
             column += RG_CHUNK_LENGTH) {
            const i64 count = rg_min(task->column_end - column, RG_CHUNK_LENGTH);
            u64 sums[RG_CHUNK_LENGTH];
            for (i64 i = 0; i < count; i++)
                rg_store_private(sums, i, sum_size, 0);
            for (i64 term = row * term_count, position; term < (row + 1) * term_count; term++) {
                if (!rg_load_position(&task->status, local_params.axis, indices, term, &position))
                    continue;
                const u64 weight = rg_load_weight(weights, term, local_params.weight_type, DTYPE);
                const GLOBAL u8 *source =
                    rows + (local_params.is_gathered ? term : position) * local_params.axis.stride +
                    column * size;
                for (i64 i = 0; i < count; i++)
                    rg_store_private(sums, i, sum_size,
                                     rg_accumulate_weighted(rg_load_private(sums, i, sum_size),
                                                            weight, rg_load(source, i, size),
                                                            DTYPE));
            }
            GLOBAL u8 *destination =
                rg_reserve_output(task, out + (row * row_length + column) * size, count * size);
            for (i64 i = 0; i < count; i++)
                rg_store(
                    destination, i, size,
                    rg_end_accumulator(rg_load_private(sums, i, sum_size), RG_REDUCE_SUM, DTYPE));
        }
    }
}
