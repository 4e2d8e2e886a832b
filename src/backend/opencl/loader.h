/* The ICD loader, opened at run time, and the devices that it lists. */
#ifndef RG_OPENCL_LOADER_H
#define RG_OPENCL_LOADER_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <ragged/opencl.h>

#include "backend/backend.h"

/* clang-format off */
#define RG_CL_FUNCTIONS(X)                                                                         \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo)                          \
    X(CreateContext) X(RetainContext) X(ReleaseContext)                                            \
    X(CreateCommandQueue) X(GetCommandQueueInfo) X(RetainCommandQueue) X(ReleaseCommandQueue)      \
    X(CreateBuffer) X(GetMemObjectInfo) X(RetainMemObject) X(ReleaseMemObject)                     \
    X(CreateProgramWithSource) X(BuildProgram) X(GetProgramBuildInfo) X(ReleaseProgram)            \
    X(CreateKernel) X(GetKernelWorkGroupInfo) X(SetKernelArg) X(ReleaseKernel)                     \
    X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueMapBuffer)         \
    X(EnqueueCopyBuffer) X(EnqueueUnmapMemObject) X(Flush) X(Finish)                               \
    X(CreateProgramWithBinary) X(GetProgramInfo) X(GetEventInfo) X(ReleaseEvent)
/* clang-format on */

#define RG_CL_FIELD(name) __typeof__(&cl##name) name;
extern struct rg_cl {
    RG_CL_FUNCTIONS(RG_CL_FIELD)
} rg_cl;

/* Loads the functions above. Fails where there is no loader, or in the forked child of a process
 * that had loaded it. */
rg_status rg_cl_load(rg_error *err);

/* True in such a child, where no OpenCL call is safe, not even a release. */
bool rg_cl_is_forked(void);

/* RG_ERROR_DEVICE, naming the call, unless `code` is CL_SUCCESS. */
rg_status rg_cl_check(cl_int code, const char *call, rg_error *err);
#define RG_CL(err, name, ...) rg_cl_check(rg_cl.name(__VA_ARGS__), "cl" #name, err)

typedef struct rg_cl_device {
    cl_device_id id;
    cl_platform_id platform;
    char platform_version[512];
    rg_device_properties properties;
} rg_cl_device;

/* Queries the driver about a device. The selector is left as "opencl". */
rg_status rg_cl_query_device(rg_cl_device *device, cl_device_id id, rg_error *err);

/* The machine's devices, which are listed once. */
int rg_cl_count_devices(void);
const rg_cl_device *rg_cl_get_device(int index);
const char *rg_cl_describe_absence(void);

#endif
