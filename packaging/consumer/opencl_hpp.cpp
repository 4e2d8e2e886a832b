// <ragged/opencl.h> leaves the OpenCL version to the application, even when it is included first.
// The OpenCL headers then print a note about their default version.
#include <ragged/opencl.h>

#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

static_assert(CL_TARGET_OPENCL_VERSION == 300, "the headers' default version must apply");

rg_status create_context(rg_context **ctx, const cl::CommandQueue &queue)
{
    return rg_opencl_context_create(ctx, queue(), nullptr, nullptr);
}
