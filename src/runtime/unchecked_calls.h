/* The calls that have been enqueued since the last wait, and the wait that checks them. All
 * functions are called with the device's lock held. */
#ifndef RG_RUNTIME_UNCHECKED_CALLS_H
#define RG_RUNTIME_UNCHECKED_CALLS_H

#include "runtime/range_tracker.h"

/* A launch's argument names, each ended by a NUL. */
typedef struct rg_packed_names {
    char text[112];
} rg_packed_names;

typedef struct rg_unchecked_command {
    void *event;
    const rg_kernel *kernel; /* NULL for a transfer or a GEMM */
    void *upload;            /* host memory that it reads, which is freed after it */
    rg_packed_names argument_names;
} rg_unchecked_command;

typedef struct rg_unchecked_call {
    const char *operation;
    uint64_t thread_id;
    rg_provenance provenance; /* of its outputs, and so including its own slot */
    size_t first_command;
    bool is_abandoned; /* it could not be enqueued whole, and its caller knows */
} rg_unchecked_call;

typedef struct rg_unchecked_calls {
    void *status_memory;
    u32 parity;
    int call_count;
    rg_unchecked_call calls[RG_CALL_SLOT_COUNT];
    RG_ARRAY(rg_unchecked_command) commands;
    /* After a wait: the start of the status buffer, and whether its only error is one that the host
     * would not repeat, in the last call. */
    rg_status_buffer status;
    bool is_last_call_retryable;
} rg_unchecked_calls;

rg_status rg_create_status_buffer(rg_device *device, rg_error *err);
/* Waits for queued work, and releases the status buffer. */
void rg_close_unchecked_calls(rg_device *device);

/* Waits if there is no free slot or the memory limit is exceeded, and reserves the bookkeeping of a
 * call of `command_count` commands. */
rg_status rg_reserve_call(rg_device *device, size_t command_count, rg_error *err);
/* Takes the next slot, for a call of the calling thread whose inputs have this provenance. */
rg_unchecked_call *rg_add_unchecked_call(rg_device *device, const char *operation,
                                         const rg_provenance *inputs);
/* The calls whose errors the calling thread's next wait will report. */
rg_call_set rg_get_thread_dependencies(const rg_device *device);

/* Enqueues a write for the newest call, with one retry. With `is_source_stable`, the caller waits
 * before `source` changes. Otherwise a small source is copied, and a large one is waited for. */
rg_status rg_enqueue_upload(rg_device *device, void *memory, int64_t offset, int64_t bytes,
                            const void *source, bool is_source_stable, rg_error *err);

/* Waits for the queue, and turns what the unchecked calls recorded into invalid ranges and deferred
 * errors. It consumes none of those, and fails only if the device is lost. */
rg_status rg_wait_for_device(rg_device *device, rg_error *err);

#endif
