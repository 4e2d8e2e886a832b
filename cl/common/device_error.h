/* How a kernel reports bad data. src/base/device_error.c turns the record into a message. */
#ifndef RG_CL_DEVICE_ERROR_H
#define RG_CL_DEVICE_ERROR_H

#include "cl/common/base.h"

/* The meaning of a record's position, value, limit and detail. */
enum rg_device_error_kind {
    RG_DEVICE_ERROR_NONE,
    RG_DEVICE_ERROR_NEGATIVE,     /* the value is below 0 */
    RG_DEVICE_ERROR_ABOVE_LIMIT,  /* the value is above the limit */
    RG_DEVICE_ERROR_DECREASING,   /* the value is below its predecessor, the limit */
    RG_DEVICE_ERROR_TOO_LONG,     /* sequence `position` has a length above the limit */
    RG_DEVICE_ERROR_INDEX,        /* an index is outside dimension `detail`, of size `limit` */
    RG_DEVICE_ERROR_UINT64_INDEX, /* a uint64 index is outside any dimension */
    RG_DEVICE_ERROR_POSITION,     /* a position is outside [detail, limit] */
    RG_DEVICE_ERROR_CAPACITY,     /* a result of `value` rows has capacity `limit` */
    RG_DEVICE_ERROR_ROW_COUNT,    /* an input has `limit` rows, and `value` are selected */
    RG_DEVICE_ERROR_INT32_RANGE,  /* a result, the value, does not fit int32 */
    RG_DEVICE_ERROR_OVERFLOW,     /* a sum does not fit int64 */
    RG_DEVICE_ERROR_CAST,         /* the value's bits, of type `detail`, do not fit type `limit` */
    RG_DEVICE_ERROR_LOOP_LIMIT,   /* the device ended a loop early */
    RG_DEVICE_ERROR_CUSTOM,       /* this and higher kinds go to the kernel's describe_error */
};

typedef struct rg_device_error {
    i64 position, value, limit, detail;
    u32 kind;
    u32 argument_index; /* into the launch's argument names */
    u32 launch_index;   /* within the call */
    u32 unused;
} rg_device_error;

/* A call holds one of these slots from its first launch until the next wait. */
#define RG_CALL_SLOT_COUNT 512
#define RG_CALL_SET_WORDS (RG_CALL_SLOT_COUNT / 64)

/* One bit for each slot. */
typedef struct rg_call_set {
    u64 words[RG_CALL_SET_WORDS];
} rg_call_set;

#define RG_INLINE_RESULT_BYTES 240

/* One for each device. A launch reads element `parity` of each pair and writes the other, so its
 * work-items agree on whether to run, and no barrier diverges. */
typedef struct rg_status_buffer {
    u32 has_failure[2];
    u32 unused[2];
    u8 results[RG_INLINE_RESULT_BYTES]; /* small host outputs, which share the status read */
    rg_call_set failed_calls[2];
    rg_device_error errors[RG_CALL_SLOT_COUNT];
} rg_status_buffer;

typedef struct rg_launch_info {
    rg_call_set dependencies; /* the launch is skipped if any of these has failed */
    u32 call_slot, launch_index, parity, unused;
} rg_launch_info;

/* What a running kernel knows about its call. */
typedef struct rg_kernel_status {
#ifdef __OPENCL_C_VERSION__
    GLOBAL rg_status_buffer *buffer;
    u32 call_slot, launch_index, parity;
    bool is_skipped; /* an earlier launch of this call, or a call that wrote an input, failed */
#else
    rg_device_error *error;
#endif
    bool is_first; /* true in exactly one work-item, or task, of a launch that is not skipped */
} rg_kernel_status;

/* Records the call's first error, which makes its later launches skip. The kernel itself
 * continues, so it must not access what the bad value would have addressed. */
RG_INLINE void rg_report_argument_error(const rg_kernel_status *status, int argument_index,
                                        int kind, i64 position, i64 value, i64 limit, i64 detail)
{
#ifdef __OPENCL_C_VERSION__
    GLOBAL rg_status_buffer *buffer = status->buffer;
    GLOBAL rg_device_error *error = &buffer->errors[status->call_slot];
    if (status->is_skipped || atomic_cmpxchg(&error->kind, 0U, (u32)kind) != 0)
        return;
    GLOBAL u32 *failed_calls = (GLOBAL u32 *)&buffer->failed_calls[status->parity ^ 1];
    atomic_or(&failed_calls[status->call_slot / 32], 1U << status->call_slot % 32);
    atomic_or(&buffer->has_failure[status->parity ^ 1], 1U);
    error->launch_index = status->launch_index;
#else
    rg_device_error *error = status->error;
    if (error->kind)
        return;
    error->kind = (u32)kind;
#endif
    error->argument_index = (u32)argument_index;
    error->position = position;
    error->value = value;
    error->limit = limit;
    error->detail = detail;
}

/* An error in the launch's first, or only, named argument. */
RG_INLINE void rg_report_error(const rg_kernel_status *status, int kind, i64 position, i64 value,
                               i64 limit, i64 detail)
{
    rg_report_argument_error(status, 0, kind, position, value, limit, detail);
}

#endif
