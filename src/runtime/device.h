/* A device that a context has opened. */
#ifndef RG_RUNTIME_DEVICE_H
#define RG_RUNTIME_DEVICE_H

#include "runtime/allocator.h"
#include "runtime/device_call.h"
#include "runtime/kernel_table.h"
#include "runtime/unchecked_calls.h"

/* Passes a launch's event to the application's callback, whose type only OpenCL's headers know. */
typedef struct rg_launch_observer {
    void (*notify)(const struct rg_launch_observer *observer, const char *operation,
                   const char *kernel, void *event);
    void (*callback)(void);
    void *user;
} rg_launch_observer;

struct rg_device {
    rg_context *ctx;
    const rg_backend *backend;
    rg_queue *queue;
    rg_device_properties properties;
    rg_allocator *allocator;

    /* Kernels are validated in a context of their own, on a second queue, so that validation never
     * waits for the caller's work. That context's device has this one as its parent, and uses the
     * parent's target and kernel table. */
    rg_context *validation_context;
    rg_device *parent;

    pthread_mutex_t lock; /* guards the rest */
    bool is_lost;         /* the driver failed, and the device's memory cannot be trusted */
    rg_build_target target;
    rg_kernel_table kernels;
    rg_launch_observer observer;
    rg_device_call call; /* the one being recorded or mapped */
    rg_unchecked_calls unchecked;
    rg_range_tracker ranges;
    rg_deferred_errors errors;
};

/* Opens a device, and makes it the context's if it can build and run a kernel. */
rg_status rg_open_device(rg_context *ctx, rg_queue_options options, rg_error *err);
/* Waits for queued work. Accepts NULL. */
void rg_close_device(rg_device *device);

/* Fails in a forked child. */
rg_status rg_lock_device(rg_device *device, rg_error *err);
void rg_unlock_device(rg_device *device);

static inline rg_build_target *rg_get_build_target(rg_device *device)
{
    return device->parent ? &device->parent->target : &device->target;
}

/* The rest are called with the lock held. */

rg_status rg_check_device_alive(const rg_device *device, rg_error *err);
/* Marks the device lost because of `cause`, and returns the error that says so. */
rg_status rg_mark_device_lost(rg_device *device, const rg_error *cause, rg_error *err);

/* Waits if queued work and the cache hold more than the memory limit. */
rg_status rg_enforce_memory_limit(rg_device *device, rg_error *err);
/* Releases the cache and waits for the queue, before the one retry of a failed allocation. */
void rg_reclaim_memory(rg_device *device);
/* From the cache, or else from the driver with one retry. */
rg_status rg_allocate_block(rg_device *device, rg_block *block, int64_t bytes, rg_error *err);

#endif
