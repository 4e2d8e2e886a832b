/* Plans how GPU kernels address strided operands. Dimension 0 is the fastest. */
#ifndef RG_PRIMITIVES_INDEX_MAP_H
#define RG_PRIMITIVES_INDEX_MAP_H

#include "cl/common/params/index_map.h"
#include "runtime/call.h"

/* For a rank of at least 1 and no size of 0. Returns the kernel's table of further dimensions. */
rg_address rg_build_index_map(rg_call *call, rg_index_map *map,
                              const rg_operand_dimension *dimensions, int rank);

/* An operand with element_size 0 is absent. Operand 0 is the output. */
typedef struct rg_vector_operands {
    rg_address addresses[RG_MAP_OPERAND_COUNT];
    int element_sizes[RG_MAP_OPERAND_COUNT];
} rg_vector_operands;

/* Whether `length` elements along dimension 0 are an aligned vector, or one broadcast element, in
 * every operand. */
bool rg_allows_vectors(const rg_call *call, const rg_vector_operands *operands,
                       const rg_operand_dimension *dimensions, int rank, int length);

/* For work-items of `item_count` vectors of `length` elements. Returns the work-group count. */
int64_t rg_plan_vectors(const rg_call *call, rg_vector_plan *plan,
                        const rg_operand_dimension *dimensions, int rank, int length,
                        int item_count);

#endif
