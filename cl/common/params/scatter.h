/* Parameters of the scatter kernels. An update is one index with its row of values, and its key
 * numbers the row of the target that it selects. Strides are in bytes. */
#ifndef RG_CL_PARAMS_SCATTER_H
#define RG_CL_PARAMS_SCATTER_H

#include "cl/common/params/index_space.h"

/* Each element of the iterator is a batch: `update_count` updates of its own part of the target. */
typedef struct {
    rg_index_axis axis;
    i64 update_count;
    i64 value_stride;          /* between updates */
    i64 batch_index_stride;    /* in indices */
    rg_offsets column_strides; /* a: the target; b: the values */
    i32 owner_count;           /* tasks that divide the rows of a batch among them */
    i16 op;                    /* RG_REDUCE_LAST assigns, for unsigned types */
    i16 exceeds_cache;
    rg_packed_iterator batches; /* a: the target; b: the values */
} rg_cpu_scatter_params;

typedef struct {
    rg_index_space updates, columns;
    rg_index_terms terms; /* after resolve_indices, axis 0 is that of the keys */
    u32 tile_count;       /* work-groups across a row */
    u32 column_shift;     /* reduce_sorted: log2 of the words in a tile */
    i32 op, dtype;
} rg_gpu_scatter_params;

typedef struct {
    rg_index_space words; /* index stride 0 numbers the updates */
    i64 key_stride;
} rg_assign_params;

typedef struct {
    u32 update_count;
    u32 hash_bits; /* log2 of the size of the hash table; 0 if each key is its own slot */
} rg_claim_params;

#endif
