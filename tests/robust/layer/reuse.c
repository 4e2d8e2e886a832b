/* Makes a new context cheap, since a sweep needs thousands. All contexts are really one, and a
 * program that was built before is not built again: its handle stands for the earlier one. */
#include "layer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PROGRAMS = 4096 };

typedef struct built_program {
    char *key; /* its options, then its source */
    cl_program program;
} built_program;

typedef struct alias {
    cl_program handle, program;
} alias;

static cl_icd_dispatch next_layer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cl_context shared_context;
static built_program built[MAX_PROGRAMS];
static alias aliases[MAX_PROGRAMS];
static int built_count, alias_count;

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *status)
{
    pthread_mutex_lock(&lock);
    if (!shared_context)
        shared_context = next_layer.clCreateContext(properties, count, devices, notify, user, NULL);
    cl_context context = shared_context;
    pthread_mutex_unlock(&lock);
    const cl_int retained = next_layer.clRetainContext(context);
    if (status)
        *status = retained;
    return context;
}

/* NULL for a program made from a binary, which has no source to know it by. */
static char *make_key(cl_program program, const char *options)
{
    const size_t option_bytes = strlen(options);
    size_t source_bytes = 0;
    next_layer.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_bytes);
    if (source_bytes <= 1)
        return NULL;
    char *key = calloc(option_bytes + source_bytes + 1, 1);
    if (!key)
        abort();
    memcpy(key, options, option_bytes + 1);
    next_layer.clGetProgramInfo(program, CL_PROGRAM_SOURCE, source_bytes, key + option_bytes, NULL);
    return key;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *user)
{
    char *key = make_key(program, options ? options : "");
    if (!key)
        return next_layer.clBuildProgram(program, count, devices, options, notify, user);
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&lock);
    if (built_count == MAX_PROGRAMS || alias_count == MAX_PROGRAMS)
        abort();
    int i = 0;
    while (i < built_count && strcmp(built[i].key, key) != 0)
        i++;
    if (i < built_count)
        aliases[alias_count++] = (alias){program, built[i].program};
    else
        status = next_layer.clBuildProgram(program, count, devices, options, notify, user);
    if (i == built_count && status == CL_SUCCESS) {
        next_layer.clRetainProgram(program);
        built[built_count++] = (built_program){key, program};
    } else {
        free(key);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static cl_program resolve_alias(cl_program handle, bool removes_alias)
{
    cl_program program = handle;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < alias_count && program == handle; i++)
        if (aliases[i].handle == handle) {
            program = aliases[i].program;
            if (removes_alias)
                aliases[i] = aliases[--alias_count];
        }
    pthread_mutex_unlock(&lock);
    return program;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    return next_layer.clCreateKernel(resolve_alias(program, false), name, status);
}

static cl_int get_program_info(cl_program program, cl_program_info what, INFO_PARAMETERS)
{
    return next_layer.clGetProgramInfo(resolve_alias(program, false), what, INFO_ARGUMENTS);
}

static cl_int release_program(cl_program program)
{
    resolve_alias(program, true);
    return next_layer.clReleaseProgram(program);
}

void install_program_reuse(cl_icd_dispatch *table)
{
    next_layer = *table;
    table->clCreateContext = create_context;
    table->clBuildProgram = build_program;
    table->clCreateKernel = create_kernel;
    table->clGetProgramInfo = get_program_info;
    table->clReleaseProgram = release_program;
}
