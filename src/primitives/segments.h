/* Planning steps that the primitives on packed batches share. */
#ifndef RG_PRIMITIVES_SEGMENTS_H
#define RG_PRIMITIVES_SEGMENTS_H

#include "cl/common/divide_64.h"
#include "cl/common/tuning.h"
#include "primitives/scan.h"

/* As rg_bind_offsets, except that GPU kernels check the offsets in the launch that uses them. */
static inline rg_address rg_bind_segment_offsets(rg_call *call, const rg_tensor *offsets,
                                                 const char *name, int64_t limit,
                                                 int64_t max_length)
{
    return call->uses_gpu_kernels ? rg_bind_integers(call, offsets, name)
                                  : rg_bind_offsets(call, offsets, name, limit, max_length);
}

/* Enough work-groups for the output (cl/gpu/block/output_vectors.h) and for the values to check. */
static inline int64_t rg_count_vector_groups(const rg_call *call, int64_t output_bytes,
                                             int64_t unchecked_count)
{
    const int64_t max_vector_count = output_bytes / 16 + 2; /* whatever the alignment is */
    return rg_ceil_div(
        rg_max(rg_ceil_div(max_vector_count, RG_GPU_OUTPUT_VECTOR_COUNT), unchecked_count),
        call->group_size);
}

/* A size of 0 counts as 1. */
static inline rg_divisor_64 rg_make_size_divisor(int64_t size)
{
    return rg_make_divisor_64((uint64_t)rg_max(size, 1));
}

/* Whether the dimensions from `first` on are row-major. */
static inline bool rg_has_row_major_rows(const rg_tensor *tensor, int first)
{
    int64_t row_elements = 1;
    bool is_row_major = true;
    for (int d = tensor->rank - 1; d >= first; d--) {
        is_row_major &= tensor->shape[d] == 1 || tensor->strides[d] == row_elements;
        row_elements *= tensor->shape[d];
    }
    return is_row_major || row_elements == 0;
}

/* The stride of dimension d in bytes; the row-major one where the view's own is never used. */
static inline int64_t rg_get_row_stride(const rg_tensor *tensor, int d)
{
    return tensor->shape[d] > 1 && rg_row_elements(tensor, 0) > 0
               ? tensor->strides[d] * rg_element_size(tensor->dtype)
               : rg_row_bytes(tensor, d + 1);
}

#endif
