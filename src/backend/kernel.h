/* What the back ends know about a kernel. A primitive defines one descriptor for each. */
#ifndef RG_BACKEND_KERNEL_H
#define RG_BACKEND_KERNEL_H

#include "cl/common/options.h"
#include "cl/cpu/host_entry.h"

#define RG_MAX_BUFFERS 14
#define RG_MAX_OPTIONS 4
#define RG_MAX_GROUP_SIZE 256

struct rg_call;
struct rg_validation;

/* See runtime/validation.h. */
typedef void rg_validator(struct rg_call *call, struct rg_validation *validation);

typedef enum { RG_KERNEL_CPU, RG_KERNEL_GPU, RG_KERNEL_ELEMENT } rg_kernel_kind;

enum {
    /* The first option is a type to compute in, so RG_FLOAT64 needs a device with fp64. */
    RG_KERNEL_COMPUTES_IN_DTYPE = 1,
    /* An aligned streaming GPU kernel, for which CI requires 16-byte accesses and 64 registers. */
    RG_KERNEL_STREAMING = 2,
};

typedef struct rg_kernel {
    const char *name;   /* of the entry point */
    const char *source; /* the program's path; NULL for a kernel that only the host runs */
    rg_kernel_kind kind;
    const rg_cpu_code *cpu_code;             /* CPU and element kernels */
    size_t params_size;                      /* GPU kernels */
    rg_build_option options[RG_MAX_OPTIONS]; /* GPU kernels; values are below 32 */
    unsigned flags;
    rg_validator *validate;
    /* Fills `err` for the kinds from RG_DEVICE_ERROR_CUSTOM, and returns its status. */
    rg_status (*describe_error)(const rg_device_error *error, const char *argument_name,
                                rg_error *err);
} rg_kernel;

/* Each takes further fields as designated initialisers, of which `validate` is required:
 *
 *     RG_DEFINE_GPU_KERNEL(copy_rows, "cl/gpu/copy_rows.cl", rg_copy_params, .validate =
 * validate_rows, .options = {{"ELEMENT_SIZE", RG_ELEMENT_SIZES}});
 *
 * The descriptors are rg_cpu_kernel_NAME, for element kernels too, and rg_gpu_kernel_NAME. */
#define RG_DEFINE_CPU_KERNEL(name, source, ...)                                                    \
    extern const rg_cpu_code rg_cpu_code_##name;                                                   \
    const rg_kernel rg_cpu_kernel_##name = {#name, source, RG_KERNEL_CPU, &rg_cpu_code_##name,     \
                                            __VA_ARGS__}
#define RG_DEFINE_ELEMENT_KERNEL(name, source, ...)                                                \
    extern const rg_cpu_code rg_cpu_code_##name;                                                   \
    const rg_kernel rg_cpu_kernel_##name = {#name, source, RG_KERNEL_ELEMENT, &rg_cpu_code_##name, \
                                            __VA_ARGS__}
#define RG_DEFINE_GPU_KERNEL(name, source, Params, ...)                                            \
    _Static_assert(sizeof(Params) % 8 == 0, #Params " must be padded to 8 bytes");                 \
    const rg_kernel rg_gpu_kernel_##name = {#name, source,         RG_KERNEL_GPU,                  \
                                            NULL,  sizeof(Params), __VA_ARGS__}
#define RG_DEFINE_HOST_KERNEL(name) RG_DEFINE_CPU_KERNEL(name, NULL, .validate = NULL)

static inline size_t rg_get_params_size(const rg_kernel *kernel)
{
    return kernel->cpu_code ? kernel->cpu_code->params_size : kernel->params_size;
}

/* Its name is NULL past the last option. */
static inline rg_build_option rg_get_build_option(const rg_kernel *kernel, int index)
{
    return kernel->cpu_code && index == 0 ? kernel->cpu_code->option : kernel->options[index];
}

/* One launch of a kernel. */
typedef struct rg_launch {
    const rg_kernel *kernel;
    const rg_address *buffers; /* see RG_BUFFERS */
    const void *params;
    const char *argument_name;         /* that its errors name; */
    const char *const *argument_names; /* or several, see RG_ARGUMENT_NAMES */
    uint8_t options[RG_MAX_OPTIONS];   /* the values of the kernel's build options */
    uint8_t buffer_count;
    bool needs_fp64;    /* whatever its options */
    bool wakes_workers; /* its tasks are few, but long enough to wake threads for */

    int64_t group_count; /* GPU kernels; with 0, nothing is launched */

    /* CPU and element kernels. */
    int64_t item_count;       /* with 0, nothing is launched */
    int64_t column_count;     /* for kernels that have columns */
    int64_t item_bytes;       /* the work in one column of one item; 0 counts as 1 */
    int64_t items_per_task;   /* 0 to derive it from item_bytes */
    int64_t columns_per_task; /* 0 to split only rows that exceed a task */
} rg_launch;

/* Initialisers for an rg_launch. Buffers are all given, in the order of the kernel's parameters. */
#define RG_BUFFERS(...)                                                                            \
    .buffers = (const rg_address[]){__VA_ARGS__},                                                  \
    .buffer_count = sizeof((const rg_address[]){__VA_ARGS__}) / sizeof(rg_address)
#define RG_ARGUMENT_NAMES(...)                                                                     \
    .argument_names = (const char *const[])                                                        \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

#define RG_NULL_ADDRESS ((rg_address){0})

static inline rg_address rg_advance_address(rg_address address, int64_t bytes)
{
    address.offset += bytes;
    return address;
}

/* out (rows, columns) = x (rows, depth) times the transpose of w (columns, depth), added to `out`
 * with `accumulate`. No size is 0. */
typedef struct rg_gemm {
    rg_dtype dtype;
    int64_t rows, columns, depth;
    bool accumulate;
    rg_address out, x, w;
} rg_gemm;

#endif
