/* Building and applying masks over broadcast and strided views, in one launch each. */
#ifndef RG_PRIMITIVES_ELEMENTWISE_H
#define RG_PRIMITIVES_ELEMENTWISE_H

#include "cl/common/params/elementwise.h"
#include "runtime/call.h"

typedef struct rg_elementwise_view {
    bool is_present;
    rg_address address;
    const int64_t *strides; /* in elements, for the output's shape; NULL is row-major */
} rg_elementwise_view;

typedef struct rg_elementwise {
    enum rg_elementwise_op op;
    int element_size;                                /* of a and b */
    const rg_tensor *like;                           /* gives the shape */
    rg_elementwise_view views[RG_MAP_OPERAND_COUNT]; /* by rg_elementwise_operand */
    rg_elementwise_constants constants;
} rg_elementwise;

void rg_launch_elementwise(rg_call *call, const rg_elementwise *elementwise);

static inline rg_elementwise_view rg_bind_elementwise(rg_call *call, const rg_tensor *tensor,
                                                      const int64_t *strides, rg_access access)
{
    return (rg_elementwise_view){tensor != NULL, rg_bind_view(call, tensor, access), strides};
}

#endif
