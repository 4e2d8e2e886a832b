/* Boundary masks: thresholds, top-k and sampling over rows of scores.
 *
 * Scores are [rows, n] or [n], of any float type, and `out` is a mask of the same shape. NaN,
 * padding and elements outside `offsets` are never selected, and -0.0 equals 0.0. */
#ifndef RAGGED_BOUNDARY_H
#define RAGGED_BOUNDARY_H

#include "packed.h"

RG_BEGIN_DECLS

typedef enum rg_ties {
    RG_TIES_FIRST, /* exactly k: lower positions win */
    RG_TIES_ALL,   /* everything equal to the k-th as well */
} rg_ties;

/* As a seed: each call takes a new one from the system. Every other value is an ordinary seed. */
#define RG_SEED_RANDOM UINT64_C(0xF3A1C59D7E42B86B)

typedef struct rg_boundary_options {
    size_t size;
    const rg_tensor *lengths; /* valid elements of each row */
    const rg_tensor *offsets; /* or: the sequences of packed [total] scores, each being a row */
    rg_side side;             /* where the padding of `lengths` is */
    rg_ties ties;
    uint64_t seed;
    /* The draws' position in a larger problem, such as a shard of a batch or one decoding step.
     * Sampling with any of these three and RG_SEED_RANDOM is an error. */
    int64_t first_row;              /* the index of row 0 in the whole batch */
    int64_t first_column;           /* the column of each row's first valid element; */
    const rg_tensor *first_columns; /* or, if not NULL, one for each row: [rows] */
} rg_boundary_options;

/* clang-format off */
#define RG_BOUNDARY_DEFAULTS {sizeof(rg_boundary_options), NULL, NULL, RG_SIDE_RIGHT, RG_TIES_FIRST, RG_SEED_RANDOM, 0, 0, NULL}
/* clang-format on */

/* scores > threshold, the threshold rounded to the scores' type (to 16 bits through float32). */
RG_API rg_status rg_threshold_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *scores,
                                   double threshold, const rg_boundary_options *options,
                                   rg_error *err);

/* The k largest of each row; all, if there are fewer. */
RG_API rg_status rg_topk_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *scores,
                              int64_t k, const rg_boundary_options *options, rg_error *err);

/* True with probability sigmoid(logit(p) / temperature), p = exp(logprob), computed in float32.
 * Temperature 0 is the threshold log 0.5. Column c of row r (first_column and first_row included)
 * draws word c % 4 of Philox4x32-10 with counter (c / 4, r) and key `seed`, each split low half
 * first, and is true when draw + 1 <= probability * 2^32. */
RG_API rg_status rg_bernoulli_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *logprobs,
                                   double temperature, const rg_boundary_options *options,
                                   rg_error *err);

/* `rule` is "sample:T", "topk:K" or "topk_percent:P", in any letter case and with any spaces around
 * its parts. P lies in [0, 1] and selects floor(P * (n - 1)) + 1 of a row's n valid elements, or
 * none when it is 0. */
RG_API rg_status rg_boundary_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *logprobs,
                                  const char *rule, const rg_boundary_options *options,
                                  rg_error *err);

/* Reports a malformed rule before there is any data. */
RG_API rg_status rg_boundary_rule_check(const char *rule, rg_error *err);

/* Whether `rule` is valid and depends on the seed: "sample:T" with T above 0. */
RG_API bool rg_boundary_rule_is_random(const char *rule);

RG_END_DECLS
#endif
