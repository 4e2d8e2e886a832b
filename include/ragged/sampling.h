/* Top-k selection and token sampling.
 *
 * Scores and logits are [rows, n], or [n] for one row, in which case results have no row dimension
 * either. No call waits for the device. */
#ifndef RAGGED_SAMPLING_H
#define RAGGED_SAMPLING_H

#include "packed.h"

RG_BEGIN_DECLS

typedef struct rg_topk_options {
    size_t size;
    const rg_tensor *lengths; /* [rows]: row r has only its first lengths[r] elements */
    bool largest;             /* false selects the smallest */
} rg_topk_options;

/* clang-format off */
#define RG_TOPK_DEFAULTS {sizeof(rg_topk_options), NULL, true}
/* clang-format on */

/* The k best elements of each row, best first, and the lower index first among equals. `scores` has
 * a float or integer type, `values` is [rows, k] of that type, and `indices` is [rows, k] of int32
 * or int64. Either output may be NULL. NaN is never selected, and -0.0 equals 0.0. A row with fewer
 * than k elements ends with index -1 and the type's worst value. */
RG_API rg_status rg_topk(rg_context *ctx, const rg_tensor *values, const rg_tensor *indices,
                         const rg_tensor *scores, int64_t k, const rg_topk_options *options,
                         rg_error *err);

/* The filters apply in the order allowed, top_k, top_p, min_p. Each keeps the maximum, and every
 * token whose logit equals that of the last one kept. NaN and -inf are never kept. top_p, min_p and
 * temperature are rounded to float32. */
typedef struct rg_sampling_options {
    size_t size;
    double top_p;       /* in [0, 1]: the fewest tokens with this share of the mass; 1 keeps all */
    int64_t top_k;      /* the largest top_k; 0 keeps all */
    double min_p;       /* in [0, 1]: weights of at least min_p times the largest */
    double temperature; /* finite and not negative; 0 keeps the first maximum alone */
    /* Each, if not NULL, replaces the number above with one for each row: [rows], or rank 0. */
    const rg_tensor *row_top_p, *row_top_k, *row_min_p, *row_temperature;
    /* A mask of shape [rows, n], or int32 [rows, ceil(n / 32)] with token v in bit v % 32 of word
     * v / 32. Without the row dimension, or with one row, it applies to every row. */
    const rg_tensor *allowed;
} rg_sampling_options;

/* clang-format off */
#define RG_SAMPLING_DEFAULTS {sizeof(rg_sampling_options), 1.0, 0, 0.0, 1.0, NULL, NULL, NULL, NULL, NULL}
/* clang-format on */

/* The tokens that pass the filters. `logits` has any float type, and `out` is a mask of its shape.
 */
RG_API rg_status rg_topp_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *logits,
                              const rg_sampling_options *options, rg_error *err);

/* Writes to `out` ([rows], int32 or int64) one token of rg_topp_mask for each row, with probability
 * in proportion to exp(logit / temperature), or -1 if there is none. `seeds` and `steps` are
 * integers of shape [rows], or of rank 0 for all rows. The token depends only on the row's logits,
 * parameters, seed and step: not on the device, the batch or the row's index. */
RG_API rg_status rg_sample_tokens(rg_context *ctx, const rg_tensor *out, const rg_tensor *logits,
                                  const rg_tensor *seeds, const rg_tensor *steps,
                                  const rg_sampling_options *options, rg_error *err);

RG_END_DECLS
#endif
