/* First-use validation. Before a device runs a kernel on a caller's data, the kernel's validator is
 * called twice, with a call on the host and with one on the device. It creates test data and calls
 * its primitive, often enough to take every path of the built kernel: each index type, mode and
 * edge tile. Afterwards all test data must be equal on the two sides.
 *
 * Validation fails if the device call never launches the kernel with its options. Kernels that
 * share a validator and option values are validated together. Tasks are 1,024 bytes; a validator
 * may set call->uses_streaming_stores. Simulators run it too, so it should stay under 20,000
 * elements. */
#ifndef RG_RUNTIME_VALIDATION_H
#define RG_RUNTIME_VALIDATION_H

#include "runtime/call.h"

typedef struct rg_validation {
    const uint8_t *options; /* the values of the kernel's build options */
    int64_t group_size;     /* the device's, on both sides; use it, not the call's, to size data */
    bool has_fp64;          /* the device's, on both sides */
    bool expects_error;     /* set by a validator whose last step must fail alike on both sides */
    struct rg_test_data_set *data;
} rg_validation;

typedef enum {
    RG_DATA_BITS, /* elements of any type; floats are finite, of magnitude about 1 */
    RG_DATA_ZEROS,
    RG_DATA_MASK,    /* integers that are zero or not, with spans of zeros */
    RG_DATA_INDICES, /* integers from 0 to 7 */
    RG_DATA_OFFSETS, /* integers that start at 0 and rise by 0 to 15 */
} rg_test_data;

/* A row-major, 64-byte-aligned host tensor, the same on both sides. The validator may edit its
 * elements before binding it. All test data together is limited to 4 MB and 256 tensors. */
const rg_tensor *rg_create_test_tensor(rg_validation *validation, rg_test_data kind, rg_dtype dtype,
                                       int rank, const int64_t *shape);
/* A test tensor of `count` elements, bound so that kernels may read and write it. */
rg_address rg_create_test_buffer(rg_validation *validation, rg_test_data kind, rg_dtype dtype,
                                 int64_t count);
/* The float tensor or buffer that was created last need agree only within rounding. */
void rg_allow_rounding(rg_validation *validation);

/* For the runtime. Fails if the validator could not run; otherwise `mismatch` says how the two
 * sides differ, or has the status RG_OK. */
rg_status rg_run_validator(rg_device *device, rg_validator *validator, const uint8_t *options,
                           rg_error *mismatch, rg_error *err);

#endif
