/* The device time of each kernel of a call, from OpenCL's profiling events. */
#include "config.h"

#include "bench.h"

#include <stdio.h>

#ifdef RG_HAVE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120

#include <math.h>
#include <ragged/opencl.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

enum { PROFILED_CALL_COUNT = 5 };

/* The tool does not link the ICD loader, so that it starts on a machine that has none. */
static struct {
    __typeof__(&clRetainEvent) retain_event;
    __typeof__(&clReleaseEvent) release_event;
    __typeof__(&clGetEventProfilingInfo) get_profiling_info;
} opencl;

/* Stores a function of the loader, which the library has already opened, in `*function`. */
static bool find_function(void *function, const char *name)
{
    const char *path = getenv("RAGGED_OPENCL_LIBRARY");
    if (path && !*path)
        path = NULL;
#ifdef _WIN32
    const HMODULE library = GetModuleHandleA(path ? path : "OpenCL.dll");
    const FARPROC address = library ? GetProcAddress(library, name) : NULL;
#else
#ifdef __APPLE__
    const char *default_path = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
    const char *default_path = "libOpenCL.so.1";
#endif
    void *library = dlopen(path ? path : default_path, RTLD_LAZY);
    const void *address = library ? dlsym(library, name) : NULL;
#endif
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

typedef struct recording {
    bench_profile *profile;
    cl_event events[BENCH_MAX_KERNELS];
} recording;

static void record_launch(void *user, const char *operation, const char *kernel, cl_event event)
{
    (void)operation;
    recording *r = user;
    const int index = r->profile->kernel_count;
    if (index == BENCH_MAX_KERNELS || opencl.retain_event(event) != CL_SUCCESS)
        return;
    snprintf(r->profile->kernels[index].name, sizeof r->profile->kernels[index].name, "%s", kernel);
    r->events[r->profile->kernel_count++] = event;
}

static cl_int get_event_seconds(double *seconds, cl_event event)
{
    cl_ulong start = 0, end = 0;
    cl_int code =
        opencl.get_profiling_info(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (code == CL_SUCCESS)
        code = opencl.get_profiling_info(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    *seconds = (double)(end - start) * 1e-9;
    return code;
}

/* Lowers each kernel's time to that of one more call. */
static rg_status profile_call(rg_context *ctx, recording *r, rg_test_case *test_case, rg_error *err)
{
    bench_profile *profile = r->profile;
    profile->kernel_count = 0;
    rg_status status = rg_test_case_run(test_case, err);
    if (status == RG_OK)
        status = rg_finish(ctx, err);
    for (int i = 0; i < profile->kernel_count; i++) {
        double seconds = 0;
        const cl_int code = get_event_seconds(&seconds, r->events[i]);
        opencl.release_event(r->events[i]);
        profile->kernels[i].seconds = fmin(profile->kernels[i].seconds, seconds);
        if (status == RG_OK && code != CL_SUCCESS) {
            status = err->status = RG_ERROR_DEVICE;
            snprintf(err->message, sizeof err->message, "clGetEventProfilingInfo failed with %d",
                     (int)code);
        }
    }
    return status;
}

rg_status bench_profile_kernels(rg_context *ctx, bench_profile *profile, rg_test_case *test_case,
                                rg_error *err)
{
    if (!find_function(&opencl.retain_event, "clRetainEvent") ||
        !find_function(&opencl.release_event, "clReleaseEvent") ||
        !find_function(&opencl.get_profiling_info, "clGetEventProfilingInfo")) {
        *err = (rg_error){RG_ERROR_DEVICE,
                          "--profile cannot find the OpenCL loader's event functions"};
        return err->status;
    }
    for (int i = 0; i < BENCH_MAX_KERNELS; i++)
        profile->kernels[i].seconds = INFINITY;
    recording r = {.profile = profile};
    rg_status status = rg_opencl_set_launch_callback(ctx, record_launch, &r, err);
    for (int i = 0; status == RG_OK && i < PROFILED_CALL_COUNT; i++)
        status = profile_call(ctx, &r, test_case, err);
    const rg_status removal =
        rg_opencl_set_launch_callback(ctx, NULL, NULL, status == RG_OK ? err : NULL);
    return status == RG_OK ? removal : status;
}

#else

rg_status bench_profile_kernels(rg_context *ctx, bench_profile *profile, rg_test_case *test_case,
                                rg_error *err)
{
    (void)ctx, (void)profile, (void)test_case;
    *err = (rg_error){RG_ERROR_UNSUPPORTED, "--profile needs a build with OpenCL"};
    return err->status;
}

#endif
