/* Parameters of the gather kernels. Strides are in bytes. */
#ifndef RG_CL_PARAMS_GATHER_H
#define RG_CL_PARAMS_GATHER_H

#include "cl/common/params/index_space.h"

typedef struct {
    rg_index_axis axis;
    u64 fill_pattern; /* for padding; see rg_repeat_element */
    i64 exceeds_cache;
    rg_packed_iterator iterator; /* a: the table; b: the indices */
} rg_cpu_gather_params;

typedef struct {
    rg_index_space words;
    rg_index_terms terms;
    u64 fill_pattern;
} rg_gpu_gather_params;

typedef struct {
    rg_index_axis axis;
    i64 out_row_count;
    i64 term_count;  /* indices and weights for each row of `out` */
    i64 word_count;  /* in a row, for GPU kernels */
    i32 weight_type; /* an rg_dtype */
    i32 is_gathered; /* row i of the table is the row that index i selects */
} rg_combine_params;

#endif
