/* Wrapped buffers whose flags forbid what a call would do with them. OpenCL leaves some of that
 * undefined, and the rest must not be taken for a failure of the driver. */
#define CL_TARGET_OPENCL_VERSION 120
#include "robust.h"

#include <ragged/opencl.h>

static int32_t values[4] = {1, 2, 3, 4};

static rg_status create_wrapped_buffer(rg_context *ctx, rg_tensor *out, cl_mem_flags flags,
                                       rg_error *err)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(rg_opencl_queue(ctx), CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                          NULL);
    cl_mem memory =
        clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    REQUIRE(memory, "a buffer");
    const rg_status status = rg_opencl_wrap(ctx, out, memory, 0, RG_INT32, 1, &(int64_t){4}, err);
    clReleaseMemObject(memory);
    return status;
}

#define REJECTED(substring, function, ...)                                                         \
    do {                                                                                           \
        rg_error err = {0};                                                                        \
        REQUIRE(function(__VA_ARGS__, &err) == RG_ERROR_VALUE && strstr(err.message, substring),   \
                "%s", err.message);                                                                \
    } while (0)

static void flags_are_respected(void)
{
    rg_context *ctx = open_context("opencl", true);
    int32_t actual[4] = {0};
    const rg_tensor host = rg_vector(actual, RG_INT32, 4);
    rg_tensor input, no_host_access, host_read_only;
    REJECTED("CL_MEM_WRITE_ONLY", create_wrapped_buffer, ctx, &input, CL_MEM_WRITE_ONLY);
    REQUIRE_OK(create_wrapped_buffer, ctx, &input, CL_MEM_READ_ONLY);
    REQUIRE_OK(create_wrapped_buffer, ctx, &no_host_access, CL_MEM_HOST_NO_ACCESS);
    REQUIRE_OK(create_wrapped_buffer, ctx, &host_read_only, CL_MEM_HOST_READ_ONLY);

    REJECTED("CL_MEM_READ_ONLY", rg_fill, ctx, &input, rg_int(9));
    REJECTED("read", rg_copy, ctx, &host, &no_host_access);
    REJECTED("write", rg_copy, ctx, &host_read_only, &host);

    REQUIRE_OK(rg_fill, ctx, &no_host_access, rg_int(9));
    REQUIRE_OK(rg_fill, ctx, &host_read_only, rg_int(9));
    REQUIRE_OK(rg_copy, ctx, &no_host_access, &input);
    REQUIRE_OK(rg_copy, ctx, &host_read_only, &no_host_access);
    REQUIRE_OK(rg_copy, ctx, &host, &host_read_only);
    REQUIRE(memcmp(actual, values, sizeof actual) == 0, "the values went through all three");
    rg_tensor_free(&input);
    rg_tensor_free(&no_host_access);
    rg_tensor_free(&host_read_only);
    rg_context_destroy(ctx);
}

static void a_fallback_copies_buffers_that_it_cannot_map(void)
{
    rg_context *ctx = open_context("opencl", false);
    int32_t actual[4] = {0};
    const rg_tensor host = rg_vector(actual, RG_INT32, 4);
    rg_tensor no_host_access, host_read_only;
    REQUIRE_OK(create_wrapped_buffer, ctx, &no_host_access, CL_MEM_HOST_NO_ACCESS);
    REQUIRE_OK(create_wrapped_buffer, ctx, &host_read_only, CL_MEM_HOST_READ_ONLY);
    driver->faults.failing_compiler = true;
    const rg_tensor middle = rg_tensor_slice(&no_host_access, 0, 1, 3);
    REQUIRE_OK(rg_fill, ctx, &middle, rg_int(9));
    REQUIRE_OK(rg_copy, ctx, &host_read_only, &no_host_access);
    REQUIRE_OK(rg_copy, ctx, &host, &host_read_only);
    REQUIRE(rg_context_stats(ctx).fallbacks == 2, "both calls fell back");
    REQUIRE(memcmp(actual, (int32_t[]){1, 9, 9, 4}, sizeof actual) == 0, "the values");
    rg_tensor_free(&no_host_access);
    rg_tensor_free(&host_read_only);
    rg_context_destroy(ctx);
}

ISOLATED_MAIN(ON_OPENCL(flags_are_respected),
              ON_OPENCL(a_fallback_copies_buffers_that_it_cannot_map))
