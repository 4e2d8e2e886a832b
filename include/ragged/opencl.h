/* Interoperation with the application's own OpenCL. The only header that needs the OpenCL headers,
 * and absent from a build made --without-opencl. */
#ifndef RAGGED_OPENCL_H
#define RAGGED_OPENCL_H

/* CL_TARGET_OPENCL_VERSION is the application's choice; any version from 120 works. */
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#include "tensor.h"

RG_BEGIN_DECLS

/* A context that enqueues on `queue`, which it retains, so its work is ordered with the caller's
 * with no copy and no wait. An out-of-order queue is rejected. The options' selector is ignored. */
RG_API rg_status rg_opencl_context_create(rg_context **ctx, cl_command_queue queue,
                                          const rg_context_options *options, rg_error *err);

/* The context's queue, not retained; NULL when it runs on the host. */
RG_API cl_command_queue rg_opencl_queue(rg_context *ctx);

/* A row-major view of `memory` from byte `offset`, which is a multiple of the element size. Retains
 * `memory` until rg_tensor_free. */
RG_API rg_status rg_opencl_wrap(rg_context *ctx, rg_tensor *out, cl_mem memory, int64_t offset,
                                rg_dtype dtype, int rank, const int64_t *shape, rg_error *err);

/* The buffer behind a tensor, not retained; NULL for one in host memory. The tensor starts
 * t->offset bytes into it. The library no longer reuses that buffer after rg_tensor_free. */
RG_API cl_mem rg_opencl_memory(const rg_tensor *t);

/* Called after each launch is enqueued, such as with "rg_take" and "gather_rows". It must retain
 * `event` to use it later, and must not call into this context. Device times need a queue with
 * profiling enabled: the application's own, or the `profiling` option. */
typedef void rg_opencl_launch_callback(void *user, const char *operation, const char *kernel,
                                       cl_event event);

/* A NULL callback removes the current one. A context that runs on the host never calls it. */
RG_API rg_status rg_opencl_set_launch_callback(rg_context *ctx, rg_opencl_launch_callback *callback,
                                               void *user, rg_error *err);

RG_END_DECLS
#endif
