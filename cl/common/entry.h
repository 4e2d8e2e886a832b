/* The parameters and the prologue that every OpenCL entry point has. Its parameters are its
 * buffers, then one struct of fixed-width fields, then RG_STATUS_PARAMETERS. */
#ifndef RG_CL_ENTRY_H
#define RG_CL_ENTRY_H

#include "cl/common/integers.h"

/* Passed beside each cl_mem, since sub-buffers cannot start at any element. */
typedef struct rg_buffer_view {
    i64 offset; /* in bytes */
    u32 is_int32;
    u32 is_null; /* not every driver accepts a null cl_mem */
} rg_buffer_view;

#ifdef __OPENCL_C_VERSION__

/* A buffer parameter. RG_BIND moves the pointer to the view's first element, and RG_BIND_OPTIONAL
 * also makes it null if the launch passed RG_NULL_ADDRESS. */
#define RG_BUFFER(Type, name) __global Type *name, const rg_buffer_view name##_view
#define RG_BIND(name) name = (__global void *)((__global u8 *)name + name##_view.offset)
#define RG_BIND_OPTIONAL(name) name = rg_resolve_view((__global u8 *)name, name##_view)

/* An int32 or int64 array parameter. RG_BIND_INTEGERS declares `name` as its rg_integers. */
#define RG_INTEGER_BUFFER(name) __global u8 *name##_data, const rg_buffer_view name##_view
#define RG_BIND_INTEGERS(name)                                                                     \
    rg_integers name = {(__global u8 *)rg_resolve_view(name##_data, name##_view),                  \
                        name##_view.is_int32 != 0}

#define RG_STATUS_PARAMETERS                                                                       \
    __global rg_status_buffer *status_buffer, const rg_launch_info launch_info

RG_INLINE __global void *rg_resolve_view(__global u8 *buffer, rg_buffer_view view)
{
    return view.is_null ? (__global u8 *)0 : buffer + view.offset;
}

/* Every work-item calls this first. While no call has failed, it costs one load. */
RG_INLINE rg_kernel_status rg_begin_kernel(__global rg_status_buffer *buffer,
                                           const rg_launch_info *launch)
{
    const u32 parity = launch->parity;
    const bool is_first = get_global_id(0) == 0;
    bool is_skipped = false;
    if (buffer->has_failure[parity]) {
        __global const u64 *failed = buffer->failed_calls[parity].words;
        /* Constant indices keep the argument out of scratch memory on AMD GPUs. */
#define RG_FAILED_WORD(i) (failed[i] & launch->dependencies.words[i])
        is_skipped =
            (RG_FAILED_WORD(0) | RG_FAILED_WORD(1) | RG_FAILED_WORD(2) | RG_FAILED_WORD(3) |
             RG_FAILED_WORD(4) | RG_FAILED_WORD(5) | RG_FAILED_WORD(6) | RG_FAILED_WORD(7)) != 0;
        if (is_first) {
            __global u32 *next = (__global u32 *)&buffer->failed_calls[parity ^ 1];
#pragma unroll 1
            for (int i = 0; i < 2 * RG_CALL_SET_WORDS; i++)
                atomic_or(&next[i], ((__global const u32 *)failed)[i]);
            atomic_or(&buffer->has_failure[parity ^ 1], 1U);
        }
    }
    const rg_kernel_status status = {buffer, launch->call_slot, launch->launch_index,
                                     parity, is_skipped,        is_first && !is_skipped};
    return status;
}

/* The last statement of a kernel whose loops can run for thousands of iterations. */
RG_INLINE void rg_end_kernel(const rg_kernel_status *status)
{
    if (rg_is_loop_limit_reached(status->parity))
        rg_report_error(status, RG_DEVICE_ERROR_LOOP_LIMIT, 0, 0, 0, 0);
}

#endif

#endif
