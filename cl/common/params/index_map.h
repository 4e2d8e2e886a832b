/* How a GPU kernel maps a flat index to byte offsets in up to four strided operands of one shape.
 * primitives/index_map.h builds it, and cl/gpu/index_map.h evaluates it. */
#ifndef RG_CL_PARAMS_INDEX_MAP_H
#define RG_CL_PARAMS_INDEX_MAP_H

#include "cl/common/divide_64.h"

#define RG_MAP_OPERAND_COUNT 4
/* Dimensions that are kernel arguments, besides the slowest. Further ones are read from a table,
 * since a variable index into an argument costs scratch memory on AMD GPUs. */
#define RG_MAP_INLINE_RANK 3

typedef struct rg_operand_dimension {
    i64 size;
    i64 strides[RG_MAP_OPERAND_COUNT]; /* in bytes */
} rg_operand_dimension;

typedef struct rg_map_dimension {
    rg_divisor_64 size;
    i64 strides[RG_MAP_OPERAND_COUNT];
} rg_map_dimension;

typedef struct rg_index_map {
    i64 divided_rank;                                /* the dimensions before the slowest */
    rg_map_dimension dimensions[RG_MAP_INLINE_RANK]; /* the fastest first */
    i64 slowest_strides[RG_MAP_OPERAND_COUNT];
} rg_index_map;

/* The first vector_group_count work-groups process elements [0, vector_end) as aligned vectors.
 * The other work-groups process the remaining elements singly. */
typedef struct rg_vector_plan {
    i64 element_count, vector_end;
    u32 vector_length, vector_group_count;
    u32 broadcast_operands; /* bit i: operand i has stride 0 in the fastest dimension */
    u32 unused;
} rg_vector_plan;

#endif
