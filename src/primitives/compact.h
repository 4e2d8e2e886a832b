/* Compaction: moving rows between an unpacked tensor, which has a row for each element of a mask,
 * and a packed array, which has a row for each selected element. Except where noted, these
 * functions are for the body of a call. */
#ifndef RG_PRIMITIVES_COMPACT_H
#define RG_PRIMITIVES_COMPACT_H

#include "cl/common/params/compact.h"
#include "primitives/dense.h"

/* A mask that is ready for any number of compactions within one attempt. */
typedef struct rg_mask {
    rg_address data;  /* its index; with an element_size, its elements */
    int64_t length;   /* the number of elements */
    int rank;         /* the number of leading dimensions that it covers in an unpacked tensor */
    int element_size; /* not 0 for a short mask, which each GPU work-group indexes for itself */
    bool invert;      /* select the false elements */
} rg_mask;

/* Outside a body: checks that the shape of `mask` leads the shape of `x`. */
rg_status rg_expect_covered(const rg_tensor *x, const char *name, const rg_tensor *mask,
                            rg_error *err);
/* Outside a body: counts the true elements of a mask where it is stored, and waits. */
rg_status rg_count_true(rg_context *ctx, int64_t *count, const rg_tensor *mask, rg_error *err);

/* A mask of bool or any integer type, with any strides. With GPU kernels this takes no launch for
 * up to 8,192 elements, and two for more. Each compaction below then takes one launch. */
rg_mask rg_prepare_mask(rg_call *call, const rg_tensor *mask);
/* The 1-D `mask`, but false outside the sequences. The sequence_count + 1 `offsets` must have been
 * checked. */
rg_mask rg_restrict_mask(rg_call *call, const rg_tensor *mask, rg_address offsets,
                         int64_t sequence_count);
/* The same, and also true at the first element of each sequence. */
rg_mask rg_mark_chunk_starts(rg_call *call, const rg_tensor *mask, rg_address offsets,
                             int64_t sequence_count);
/* True at element 0, and wherever one of the integer `ids` is not its predecessor plus 1. */
rg_mask rg_mark_id_breaks(rg_call *call, rg_address ids, int64_t length);
/* Writes the index of `mask` to rg_get_mask_index_bytes(length) bytes at `index`. */
rg_mask rg_index_mask(rg_call *call, rg_address index, const rg_tensor *mask);
/* Indexes a short mask that has no index yet, and returns any other mask as it is. */
rg_mask rg_require_mask_index(rg_call *call, rg_mask mask);

/* A row-major array. A violation of `rule` is a device error, and then no row is written. */
typedef struct rg_packed_rows {
    rg_address data;
    int64_t row_count; /* with RG_ROWS_CAPACITY, -1 asks for the counts alone */
    const char *name;
    rg_row_count_rule rule;
} rg_packed_rows;

/* Binds an optional output whose first dimension is a capacity. */
rg_packed_rows rg_bind_packed_output(rg_call *call, const rg_tensor *out, const char *name);

/* Optional int32 or int64 outputs, which take no launch of their own with GPU kernels. */
typedef struct rg_selection_counts {
    const rg_tensor *total; /* one element: the number of selected elements */
    /* 1-D: offsets[i] is the number of selected elements before element boundaries[i], or before
     * element i * width if `boundaries` is RG_NULL_ADDRESS. Boundaries must have been checked. */
    const rg_tensor *offsets;
    const char *offsets_name;
    rg_address boundaries;
    int64_t width;
} rg_selection_counts;

/* out = x[mask]. `x` has any strides, and only its selected rows are read; mark it RG_INDEXED.
 * `counts` may be NULL, here and below. */
void rg_compact_rows(rg_call *call, rg_mask mask, rg_packed_rows out, const rg_tensor *x,
                     const rg_selection_counts *counts);
/* Writes the flat positions of the selected elements, as int32 if out.data.is_int32. */
void rg_compact_positions(rg_call *call, rg_mask mask, rg_packed_rows out,
                          const rg_selection_counts *counts);
/* The same as offsets: the rest of the optional `out`, at least one entry, repeats the last of
 * counts->boundaries (entry boundary_count - 1), or mask.length if there are no boundaries. */
void rg_compact_offsets(rg_call *call, rg_mask mask, const rg_tensor *out, const char *name,
                        const rg_selection_counts *counts, int64_t boundary_count);

/* out[mask] = values, and the other rows of `out` are filled with `pattern` (rg_scalar_pattern). */
void rg_expand_rows(rg_call *call, rg_mask mask, const rg_tensor *out, rg_packed_rows values,
                    uint64_t pattern);

/* Outside a body: checks that `values` broadcasts to target[mask], and describes it in `rows` as
 * whole rows. The kernel checks the row count. */
rg_status rg_broadcast_to_rows(rg_tensor *rows, const rg_tensor *values, const char *name,
                               const rg_tensor *target, int mask_rank, rg_error *err);
/* In place, target[mask] = rows or target[mask] += rows. `target` has any strides, and only its
 * selected elements are stored; mark it RG_INDEXED. */
void rg_update_selected(rg_call *call, rg_mask mask, const rg_tensor *target, const rg_tensor *rows,
                        const char *rows_name, bool has_spare_rows, bool accumulate);

#endif
