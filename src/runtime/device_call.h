/* One call's work for a device. It is recorded whole, so that it can still fall back, and then
 * enqueued. Or its device tensors are mapped, so that the host can run it. The device's lock is
 * held from the beginning to the end of either. */
#ifndef RG_RUNTIME_DEVICE_CALL_H
#define RG_RUNTIME_DEVICE_CALL_H

#include "runtime/unchecked_calls.h"

/* Memory that the call uses. */
typedef struct rg_binding {
    enum { RG_BINDING_RESIDENT, RG_BINDING_STAGED, RG_BINDING_SCRATCH } kind;
    int64_t bytes;
    bool needs_contents, is_written, is_target;
    bool is_gemm_operand; /* CLBlast assumes that any buffer is aligned for its widest vector */
    void *memory;
    int64_t memory_offset; /* nonzero for a result in the status buffer */

    const rg_buffer *buffer; /* resident */
    rg_tensor tensor;        /* staged */
    const u8 *host;          /* the bytes that a staged view spans, or that scratch starts with */

    /* What the binding owns. */
    rg_block block;
    bool is_zero_copy; /* `memory` is the host's own */
    void *mapped;
    void *snapshot, *results; /* host copies of a staged view, before and after the call */
} rg_binding;

/* OpenCL promises only this many bytes for all arguments together. */
#define RG_MAX_ARGUMENT_BYTES 1024

/* A launch; or a GEMM, if it has no compiled kernel. */
typedef struct rg_recorded_command {
    const rg_compiled_kernel *compiled_kernel;
    rg_launch launch; /* its pointers are not kept */
    rg_address buffers[RG_MAX_BUFFERS];
    rg_grid grid;
    rg_gemm gemm;
    rg_packed_names argument_names;
    u64 params[RG_MAX_ARGUMENT_BYTES / 8];
} rg_recorded_command;

typedef struct rg_device_call {
    rg_device *device;
    RG_ARRAY(rg_binding) bindings; /* an rg_address numbers them from 1 */
    RG_ARRAY(rg_range_access) accesses;
    RG_ARRAY(rg_recorded_command) commands;
    rg_error fallback_reason;       /* why the device cannot run the call, if its status is set */
    rg_deferred_error *input_error; /* a mapped input is invalid */
    bool is_tracking;               /* a mapped call has started, and its outputs may change */
} rg_device_call;

#define RG_EACH_BINDING(binding, device_call)                                                      \
    for (rg_binding *binding = (device_call)->bindings.items;                                      \
         binding && binding < (device_call)->bindings.items + (device_call)->bindings.count;       \
         binding++)

/* More bindings than any call has, unless it takes a list. Pairwise comparisons stop here. */
#define RG_FEW_BINDINGS 32

/* recording.c */

/* Takes the lock and sets call->device_call, or fails the call. */
void rg_begin_device_call(rg_call *call);
/* Releases the bindings and the lock. Returns whether there is a reason to fall back. */
bool rg_end_device_call(rg_call *call, rg_error *fallback_reason);
void rg_close_device_call(rg_device_call *device_call);
/* The tensor's binding, which is added if need be; NULL after a failure. */
rg_binding *rg_add_tensor_binding(rg_call *call, const rg_tensor *tensor, rg_access access);
rg_address rg_record_view(rg_call *call, const rg_tensor *tensor, rg_access access);
/* `contents`, unless NULL, is read when the call is submitted. */
rg_address rg_record_scratch(rg_call *call, int64_t bytes, const void *contents);
void rg_record_launch(rg_call *call, const rg_launch *launch, const rg_grid *grid);
void rg_record_gemm(rg_call *call, const rg_gemm *gemm);

/* submission.c */

/* Enqueues the recorded call, and waits if it has results in host memory. A failure that the host
 * can recover from goes to the fallback reason, and any other to the call's error. */
rg_status rg_submit_call(rg_call *call);
/* Makes the call's outputs invalid with an error that its caller gets at once. */
void rg_invalidate_outputs(rg_call *call, const rg_error *cause, bool invalidates_targets);
/* For a call that reads an invalid range and so does not run: its outputs inherit the error. */
rg_status rg_inherit_error(rg_call *call, rg_deferred_error *error, bool waits);

/* staging.c */

/* Gives every binding its memory and contents. With `waits`, the call ends after its kernels do. */
rg_status rg_stage_bindings(rg_device_call *device_call, bool waits, rg_error *err);
/* After the wait, writes staged results to the caller's tensors: in-place ones all, or none. */
rg_status rg_deliver_results(rg_device_call *device_call, rg_error *err);
void rg_release_bindings(rg_device_call *device_call);

/* mapping.c */

void rg_begin_mapped_call(rg_call *call);
rg_address rg_map_view(rg_call *call, const rg_tensor *tensor, rg_access access);
/* Unmaps the tensors, and returns the call's final status. */
rg_status rg_finish_mapped_call(rg_call *call);

#endif
