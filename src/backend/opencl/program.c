/* Building programs, from the cache or from source, and enqueueing their kernels. */
#include "backend/opencl/queue.h"

#include "backend/opencl/source.h"
#include "cl/common/entry.h"

#include <stdlib.h>

typedef struct rg_program {
    struct rg_program *next;
    const char *path;
    rg_build_options options;
    cl_program program;
    char *cache_key;
    enum { NOT_CACHED, LOADED_FROM_CACHE, SAVED_IN_CACHE, REMOVED_FROM_CACHE } cache_state;
} rg_program;

struct rg_compiled_kernel {
    rg_compiled_kernel *next;
    rg_program *program;
    cl_kernel kernel;
    size_t group_size;
};

static rg_status report_build_log(const rg_queue *queue, const rg_program *program, cl_int code,
                                  rg_error *err)
{
    cl_device_id id = queue->device.id;
    size_t size = 0;
    rg_cl.GetProgramBuildInfo(program->program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log)
        rg_cl.GetProgramBuildInfo(program->program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    rg_error_set(err, RG_ERROR_DEVICE, "%s failed to build (error %d): %.800s", program->path,
                 (int)code, log ? log : "");
    free(log);
    return RG_ERROR_DEVICE;
}

static cl_int build_program(const rg_queue *queue, const rg_program *program)
{
    /* Without -w, some drivers count their warnings on the application's standard error. */
    char options[sizeof(rg_build_options) + 3];
    snprintf(options, sizeof options, "-w %s", program->options.text);
    return rg_cl.BuildProgram(program->program, 1, &queue->device.id, options, NULL, NULL);
}

/* Everything that determines the binary. NULL if the cache is off or memory is short. */
static char *make_cache_key(const rg_queue *queue, const rg_program *program, const char *source)
{
    const rg_cl_device *device = &queue->device;
    const rg_device_info *info = &device->properties.info;
    const size_t size = sizeof *device + sizeof program->options + strlen(source);
    char *key = queue->cache.directory[0] ? malloc(size) : NULL;
    if (key)
        snprintf(key, size, "%s\n%s\n%s\n%s\n%s\n%s\n%s", info->platform, device->platform_version,
                 info->vendor, info->name, info->driver, program->options.text, source);
    return key;
}

static void load_cached_program(const rg_queue *queue, rg_program *program)
{
    size_t size;
    unsigned char *binary = rg_load_cached_binary(&queue->cache, program->cache_key, &size);
    if (!binary)
        return;
    program->program = rg_cl.CreateProgramWithBinary(queue->context, 1, &queue->device.id, &size,
                                                     (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    if (program->program && build_program(queue, program) == CL_SUCCESS) {
        program->cache_state = LOADED_FROM_CACHE;
    } else if (program->program) {
        rg_cl.ReleaseProgram(program->program);
        program->program = NULL;
    }
}

static rg_status compile_source(const rg_queue *queue, rg_program *program, const char *source,
                                rg_build_result *result, rg_error *err)
{
    cl_int code;
    program->program = rg_cl.CreateProgramWithSource(queue->context, 1, &source, NULL, &code);
    RG_TRY(rg_cl_check(code, "clCreateProgramWithSource", err));
    code = build_program(queue, program);
    result->is_rejected = code != CL_OUT_OF_HOST_MEMORY && code != CL_OUT_OF_RESOURCES;
    return code == CL_SUCCESS ? RG_OK : report_build_log(queue, program, code, err);
}

static void destroy_program(rg_program *program)
{
    if (program->program)
        rg_cl.ReleaseProgram(program->program);
    free(program->cache_key);
    free(program);
}

static rg_status get_program(rg_queue *queue, rg_program **found, const rg_kernel *kernel,
                             const rg_build_options *options, rg_build_result *result,
                             rg_error *err)
{
    for (rg_program *program = queue->programs; program; program = program->next) {
        if (program->cache_state != REMOVED_FROM_CACHE &&
            strcmp(program->path, kernel->source) == 0 &&
            strcmp(program->options.text, options->text) == 0) {
            *found = program;
            return RG_OK;
        }
    }
    char *source;
    RG_TRY(rg_assemble_source(&source, kernel->source, err));
    rg_program *program = malloc(sizeof *program);
    if (!program) {
        free(source);
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a program");
    }
    *program = (rg_program){queue->programs, kernel->source, *options, .cache_state = NOT_CACHED};
    program->cache_key = make_cache_key(queue, program, source);
    if (program->cache_key)
        load_cached_program(queue, program);
    result->is_new_program = true;
    const rg_status status =
        program->program ? RG_OK : compile_source(queue, program, source, result, err);
    free(source);
    if (status != RG_OK) {
        destroy_program(program);
        return status;
    }
    result->is_rejected = false;
    *found = queue->programs = program;
    return RG_OK;
}

rg_status rg_cl_build_kernel(rg_queue *queue, rg_build_result *result, const rg_kernel *kernel,
                             const uint8_t *options, rg_build_target target, rg_error *err)
{
    const rg_build_options build_options = rg_format_build_options(kernel, options, target);
    rg_program *program;
    *result = (rg_build_result){.max_group_size = 1};
    RG_TRY(get_program(queue, &program, kernel, &build_options, result, err));
    rg_compiled_kernel *compiled = malloc(sizeof *compiled);
    if (!compiled)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a kernel");
    cl_int code;
    *compiled = (rg_compiled_kernel){queue->kernels, program,
                                     rg_cl.CreateKernel(program->program, kernel->name, &code),
                                     (size_t)rg_get_group_size(kernel, target)};
    if (code != CL_SUCCESS) {
        const bool was_cached = rg_cl_reject_kernel(queue, compiled);
        free(compiled);
        return was_cached ? rg_cl_build_kernel(queue, result, kernel, options, target, err)
                          : rg_cl_check(code, "clCreateKernel", err);
    }
    result->kernel = queue->kernels = compiled;
    return compiled->group_size == 1
               ? RG_OK
               : RG_CL(err, GetKernelWorkGroupInfo, compiled->kernel, queue->device.id,
                       CL_KERNEL_WORK_GROUP_SIZE, sizeof result->max_group_size,
                       &result->max_group_size, NULL);
}

/* The binary for this device, of a context that may have several. The caller frees it. */
static unsigned char *get_binary(const rg_queue *queue, cl_program program, size_t *size)
{
    enum { MAX_DEVICES = 64 };
    cl_device_id devices[MAX_DEVICES] = {0};
    size_t sizes[MAX_DEVICES] = {0}, list_bytes = 0;
    unsigned char *binaries[MAX_DEVICES] = {0};
    if (rg_cl.GetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &list_bytes) !=
            CL_SUCCESS ||
        rg_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, list_bytes, sizes, NULL) !=
            CL_SUCCESS)
        return NULL;
    int index = 0;
    while (index < MAX_DEVICES - 1 && devices[index] != queue->device.id)
        index++;
    *size = sizes[index];
    binaries[index] = *size ? malloc(*size) : NULL;
    if (binaries[index] && rg_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, list_bytes, binaries,
                                                NULL) == CL_SUCCESS)
        return binaries[index];
    free(binaries[index]);
    return NULL;
}

void rg_cl_accept_kernel(rg_queue *queue, rg_compiled_kernel *kernel)
{
    rg_program *program = kernel->program;
    if (!program->cache_key || program->cache_state != NOT_CACHED)
        return;
    size_t size;
    unsigned char *binary = get_binary(queue, program->program, &size);
    if (binary)
        rg_save_cached_binary(&queue->cache, program->cache_key, binary, size);
    free(binary);
    program->cache_state = SAVED_IN_CACHE;
}

bool rg_cl_reject_kernel(rg_queue *queue, rg_compiled_kernel *kernel)
{
    rg_program *program = kernel->program;
    if (program->cache_state != LOADED_FROM_CACHE && program->cache_state != REMOVED_FROM_CACHE)
        return false;
    rg_remove_cached_binary(&queue->cache, program->cache_key);
    program->cache_state = REMOVED_FROM_CACHE;
    return true;
}

void rg_cl_release_programs(rg_queue *queue)
{
    while (queue->kernels) {
        rg_compiled_kernel *kernel = queue->kernels;
        queue->kernels = kernel->next;
        rg_cl.ReleaseKernel(kernel->kernel);
        free(kernel);
    }
    while (queue->programs) {
        rg_program *program = queue->programs;
        queue->programs = program->next;
        destroy_program(program);
    }
}

/* The arguments are in the order that cl/common/entry.h describes. */
rg_status rg_cl_enqueue_kernel(rg_queue *queue, const rg_command *command, cl_event *event,
                               rg_error *err)
{
#define SET_ARGUMENT(size, value)                                                                  \
    RG_TRY(RG_CL(err, SetKernelArg, compiled->kernel, argument_index++, size, value))
    const rg_compiled_kernel *compiled = command->compiled_kernel;
    const rg_launch *launch = command->launch;
    cl_uint argument_index = 0;
    for (int i = 0; i < launch->buffer_count; i++) {
        const rg_buffer_view view = {launch->buffers[i].offset, launch->buffers[i].is_int32,
                                     !command->memory[i]};
        SET_ARGUMENT(sizeof(cl_mem),
                     command->memory[i] ? &command->memory[i] : &command->status_memory);
        SET_ARGUMENT(sizeof view, &view);
    }
    SET_ARGUMENT(rg_get_params_size(launch->kernel), launch->params);
    SET_ARGUMENT(sizeof(cl_mem), &command->status_memory);
    SET_ARGUMENT(sizeof *command->launch_info, command->launch_info);
    if (launch->kernel->kind != RG_KERNEL_GPU)
        SET_ARGUMENT(sizeof *command->grid, command->grid);
    const size_t work_item_count = (size_t)launch->group_count * compiled->group_size;
    return RG_CL(err, EnqueueNDRangeKernel, queue->queue, compiled->kernel, 1, NULL,
                 &work_item_count, &compiled->group_size, 0, NULL, event);
}
