/* The application's own OpenCL objects, and a libragged context on its queue. */
#ifndef GENERATE_DEVICE_H
#define GENERATE_DEVICE_H

#define CL_TARGET_OPENCL_VERSION 120

#include <ragged/opencl.h>
#include <ragged/ragged.h>

#include "model.h"

enum { PAGE_SIZE_IN_TOKENS = 16, MAX_TENSORS = MAX_LAYERS + 32 };

typedef struct device {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel add_and_normalize, add_bias, attend;
    rg_context *ragged;
    rg_error error;
    rg_tensor tensors[MAX_TENSORS];
    int tensor_count;
} device;

/* Calls a libragged function on the device's context, and exits if it fails. */
#define CALL(d, function, ...)                                                                     \
    do {                                                                                           \
        if (function((d)->ragged, __VA_ARGS__, &(d)->error) != RG_OK)                              \
            exit_with_error("%s", (d)->error.message);                                             \
    } while (0)

void check_cl_status(int status, const char *function_name);

/* Opens the first GPU or, without one, the first OpenCL device, and builds the kernels. */
void open_device(device *d, const model_config *config);
void close_device(device *d);

/* A libragged view of a new cl_mem, which close_device releases. 0 columns gives a vector. */
rg_tensor create_tensor(device *d, rg_dtype dtype, int64_t rows, int64_t columns);

/* Enqueues columns x rows work-items. The kernel's arguments are the buffers of the NULL-terminated
 * `tensors`, then `numbers`. A `group_size` of 0 leaves the choice to the driver. */
void enqueue_kernel(device *d, cl_kernel kernel, int64_t columns, int64_t rows, int64_t group_size,
                    const rg_tensor *const *tensors, const cl_long *numbers, int number_count);

#endif
