/* Corrupts one element of a device's result, which byte_pipeline must detect. The build renames
 * tile_batch to faulty_tile_batch in byte_pipeline.c. */
#undef tile_batch
#include "../pipeline/pipeline.h"

stage_function faulty_tile_batch;

rg_status faulty_tile_batch(pipeline *p, rg_error *err)
{
    RG_TRY(tile_batch(p, err));
    if (!rg_tensor_on_device(&p->tiles))
        return RG_OK;
    const rg_tensor element = rg_tensor_slice(&p->tiles, 0, 5, 6);
    return rg_fill(p->ctx, &element, rg_int(99), err);
}
