/* Simulates a compiler that fails, lacks double, or makes kernels that give wrong answers. */
#include "layer.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_WRONG = 4096 };

static cl_icd_dispatch next_layer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const void *wrong[MAX_WRONG]; /* programs, and their kernels */
static int wrong_count;

static bool is_wrong(const void *object)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < wrong_count; i++)
        found |= wrong[i] == object;
    pthread_mutex_unlock(&lock);
    return found;
}

/* Every new object is marked one way or the other, since it may have a released one's address. */
static void mark_object(const void *object, bool as_wrong)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < wrong_count; i++)
        if (wrong[i] == object)
            wrong[i] = wrong[--wrong_count];
    if (wrong_count == MAX_WRONG)
        abort();
    if (as_wrong)
        wrong[wrong_count++] = object;
    pthread_mutex_unlock(&lock);
}

static cl_program create_program(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_int *status)
{
    if (!fault_layer.faults.no_fp64)
        return next_layer.clCreateProgramWithSource(context, count, strings, lengths, status);

    const char **all = calloc(count + 1, sizeof *all);
    size_t *all_lengths = calloc(count + 1, sizeof *all_lengths);
    if (!all || !all_lengths)
        abort();
    all[0] = "#undef cl_khr_fp64\n#define double this_device_has_no_double\n";
    for (cl_uint i = 0; i < count; i++) {
        all[i + 1] = strings[i];
        all_lengths[i + 1] = lengths ? lengths[i] : 0;
    }
    cl_program program =
        next_layer.clCreateProgramWithSource(context, count + 1, all, all_lengths, status);
    free(all);
    free(all_lengths);
    return program;
}

static cl_program create_cached_program(cl_context context, cl_uint count,
                                        const cl_device_id *devices, const size_t *sizes,
                                        const unsigned char **binaries, cl_int *binary_status,
                                        cl_int *status)
{
    fault_layer.cached_programs++;
    return next_layer.clCreateProgramWithBinary(context, count, devices, sizes, binaries,
                                                binary_status, status);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *user)
{
    const faults *f = &fault_layer.faults;
    if (f->failing_compiler)
        return CL_BUILD_PROGRAM_FAILURE;
    const long number = ++fault_layer.programs;
    mark_object(program, f->first_wrong_program <= number && number <= f->last_wrong_program);
    const cl_int status = next_layer.clBuildProgram(program, count, devices, options, notify, user);
    fault_layer.rejected_requests += status != CL_SUCCESS;
    return status;
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info what,
                             INFO_PARAMETERS)
{
    /* Real logs can be far longer than an error message. */
    static const char log[8000] = FAULT_BUILD_LOG;
    if (fault_layer.faults.failing_compiler && what == CL_PROGRAM_BUILD_LOG)
        return return_info(log, sizeof log, INFO_ARGUMENTS);
    return next_layer.clGetProgramBuildInfo(program, device, what, INFO_ARGUMENTS);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    cl_kernel kernel = next_layer.clCreateKernel(program, name, status);
    mark_object(kernel, is_wrong(program));
    return kernel;
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                             INFO_PARAMETERS)
{
    const size_t limit = fault_layer.faults.max_kernel_group_size;
    if (limit && what == CL_KERNEL_WORK_GROUP_SIZE)
        return return_info(&limit, sizeof limit, INFO_ARGUMENTS);
    return next_layer.clGetKernelWorkGroupInfo(kernel, device, what, INFO_ARGUMENTS);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    if (fault_layer.faults.max_kernel_group_size && local &&
        *local > fault_layer.faults.max_kernel_group_size)
        return CL_INVALID_WORK_GROUP_SIZE;
    if (is_wrong(kernel))
        return next_layer.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    return next_layer.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                             waits, wait_list, event);
}

void install_compiler_faults(cl_icd_dispatch *table)
{
    next_layer = *table;
    table->clCreateProgramWithSource = create_program;
    table->clCreateProgramWithBinary = create_cached_program;
    table->clBuildProgram = build_program;
    table->clGetProgramBuildInfo = get_build_info;
    table->clCreateKernel = create_kernel;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueNDRangeKernel = enqueue_kernel;
}
