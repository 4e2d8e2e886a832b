#include "device.h"

#include <clblast_c.h>
#include <stdio.h>

#include "kernels.h"

void check_cl_status(int status, const char *function_name)
{
    if (status != CL_SUCCESS)
        exit_with_error("%s failed with status %d", function_name, status);
}

static cl_device_id create_cl_context(device *d)
{
    enum { MAX_PLATFORMS = 16 };
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    for (int type = 0; type < 2; type++) {
        for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
            cl_device_id id = NULL;
            if (clGetDeviceIDs(platforms[i], types[type], 1, &id, NULL) == CL_SUCCESS)
                d->context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
            if (d->context)
                return id;
        }
    }
    exit_with_error("there is no working OpenCL device");
}

static cl_kernel create_kernel(const device *d, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(d->program, name, &status);
    check_cl_status(status, "clCreateKernel");
    return kernel;
}

void open_device(device *d, const model_config *config)
{
    cl_device_id id = create_cl_context(d);
    cl_int status;
    d->queue = clCreateCommandQueue(d->context, id, 0, &status);
    check_cl_status(status, "clCreateCommandQueue");

    char build_options[200];
    snprintf(build_options, sizeof build_options,
             "-DWIDTH=%d -DHEAD_WIDTH=%d -DMAX_POSITIONS=%d -DPAGE_SIZE=%d", config->width,
             config->width / config->head_count, config->max_positions, PAGE_SIZE_IN_TOKENS);
    d->program =
        clCreateProgramWithSource(d->context, 1, (const char *[]){kernel_source}, NULL, &status);
    check_cl_status(status, "clCreateProgramWithSource");
    check_cl_status(clBuildProgram(d->program, 1, &id, build_options, NULL, NULL),
                    "clBuildProgram");
    d->add_and_normalize = create_kernel(d, "add_and_normalize");
    d->add_bias = create_kernel(d, "add_bias");
    d->attend = create_kernel(d, "attend");

    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.strict = true;
    if (rg_opencl_context_create(&d->ragged, d->queue, &options, &d->error) != RG_OK)
        exit_with_error("%s", d->error.message);
}

void close_device(device *d)
{
    for (int i = 0; i < d->tensor_count; i++)
        rg_tensor_free(&d->tensors[i]);
    rg_context_destroy(d->ragged);
    CLBlastClearCache();
    clReleaseKernel(d->add_and_normalize);
    clReleaseKernel(d->add_bias);
    clReleaseKernel(d->attend);
    clReleaseProgram(d->program);
    clReleaseCommandQueue(d->queue);
    clReleaseContext(d->context);
}

rg_tensor create_tensor(device *d, rg_dtype dtype, int64_t rows, int64_t columns)
{
    const int64_t bytes = rows * (columns ? columns : 1) * rg_dtype_size(dtype);
    const int64_t shape[] = {rows, columns};
    cl_int status;
    cl_mem memory = clCreateBuffer(d->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &status);
    check_cl_status(status, "clCreateBuffer");
    rg_tensor *tensor = &d->tensors[d->tensor_count++];
    CALL(d, rg_opencl_wrap, tensor, memory, 0, dtype, columns ? 2 : 1, shape);
    clReleaseMemObject(memory); /* the tensor retains it */
    return *tensor;
}

void enqueue_kernel(device *d, cl_kernel kernel, int64_t columns, int64_t rows, int64_t group_size,
                    const rg_tensor *const *tensors, const cl_long *numbers, int number_count)
{
    cl_uint index = 0;
    for (; tensors[index]; index++) {
        cl_mem memory = rg_opencl_memory(tensors[index]);
        check_cl_status(clSetKernelArg(kernel, index, sizeof(cl_mem), &memory), "clSetKernelArg");
    }
    for (int i = 0; i < number_count; i++)
        check_cl_status(clSetKernelArg(kernel, index++, sizeof(cl_long), &numbers[i]),
                        "clSetKernelArg");
    const size_t global[] = {(size_t)columns, (size_t)rows}, local[] = {(size_t)group_size, 1};
    check_cl_status(clEnqueueNDRangeKernel(d->queue, kernel, 2, NULL, global,
                                           group_size ? local : NULL, 0, NULL, NULL),
                    "clEnqueueNDRangeKernel");
}
