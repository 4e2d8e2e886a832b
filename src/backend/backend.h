/* The function table that a back end implements. The host and OpenCL both execute commands. Only a
 * device has memory of its own, programs and events, so the host leaves those entries NULL. */
#ifndef RG_BACKEND_BACKEND_H
#define RG_BACKEND_BACKEND_H

#include "backend/kernel.h"
#include "base/device_error.h"
#include "base/tensor.h"

#define RG_MAX_THREADS 1024

/* An open device, or the host's threads. Commands run in the order of their submission. */
typedef struct rg_queue rg_queue;
typedef struct rg_compiled_kernel rg_compiled_kernel;

/* From 0 for a CPU to this for a discrete GPU. */
#define RG_MAX_DEVICE_PRIORITY 3

typedef struct rg_device_properties {
    rg_device_info info;
    int priority;
    bool shares_host_memory;
    bool has_exact_divide; /* it can round float division correctly */
    bool is_little_endian;
    uint64_t max_work_items; /* in one launch */
    size_t max_group_size;
    void *native_context, *native_queue; /* once it is open */
} rg_device_properties;

typedef struct rg_queue_options {
    const rg_context_options *context_options;
    enum rg_isa max_isa;
    int device_index;
    void *native_queue;     /* the application's queue, in place of device_index */
    const rg_queue *parent; /* or another queue, whose device, memory and programs it shares */
} rg_queue_options;

/* What a program is built for. */
typedef struct rg_build_target {
    int group_size; /* of GPU kernels; 0 for a device that runs CPU kernels */
    bool has_fp64, has_exact_divide;
    bool limits_loops; /* the device ends long loops early, as llvmpipe does */
} rg_build_target;

typedef struct rg_build_result {
    rg_compiled_kernel *kernel;
    size_t max_group_size;
    bool is_new_program;
    bool is_rejected; /* the compiler rejected the source, so a retry cannot succeed */
} rg_build_result;

/* The buffers of a GEMM command. */
enum { RG_GEMM_OUT, RG_GEMM_X, RG_GEMM_W, RG_GEMM_SCRATCH, RG_GEMM_BUFFER_COUNT };

/* A kernel launch, or a GEMM. */
typedef struct rg_command {
    const rg_launch *launch;
    const rg_grid *grid; /* for CPU and element kernels */
    const rg_gemm *gemm;

    /* On a device. The launch's addresses are offsets into `memory`, which is NULL where absent. */
    const rg_compiled_kernel *compiled_kernel;
    void *const *memory;
    void *status_memory; /* an rg_status_buffer */
    const rg_launch_info *launch_info;
} rg_command;

static inline int64_t rg_get_group_size(const rg_kernel *kernel, rg_build_target target)
{
    return kernel->kind == RG_KERNEL_CPU ? 1 : rg_max(target.group_size, 1);
}

/* Where an entry has an `event`, a NULL one makes it block until the command has completed. */
typedef struct rg_backend {
    int (*count_devices)(void);
    /* Why count_devices returns 0. */
    const char *(*describe_absence)(void);
    void (*describe_device)(int index, rg_device_properties *properties);
    rg_status (*open)(rg_queue **queue, rg_device_properties *properties,
                      const rg_queue_options *options, rg_error *err);
    void (*close)(rg_queue *queue);
    /* The host returns the error of the first task that reports one. With a NULL queue it
     * runs the baseline build on the calling thread. */
    rg_status (*execute)(rg_queue *queue, const rg_command *command, void **event, rg_error *err);

    /* Fails in a forked child, where no other entry but the releases and `close` may be called. */
    rg_status (*check_process)(rg_error *err);
    rg_status (*flush)(rg_queue *queue, rg_error *err);
    rg_status (*finish)(rg_queue *queue, rg_error *err);
    /* Releases the event of a finished command, and fails if the driver terminated that. */
    rg_status (*release_event)(void *event, rg_error *err);

    /* With `host`, the device uses that memory itself, and writes it only if `is_written`. */
    rg_status (*create_memory)(rg_queue *queue, void **memory, int64_t bytes, const void *host,
                               bool is_written, rg_error *err);
    /* Retains the application's `buffer->memory`, and fills in the rest of what describes it. */
    rg_status (*import_memory)(rg_queue *queue, rg_buffer *buffer, rg_error *err);
    void (*release_memory)(void *memory);
    rg_status (*write)(rg_queue *queue, void *memory, int64_t offset, int64_t bytes,
                       const void *source, void **event, rg_error *err);
    rg_status (*read)(rg_queue *queue, void *memory, int64_t offset, int64_t bytes,
                      void *destination, void **event, rg_error *err);
    /* These two block. A copy has the same offset on both sides. */
    rg_status (*copy)(rg_queue *queue, void *destination, void *source, int64_t offset,
                      int64_t bytes, rg_error *err);
    rg_status (*map)(rg_queue *queue, void **pointer, void *memory, int64_t bytes, bool is_written,
                     rg_error *err);
    rg_status (*unmap)(rg_queue *queue, void *memory, void *pointer, rg_error *err);

    /* The queue owns the kernel. */
    rg_status (*build_kernel)(rg_queue *queue, rg_build_result *result, const rg_kernel *kernel,
                              const uint8_t *options, rg_build_target target, rg_error *err);
    /* After validation, saves the kernel's program in the cache. */
    void (*accept_kernel)(rg_queue *queue, rg_compiled_kernel *kernel);
    /* After a failed validation. Returns true if its program came from the cache, and is removed.
     */
    bool (*reject_kernel)(rg_queue *queue, rg_compiled_kernel *kernel);
    /* Loads the BLAS, validates it on `test_queue`, and gives the scratch that `gemm` needs. */
    rg_status (*prepare_gemm)(rg_queue *queue, rg_queue *test_queue, const rg_gemm *gemm,
                              rg_build_target target, int64_t *scratch_bytes, double *build_seconds,
                              rg_error *err);
} rg_backend;

extern const rg_backend rg_host_backend, rg_opencl_backend;

/* Fills `err` with the message for what `kernel` reported. */
static inline rg_status rg_describe_kernel_error(const rg_kernel *kernel,
                                                 const rg_device_error *error,
                                                 const char *argument_name, rg_error *err)
{
    const bool is_custom = error->kind >= RG_DEVICE_ERROR_CUSTOM && kernel->describe_error;
    return (is_custom ? kernel->describe_error
                      : rg_describe_device_error)(error, argument_name ? argument_name : "", err);
}

#endif
