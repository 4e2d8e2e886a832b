/* Selection by mask. A mask covers the leading dimensions of `x`, and what it selects has shape
 * (count, remaining dimensions), in index order. A mask is bool or of any integer type, and any
 * non-zero element is true. Tensors may have any strides, and time follows the mask's size plus the
 * size of the selection. */
#ifndef RAGGED_SELECT_H
#define RAGGED_SELECT_H

#include "tensor.h"

RG_BEGIN_DECLS

/* out = x[mask]. `out` may be NULL to ask for the count alone. */
RG_API rg_status rg_masked_select(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                  const rg_tensor *x, const rg_tensor *mask, rg_error *err);

/* Flat positions of the true elements, ascending. `out` may be NULL to ask for the count alone. */
RG_API rg_status rg_nonzero(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                            const rg_tensor *mask, rg_error *err);

/* x[mask] = value, in place. Here the mask broadcasts against `x` as in NumPy. */
RG_API rg_status rg_masked_fill(rg_context *ctx, const rg_tensor *x, const rg_tensor *mask,
                                rg_scalar value, rg_error *err);

/* A mask scanned once for any number of later calls. It keeps its own copy, of 1.3 bits for
 * each element, where the mask is stored. The state of a host mask serves any context. Threads may
 * share a state. */
typedef struct rg_mask_state rg_mask_state;

RG_API rg_status rg_mask_state_create(rg_context *ctx, rg_mask_state **state, const rg_tensor *mask,
                                      rg_error *err);
/* Accepts NULL. */
RG_API void rg_mask_state_destroy(rg_mask_state *state);

/* The number of true elements, whether there is one, and whether all are. Of these three, only the
 * first call on a state waits for the device. */
RG_API rg_status rg_mask_state_count(rg_context *ctx, int64_t *count, rg_mask_state *state,
                                     rg_error *err);
RG_API rg_status rg_mask_state_any(rg_context *ctx, bool *any, rg_mask_state *state, rg_error *err);
RG_API rg_status rg_mask_state_all(rg_context *ctx, bool *all, rg_mask_state *state, rg_error *err);

/* Writes the state's mask, or with `invert` its negation, as 0 and 1. `out` has the mask's shape
 * and one byte an element. */
RG_API rg_status rg_mask_state_get_mask(rg_context *ctx, const rg_tensor *out,
                                        const rg_mask_state *state, bool invert, rg_error *err);

typedef struct rg_select_options {
    size_t size;
    bool invert;     /* select the false elements */
    bool spare_rows; /* put and add: `x` may have more rows than are selected, as a get leaves it */
} rg_select_options;

/* clang-format off */
#define RG_SELECT_DEFAULTS {sizeof(rg_select_options), false, false}
/* clang-format on */

/* out = x[mask]. `out` may be NULL to ask for the count alone. */
RG_API rg_status rg_selective_get(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                  const rg_mask_state *state, const rg_tensor *x,
                                  const rg_select_options *options, rg_error *err);

/* out[mask] = x and out[mask] += x, in place. `x` has out's type and broadcasts to the selection.
 * Integers wrap, and adding bools is a logical or. Only the selected elements are stored, so
 * threads may update disjoint selections of one tensor. */
RG_API rg_status rg_selective_put(rg_context *ctx, const rg_tensor *out, const rg_mask_state *state,
                                  const rg_tensor *x, const rg_select_options *options,
                                  rg_error *err);
RG_API rg_status rg_selective_add(rg_context *ctx, const rg_tensor *out, const rg_mask_state *state,
                                  const rg_tensor *x, const rg_select_options *options,
                                  rg_error *err);

RG_END_DECLS
#endif
