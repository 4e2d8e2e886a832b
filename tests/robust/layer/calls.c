/* Counts calls and references, and fails the chosen call. */
#include "layer.h"

static cl_icd_dispatch next_layer;

static bool should_fail(const char *name)
{
    const long call = ++fault_layer.calls, at = fault_layer.faults.fail_at;
    if (call == at)
        fault_layer.failed_function = name;
    return at > 0 && (call == at || (call > at && fault_layer.faults.is_persistent));
}

static cl_int count_reference(cl_int status, bool took_reference)
{
    fault_layer.references += status == CL_SUCCESS && took_reference;
    return status;
}

static void *count_object(void *object)
{
    fault_layer.references += object != NULL;
    return object;
}

#define UNPACK(...) __VA_ARGS__
#define EVENT_PARAMETERS cl_uint waits, const cl_event *wait_list, cl_event *event
#define EVENT_ARGUMENTS waits, wait_list, event

#define PLAIN(name, parameters, arguments)                                                         \
    static cl_int on_##name parameters                                                             \
    {                                                                                              \
        return should_fail(#name) ? CL_OUT_OF_HOST_MEMORY : next_layer.name arguments;             \
    }
#define QUERY(name, type) PLAIN(name, (type a, cl_uint b, INFO_PARAMETERS), (a, b, INFO_ARGUMENTS))
#define DEVICE_QUERY(name, type)                                                                   \
    PLAIN(name, (type a, cl_device_id b, cl_uint c, INFO_PARAMETERS), (a, b, c, INFO_ARGUMENTS))

#define CREATE(name, type, parameters, arguments)                                                  \
    static type on_##name(UNPACK parameters, cl_int *status)                                       \
    {                                                                                              \
        return should_fail(#name) ? fail_creation(CL_OUT_OF_RESOURCES, status)                     \
                                  : count_object(next_layer.name(UNPACK arguments, status));       \
    }

#define RETAIN(name, type)                                                                         \
    static cl_int on_##name(type object)                                                           \
    {                                                                                              \
        return should_fail(#name) ? CL_OUT_OF_RESOURCES                                            \
                                  : count_reference(next_layer.name(object), true);                \
    }

/* A release or a wait that reports failure has still happened: nobody could recover otherwise. */
#define RELEASE(name, type)                                                                        \
    static cl_int on_##name(type object)                                                           \
    {                                                                                              \
        fault_layer.references--;                                                                  \
        const cl_int status = next_layer.name(object);                                             \
        return should_fail(#name) ? CL_OUT_OF_RESOURCES : status;                                  \
    }
#define WAIT(name, parameters, arguments)                                                          \
    static cl_int on_##name parameters                                                             \
    {                                                                                              \
        const cl_int status = next_layer.name arguments;                                           \
        return should_fail(#name) ? CL_OUT_OF_RESOURCES : status;                                  \
    }

/* Allocation is lazy in real drivers, so this is the error that an enqueue tends to give. */
#define ENQUEUE(name, parameters, arguments)                                                       \
    static cl_int on_##name(cl_command_queue queue, UNPACK parameters, EVENT_PARAMETERS)           \
    {                                                                                              \
        return should_fail(#name)                                                                  \
                   ? CL_MEM_OBJECT_ALLOCATION_FAILURE                                              \
                   : count_reference(next_layer.name(queue, UNPACK arguments, EVENT_ARGUMENTS),    \
                                     event);                                                       \
    }

typedef void context_callback(const char *, const void *, size_t, void *);
typedef void build_callback(cl_program, void *);

/* clang-format off */
#define EACH_CALL(X) \
    X(PLAIN, clGetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), (a, b, c)) \
    X(PLAIN, clGetDeviceIDs, \
      (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), (a, b, c, d, e)) \
    X(PLAIN, clBuildProgram, \
      (cl_program a, cl_uint b, const cl_device_id *c, const char *d, build_callback *e, void *f), \
      (a, b, c, d, e, f)) \
    X(PLAIN, clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d)) \
    X(PLAIN, clFlush, (cl_command_queue a), (a)) \
    X(QUERY, clGetPlatformInfo, cl_platform_id) \
    X(QUERY, clGetDeviceInfo, cl_device_id) \
    X(QUERY, clGetCommandQueueInfo, cl_command_queue) \
    X(QUERY, clGetMemObjectInfo, cl_mem) \
    X(QUERY, clGetEventInfo, cl_event) \
    X(DEVICE_QUERY, clGetProgramBuildInfo, cl_program) \
    X(DEVICE_QUERY, clGetKernelWorkGroupInfo, cl_kernel) \
    X(CREATE, clCreateContext, cl_context, \
      (const cl_context_properties *a, cl_uint b, const cl_device_id *c, context_callback *d, void *e), \
      (a, b, c, d, e)) \
    X(CREATE, clCreateCommandQueue, cl_command_queue, \
      (cl_context a, cl_device_id b, cl_command_queue_properties c), (a, b, c)) \
    X(CREATE, clCreateBuffer, cl_mem, (cl_context a, cl_mem_flags b, size_t c, void *d), (a, b, c, d)) \
    X(CREATE, clCreateProgramWithSource, cl_program, \
      (cl_context a, cl_uint b, const char **c, const size_t *d), (a, b, c, d)) \
    X(CREATE, clCreateProgramWithBinary, cl_program, \
      (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, const unsigned char **e, cl_int *f), \
      (a, b, c, d, e, f)) \
    X(CREATE, clCreateKernel, cl_kernel, (cl_program a, const char *b), (a, b)) \
    X(RETAIN, clRetainContext, cl_context) \
    X(RETAIN, clRetainCommandQueue, cl_command_queue) \
    X(RETAIN, clRetainMemObject, cl_mem) \
    X(RELEASE, clReleaseContext, cl_context) \
    X(RELEASE, clReleaseCommandQueue, cl_command_queue) \
    X(RELEASE, clReleaseMemObject, cl_mem) \
    X(RELEASE, clReleaseProgram, cl_program) \
    X(RELEASE, clReleaseKernel, cl_kernel) \
    X(RELEASE, clReleaseEvent, cl_event) \
    X(WAIT, clFinish, (cl_command_queue a), (a)) \
    X(WAIT, clWaitForEvents, (cl_uint a, const cl_event *b), (a, b)) \
    X(ENQUEUE, clEnqueueWriteBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, const void *e), \
      (a, b, c, d, e)) \
    X(ENQUEUE, clEnqueueCopyBuffer, (cl_mem a, cl_mem b, size_t c, size_t d, size_t e), (a, b, c, d, e)) \
    X(ENQUEUE, clEnqueueFillBuffer, (cl_mem a, const void *b, size_t c, size_t d, size_t e), \
      (a, b, c, d, e)) \
    X(ENQUEUE, clEnqueueUnmapMemObject, (cl_mem a, void *b), (a, b)) \
    X(ENQUEUE, clEnqueueNDRangeKernel, \
      (cl_kernel a, cl_uint b, const size_t *c, const size_t *d, const size_t *e), (a, b, c, d, e))
/* clang-format on */

#define DEFINE(kind, ...) kind(__VA_ARGS__)
EACH_CALL(DEFINE)

/* A read that fails has copied half of its bytes. */
static cl_int on_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     size_t offset, size_t bytes, void *to, EVENT_PARAMETERS)
{
    fault_layer.reads++;
    if (!should_fail("clEnqueueReadBuffer"))
        return count_reference(next_layer.clEnqueueReadBuffer(queue, buffer, blocking, offset,
                                                              bytes, to, EVENT_ARGUMENTS),
                               event);
    next_layer.clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, (bytes + 1) / 2, to, 0, NULL,
                                   NULL);
    return CL_OUT_OF_RESOURCES;
}

static void *on_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                   cl_map_flags flags, size_t offset, size_t bytes,
                                   EVENT_PARAMETERS, cl_int *status)
{
    if (should_fail("clEnqueueMapBuffer"))
        return fail_creation(CL_MAP_FAILURE, status);
    void *mapped = next_layer.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes,
                                                 EVENT_ARGUMENTS, status);
    fault_layer.references += mapped && event;
    return mapped;
}

void install_call_faults(cl_icd_dispatch *table)
{
    next_layer = *table;
#define INSTALL(kind, name, ...) table->name = on_##name;
    EACH_CALL(INSTALL)
    table->clEnqueueReadBuffer = on_clEnqueueReadBuffer;
    table->clEnqueueMapBuffer = on_clEnqueueMapBuffer;
}
