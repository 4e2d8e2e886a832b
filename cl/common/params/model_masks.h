/* Parameters and element functions of the segment mask and the block mask. A segment mask uses
 * rg_interval_mask_params, with a row for each query and a row_divisor that counts columns. */
#ifndef RG_CL_PARAMS_MODEL_MASKS_H
#define RG_CL_PARAMS_MODEL_MASKS_H

#include "cl/common/params/interval_mask.h"

/* A query attends to the keys in `columns` that have its id. */
typedef struct rg_segment_query {
    i64 id;
    i64 first_key; /* the index of the id in column 0 */
    rg_range columns;
} rg_segment_query;

RG_INLINE rg_segment_query rg_get_segment_query(const rg_interval_mask_params *params,
                                                rg_integers ids, i64 row)
{
    rg_segment_query query;
    query.id = rg_load_integer(ids, row);
    query.first_key = rg_divide_index(row, params->row_divisor) * params->column_count;
    const i64 diagonal = row - query.first_key;
    const rg_range keys = {query.id < 0 ? diagonal : 0,
                           query.id < 0 ? diagonal + 1 : params->column_count};
    query.columns = rg_apply_window(&params->window, keys, diagonal);
    return query;
}

typedef struct {
    i64 segment_count, block_size;
    i64 row_count, column_count; /* of tiles */
    i64 chunk_count;             /* in a row of the lists */
    rg_window window;
} list_mask_blocks_params;

#endif
