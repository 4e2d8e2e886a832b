/* Parameters of the copy and transpose kernels. Strides are in bytes. */
#ifndef RG_CL_PARAMS_STRIDED_COPY_H
#define RG_CL_PARAMS_STRIDED_COPY_H

#include "cl/common/params/index_map.h"
#include "cl/common/strided_iterator.h"

/* View a is the destination, and view b the source. */
typedef struct {
    u64 pattern; /* written if there is no source */
    rg_strided_iterator iterator;
} rg_cpu_copy_params;

/* Dimension 0 (columns) is contiguous in the destination, and dimension 1 (rows) in the source. */
typedef struct {
    i64 block_columns, block_rows;
    i64 column_block_count, row_block_count;
    rg_strided_iterator iterator;
} rg_cpu_transpose_params;

/* Operands: the destination and the source. */
typedef struct {
    u64 pattern;
    i64 element_size;
    rg_vector_plan plan;
    rg_index_map map;
} rg_gpu_copy_params;

typedef struct {
    i64 column_count, row_count;
    i64 destination_row_stride, source_column_stride;
    i64 is_aligned; /* addresses, strides and both sides of a plane are multiples of 16 bytes */
    /* From a tile's index to its destination offset, source offset, first column and first row. */
    rg_index_map map;
} rg_gpu_transpose_params;

#endif
