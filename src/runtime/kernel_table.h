/* The kernels that a device has built, and whether each has passed validation. */
#ifndef RG_RUNTIME_KERNEL_TABLE_H
#define RG_RUNTIME_KERNEL_TABLE_H

#include "runtime/context.h"

#define RG_KERNEL_BUCKET_COUNT 251

typedef struct rg_kernel_table {
    struct rg_kernel_entry *buckets[RG_KERNEL_BUCKET_COUNT];
    const struct rg_kernel_entry *under_validation;
} rg_kernel_table;

/* Builds and validates a kernel on first use. A compile error or a wrong result is remembered, so
 * that later calls fall back at once; a failed allocation is not. If the kernel needs a smaller
 * work-group, this lowers the device's group size and fails, and the call must be planned again. */
rg_status rg_get_kernel(rg_device *device, const rg_compiled_kernel **result,
                        const rg_kernel *kernel, const uint8_t *options, rg_error *err);

void rg_close_kernel_table(rg_kernel_table *table);

#endif
