/* Matrix products and the steps of dynamic chunking.
 *
 * Products take float32 or float64 tensors, all of one type, and run through CLBlast on a device.
 * Unlike every other result, theirs agree across devices only within rounding. */
#ifndef RAGGED_CHUNKING_H
#define RAGGED_CHUNKING_H

#include "tensor.h"

RG_BEGIN_DECLS

/* out (..., n) = x (..., k) times the transpose of weight (n, k), plus bias (n) unless it is NULL.
 */
RG_API rg_status rg_linear(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                           const rg_tensor *weight, const rg_tensor *bias, rg_error *err);

/* The same on the rows that `mask` selects, and zero elsewhere. Waits once, for the count. */
RG_API rg_status rg_masked_linear(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                                  const rg_tensor *mask, const rg_tensor *weight,
                                  const rg_tensor *bias, rg_error *err);

typedef struct rg_logprob_options {
    size_t size;
    /* With L > 0, compare q[t] with k[t + L]; a sequence's last L elements get -100000. */
    int64_t lookahead;
    double min_prob;
    /* [batch, d]: the element before each sequence, as in decoding. Needs a lookahead of 0. */
    const rg_tensor *previous;
} rg_logprob_options;

/* clang-format off */
#define RG_LOGPROB_DEFAULTS {sizeof(rg_logprob_options), 0, 1e-7, NULL}
/* clang-format on */

/* For packed `hidden` [total, d], q = linear(hidden, wq) and k = linear(hidden, wk):
 * out[t] = log((1 - cos(q[t - 1], k[t])) / 2), the probability clamped to [min_prob, 1]. The cosine
 * with a zero vector is 0, and it does not depend on the scale of a finite q or k. A sequence's
 * first element gets 0 unless there is a `previous`. `out` is [total], and elements outside the
 * offsets get -100000. */
RG_API rg_status rg_boundary_logprobs(rg_context *ctx, const rg_tensor *out,
                                      const rg_tensor *hidden, const rg_tensor *offsets,
                                      const rg_tensor *wq, const rg_tensor *wk,
                                      const rg_logprob_options *options, rg_error *err);

/* A chunk starts at every true element of a sequence and at its first. `count` is the number of
 * chunks. `chunk_offsets` needs count + 1 entries and indexes elements as `offsets` does;
 * `sequence_offsets` [batch + 1] indexes chunks. Each of the three results may be NULL. */
RG_API rg_status rg_chunk_offsets(rg_context *ctx, const rg_tensor *chunk_offsets,
                                  const rg_tensor *sequence_offsets, const rg_tensor *count,
                                  const rg_tensor *mask, const rg_tensor *offsets, rg_error *err);

/* out[t] = p[t] * values[t] + (1 - p[t]) * out[t - 1] within each sequence, starting from `initial`
 * (batch, rest...) or, if that is NULL, from 0. `out` has values' shape and is 0 outside the
 * offsets; `p` is [total]. All have one type, float32 or float64. */
RG_API rg_status rg_segment_ema(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                                const rg_tensor *p, const rg_tensor *offsets,
                                const rg_tensor *initial, rg_error *err);

RG_END_DECLS
#endif
