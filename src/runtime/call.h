/* One call of an operation. Every operation has this form, and knows no back end:
 *
 *     rg_call call;
 *     RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {x, "x", RG_READ}));
 *     ... check shapes and options, returning on failure ...
 *     while (rg_begin_attempt(&call)) {
 *         ... bind tensors, allocate scratch, call primitives ...
 *     }
 *     return call.status;
 *
 * On the host, each launch in the body runs at once. For a device the launches are recorded, and
 * the next rg_begin_attempt enqueues them all. If the device cannot run the call, the body runs
 * again. So a body must not return or break. It checks no status either: after a failure, its
 * remaining steps do nothing. Tensors that it binds must outlive the loop. */
#ifndef RG_RUNTIME_CALL_H
#define RG_RUNTIME_CALL_H

#include "backend/kernel.h"
#include "base/tensor.h"
#include "runtime/context.h"

/* How an operation uses a tensor, and which types it accepts. */
enum {
    RG_READ = 0,
    RG_WRITTEN = 1,
    RG_OPTIONAL = 2, /* may be NULL */
    /* Indices or a mask choose the elements that the call accesses. If such a tensor is large and
     * in host memory, the call runs on the host and does not transfer it. */
    RG_INDEXED = 4,
    RG_MASK = 8,      /* one byte an element */
    RG_INTEGERS = 16, /* with RG_MASK: a mask of any integer type */
    RG_FLOATING = 32,
    RG_REAL = 64,                                            /* float32 or float64 */
    RG_INTEGER_RESULT = 128 | RG_WRITTEN,                    /* int32 or int64 */
    RG_COUNT_RESULT = 256 | RG_INTEGER_RESULT | RG_OPTIONAL, /* and one element */
};

typedef struct rg_operand {
    const rg_tensor *tensor;
    const char *name;
    int use;
} rg_operand;

#define RG_MAX_OUTPUTS 6
#define RG_STACK_SCRATCH_BYTES 4096

typedef struct rg_call rg_call;

/* A step that runs at the end of the attempt, to copy an output from scratch to its tensor. */
typedef struct rg_write_back {
    void (*run)(rg_call *call, const struct rg_write_back *write_back);
    const rg_tensor *tensor;
    rg_address destination, source, original; /* for `run` to interpret */
} rg_write_back;

struct rg_call {
    rg_context *ctx;
    rg_error *err;
    const char *name;
    rg_status status;

    /* For planning, inside the loop. */
    bool uses_gpu_kernels;
    bool uses_streaming_stores; /* an output is too large to stay in the cache */
    int threads;                /* host threads, or the device's compute units */
    int64_t group_size;         /* GROUP_SIZE, with GPU kernels */
    int64_t task_bytes;         /* the work that makes a good task of a CPU kernel */
    bool host_only;             /* set before the loop by an operation that always runs in C */
    bool has_device_tensors;

    /* The rest belongs to the runtime. */
    enum { RG_CALL_NEW, RG_CALL_ON_DEVICE, RG_CALL_ON_HOST } phase;
    bool has_large_indexed_host_tensor;
    bool enlarges_tasks;                /* a large launch may have larger tasks */
    struct rg_device_call *device_call; /* what is recorded for a device, or mapped from it */
    struct rg_scratch_block *scratch_blocks;
    int output_count, write_back_count;
    struct rg_call_output {
        rg_operand operand;
        rg_extent extent;
    } outputs[RG_MAX_OUTPUTS];
    rg_write_back write_backs[RG_MAX_OUTPUTS];
    int64_t stack_used;
    _Alignas(64) u8 stack[RG_STACK_SCRATCH_BYTES];
};

/* Checks the context and the operands, which list the written ones first. */
#define RG_BEGIN_CALL(call, ctx, err, ...)                                                         \
    rg_begin_call(call, ctx, __func__, (const rg_operand[]){__VA_ARGS__},                          \
                  (int)(sizeof((const rg_operand[]){__VA_ARGS__}) / sizeof(rg_operand)), err)
rg_status rg_begin_call(rg_call *call, rg_context *ctx, const char *name,
                        const rg_operand *operands, int operand_count, rg_error *err);
/* Checks an operand's view and type alone. */
rg_status rg_check_operand(rg_operand operand, rg_extent *extent, rg_error *err);
/* Checks one more operand, for operations that take a list. */
rg_status rg_add_operand(rg_call *call, rg_operand operand);
/* The device that the first attempt will use, or NULL. */
rg_device *rg_get_call_device(const rg_call *call);
bool rg_begin_attempt(rg_call *call);

/* In place of the loop: copies between contiguous operands of one size, of which exactly one is on
 * the device. */
rg_status rg_transfer(rg_call *call, const rg_tensor *destination, const rg_tensor *source);

/* Fails the call from within its body, unless it has failed already. */
#define rg_fail_call(call, code, ...)                                                              \
    ((call)->status == RG_OK ? (void)((call)->status = rg_fail((call)->err, code, __VA_ARGS__))    \
                             : (void)0)

/* Device errors follow these, so they must be exact. */
typedef enum {
    RG_BIND_READ,
    RG_BIND_WRITE,   /* an output, whose every element is written; invalid if the call fails */
    RG_BIND_PARTIAL, /* an output with spare rows, which keep their values; invalid likewise */
    /* An in-place target. Kernels write only the elements that they select, and only when no error
     * can follow: every check is in an earlier launch, or is repeated by every work-group. */
    RG_BIND_UPDATE,
} rg_access;

/* Element 0 of a view with any strides. A NULL tensor gives RG_NULL_ADDRESS. primitives/dense.h
 * binds tensors as row-major arrays. */
rg_address rg_bind_view(rg_call *call, const rg_tensor *tensor, rg_access access);

static inline void rg_defer_write_back(rg_call *call, rg_write_back write_back)
{
    call->write_backs[call->write_back_count++] = write_back;
}

/* The largest power of two, up to 16, that divides the address where kernels will see it. */
int rg_get_alignment(const rg_call *call, rg_address address);

/* Uninitialised memory that lasts until the attempt ends. Its address and size are multiples of 16.
 */
rg_address rg_allocate_scratch(rg_call *call, int64_t bytes);
/* Scratch for `count` integers, which are int32 if max_value fits. */
rg_address rg_allocate_integers(rg_call *call, int64_t count, int64_t max_value);
/* Host memory for the body to fill, which kernels read at `*address`. NULL after a failure. */
void *rg_allocate_table(rg_call *call, rg_address *address, int64_t bytes);

/* The memory at `address`, if the attempt is on the host and has not failed; else NULL. */
void *rg_get_host_pointer(const rg_call *call, rg_address address);

/* GPU kernels need call->uses_gpu_kernels. RG_LAUNCH_CPU launches element kernels too. The
 * arguments after the name initialise an rg_launch. */
void rg_launch_kernel(rg_call *call, const rg_launch *launch);
#define RG_LAUNCH_CPU(call, name, ...)                                                             \
    rg_launch_kernel(call, &(const rg_launch){.kernel = &rg_cpu_kernel_##name, __VA_ARGS__})
#define RG_LAUNCH_GPU(call, name, ...)                                                             \
    rg_launch_kernel(call, &(const rg_launch){.kernel = &rg_gpu_kernel_##name, __VA_ARGS__})

/* For a CPU kernel whose items are `item_bytes` of work each. */
static inline int64_t rg_get_items_per_task(const rg_call *call, int64_t item_bytes)
{
    return rg_max(call->task_bytes / rg_max(item_bytes, 1), 1);
}

/* Through CLBlast, for an attempt on a device. */
void rg_launch_gemm(rg_call *call, const rg_gemm *gemm);

#endif
