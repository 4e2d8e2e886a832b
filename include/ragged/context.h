/* Devices, and the contexts that run operations on them. */
#ifndef RAGGED_CONTEXT_H
#define RAGGED_CONTEXT_H

#include "status.h"

RG_BEGIN_DECLS

/* May be used from many threads at once. In a forked child, host work runs on one thread and
 * device work is an error. */
typedef struct rg_context rg_context;

typedef enum rg_device_kind {
    RG_DEVICE_HOST,
    RG_DEVICE_CPU,
    RG_DEVICE_GPU,
    RG_DEVICE_ACCELERATOR,
} rg_device_kind;

typedef struct rg_device_info {
    char selector[32]; /* "host" or "opencl:N" */
    char name[256];
    char vendor[256];
    char platform[256];
    char driver[256];
    rg_device_kind kind;
    int compute_units;
    int64_t max_buffer_bytes;
    bool fp64;
} rg_device_info;

/* Lists the host, then every OpenCL device. Writes at most `capacity` entries and returns how many
 * there are. A listed device may still not work: rg_context_create tries it and says why not. */
RG_API int rg_devices(rg_device_info *list, int capacity);

/* Why rg_devices lists no OpenCL device, or NULL when it lists one. */
RG_API const char *rg_devices_problem(void);

/* "host", "cpu", "gpu" or "accelerator". */
RG_API const char *rg_device_kind_name(rg_device_kind kind);

/* Calls work(arg, i) once for each i in [0, count), on any threads, and returns when all are done.
 */
typedef void rg_parallel_for(void *user, int count, void (*work)(void *arg, int i), void *arg);

/* The log message for a device error that no wait reported starts with this. */
#define RG_UNREPORTED_ERROR_PREFIX "an error was never reported"

/* A zero or NULL field takes its environment variable, then the default. */
typedef struct rg_context_options {
    size_t size;
    /* RAGGED_DEVICE. Choices in order of preference, separated by commas: "auto" (the default),
     * "host", "opencl", "opencl:gpu", "opencl:cpu", "opencl:N" or "opencl:TEXT". */
    const char *selector;
    /* RAGGED_THREADS. Host threads; by default, the CPUs that the process may use, within its
     * cgroup quota and OMP_NUM_THREADS. */
    int threads;
    /* RAGGED_STRICT=1. A call that the device cannot do is an error instead of running in C. */
    bool strict;
    /* RAGGED_KERNELS. "cpu" or "gpu" forces that kind of kernel on any OpenCL device. */
    const char *kernels;
    /* RAGGED_ISA. "baseline", "avx2" or "avx512" caps the host's instruction set. */
    const char *isa;
    /* RAGGED_GROUP_SIZE. Caps the work-group size of GPU kernels. */
    int group_size;
    /* RAGGED_TASK_BYTES. Bytes moved by one parallel task. Small values let small tests cross the
     * edges between tasks; results never depend on it. */
    int task_bytes;
    /* Told why a call fell back to plain C, and of device errors that no wait reported. It must not
     * call into this context. */
    void (*log)(void *user, const char *message);
    /* The application's thread pool, in place of the context's own. */
    rg_parallel_for *parallel_for;
    void *user;
    /* RAGGED_CACHE_DIR. Where built programs are kept; by default, libragged in the user's cache
     * directory. "off" keeps none, as does a directory that another user can write to. */
    const char *cache_directory;
    /* Creates the context's queue with profiling enabled, for a launch callback. */
    bool profiling;
} rg_context_options;

/* clang-format off */
#define RG_CONTEXT_DEFAULTS {sizeof(rg_context_options), NULL, 0, false, NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, false}
/* clang-format on */

/* Under "auto", OpenCL starts when a tensor is first allocated, and calls on host tensors stay on
 * the host. Under a named OpenCL device, operations run there, except that one that indexes or
 * masks a host tensor of 1 MB or more stays on the host unless the context is strict. */
RG_API rg_status rg_context_create(rg_context **ctx, const rg_context_options *options,
                                   rg_error *err);

/* Waits for queued work. Accepts NULL. Tensors may be freed before or after their context. */
RG_API void rg_context_destroy(rg_context *ctx);

/* Where the context keeps the tensors that it allocates. Valid while the context lives. */
RG_API const rg_device_info *rg_context_device(rg_context *ctx);

/* Waits for queued work, then reports the deferred errors of the calling thread, and those of
 * other threads that have not been reported yet. */
RG_API rg_status rg_finish(rg_context *ctx, rg_error *err);

typedef struct rg_stats {
    int64_t device_calls;   /* calls that ran kernels on the OpenCL device */
    int64_t host_calls;     /* calls that ran in C, fallbacks included */
    int64_t fallbacks;      /* calls meant for the device that ran in C */
    int64_t launches;       /* kernels enqueued */
    int64_t waits;          /* times that the host waited for the device */
    int64_t programs_built; /* programs compiled, or loaded from the cache */
    double build_seconds;   /* time spent building and validating them */
} rg_stats;

/* Totals since the context was made. Transfers and host-only operations count as no call. */
RG_API rg_stats rg_context_stats(rg_context *ctx);

/* Device memory. Freed tensors and scratch are cached for later calls. */
typedef struct rg_memory_stats {
    int64_t used_bytes;      /* by live tensors */
    int64_t cached_bytes;    /* kept for reuse */
    int64_t queued_bytes;    /* released, but held by queued work until the next wait */
    int64_t limit_bytes;     /* on cached_bytes + queued_bytes; at the limit, a call waits */
    int64_t buffers_created; /* since the context was made */
} rg_memory_stats;

/* All zero for a context that runs on the host. */
RG_API rg_memory_stats rg_context_memory(rg_context *ctx);

/* The default is 512 MB on a device that shares the host's memory, and elsewhere a quarter of the
 * device's largest buffer. A limit of 0 turns caching off. */
RG_API rg_status rg_context_set_memory_limit(rg_context *ctx, int64_t limit_bytes, rg_error *err);

/* Waits for queued work, and releases the cached device memory and host scratch. Deferred errors
 * stay for the next wait. */
RG_API rg_status rg_context_release_memory(rg_context *ctx, rg_error *err);

RG_END_DECLS
#endif
