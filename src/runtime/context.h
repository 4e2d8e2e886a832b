/* The inside of a context. */
#ifndef RG_RUNTIME_CONTEXT_H
#define RG_RUNTIME_CONTEXT_H

#include "backend/backend.h"
#include "base/memory.h"

#include <pthread.h>

typedef struct rg_device rg_device;

typedef enum { RG_KERNELS_AUTO, RG_KERNELS_CPU, RG_KERNELS_GPU } rg_kernel_choice;

struct rg_context {
    /* With the environment and the defaults applied. Of its strings, only cache_directory is kept.
     */
    rg_context_options options;
    enum rg_isa max_isa;
    rg_kernel_choice kernels;
    rg_queue *host_queue;
    rg_device_properties host;

    bool is_device_named;          /* calls on host tensors run on the device too */
    atomic_bool is_search_pending; /* "auto" has not searched for a GPU yet */
    pthread_mutex_t search_lock;
    _Atomic(rg_device *) device; /* NULL for the host */

    rg_pool scratch;
    atomic_llong device_calls, host_calls, fallbacks, launches, waits, programs_built;
    atomic_llong build_microseconds;
};

/* A context with no device yet. */
rg_status rg_create_host_context(rg_context **result, const rg_context_options *given,
                                 rg_error *err);

/* The context's device, after searching for one if "auto" has not; NULL for the host. */
rg_device *rg_resolve_device(rg_context *ctx);

/* Passes "event: cause" to the log callback, if there is one. */
void rg_log_event(const rg_context *ctx, const char *event, const char *cause);

static inline void rg_add_to_counter(atomic_llong *counter, int64_t amount)
{
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

#endif
