/* Tensors that own their memory. */
#ifndef RG_RUNTIME_STORAGE_H
#define RG_RUNTIME_STORAGE_H

#include "runtime/context.h"

/* rg_tensor_alloc on `device`, or on the host if that is NULL. */
rg_status rg_storage_alloc(rg_device *device, rg_tensor *out, rg_dtype dtype, int rank,
                           const int64_t *shape, rg_error *err);

/* Drops a reference to the description of a buffer. rg_tensor_free releases the memory itself. */
void rg_release_buffer(rg_buffer *buffer);

#endif
