/* The output of an operation that always runs in C: non-decreasing integers, whose number is not
 * known in advance. */
#ifndef RG_OPS_BLOCKS_RESULT_LIST_H
#define RG_OPS_BLOCKS_RESULT_LIST_H

#include "cl/common/integers.h"
#include "primitives/dense.h"

#include <ragged/blocks.h>

/* Null once the call has failed. */
static inline rg_integers rg_get_host_integers(const rg_call *call, rg_address address)
{
    return (rg_integers){rg_get_host_pointer(call, address), address.is_int32};
}

typedef struct rg_result_list {
    rg_call *call;
    const char *name;
    rg_address address;
    rg_integers out;
    int64_t capacity; /* of `out`, in values; 0 when the caller asks for the count alone */
    int64_t count;    /* values so far, including those past the capacity */
    int64_t last;     /* the largest */
} rg_result_list;

/* `out` may be NULL. */
rg_result_list rg_begin_results(rg_call *call, const rg_tensor *out, const char *name);

static inline void rg_append_result(rg_result_list *results, int64_t value)
{
    if (results->count < results->capacity)
        rg_store_integer(results->out, results->count, value);
    results->count++;
    results->last = value;
}

/* Both write `count`, and report too small a capacity or a value that does not fit. Slices are rows
 * of two values. Offsets have one more entry than the count, and spare entries repeat the last. */
void rg_finish_slices(rg_result_list *results, const rg_tensor *out, const rg_tensor *count);
void rg_finish_offsets(rg_result_list *results, const rg_tensor *out, const rg_tensor *count);

#endif
