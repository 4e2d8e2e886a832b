/* Binds tensors as the row-major arrays that kernels expect, through a copy if they are strided.
 * Of a strided partial output, only the elements whose bits changed are written back.
 * A NULL tensor gives RG_NULL_ADDRESS. */
#ifndef RG_PRIMITIVES_DENSE_H
#define RG_PRIMITIVES_DENSE_H

#include "runtime/call.h"

/* For RG_BIND_READ, RG_BIND_WRITE and RG_BIND_PARTIAL. */
rg_address rg_bind_input(rg_call *call, const rg_tensor *tensor);
rg_address rg_bind_output(rg_call *call, const rg_tensor *tensor);
rg_address rg_bind_partial_output(rg_call *call, const rg_tensor *tensor);

/* A mask of any integer type, as one byte for each element. Any non-zero byte is true. */
rg_address rg_bind_byte_mask(rg_call *call, const rg_tensor *tensor);

/* An input as int32 or int64. For indices, a uint64 past int64 is an index error. */
rg_address rg_bind_integers(rg_call *call, const rg_tensor *tensor, const char *name);
rg_address rg_bind_indices(rg_call *call, const rg_tensor *tensor, const char *name);

#endif
