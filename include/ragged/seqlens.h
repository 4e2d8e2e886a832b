/* Sequence lengths for tests and benchmarks: drawn at random, or decoded from a command line.
 *
 * Ranges include `high`. A NULL `seed` takes one from the system. A given seed yields, on every
 * platform, the numbers of Composable Kernel's fmha_utils.hpp built with libstdc++ 12. */
#ifndef RAGGED_SEQLENS_H
#define RAGGED_SEQLENS_H

#include "status.h"

RG_BEGIN_DECLS

typedef enum rg_seqlens_mode {
    RG_SEQLENS_BATCH, /* every sequence has one length */
    RG_SEQLENS_GROUP, /* each has its own */
} rg_seqlens_mode;

/* Reads "batch" or "group", in any letter case. */
RG_API rg_status rg_seqlens_mode_parse(rg_seqlens_mode *mode, const char *text, rg_error *err);

/* The count + 1 prefix sums of `seqlens`, from 0. */
RG_API rg_status rg_seqlens_to_seqstarts(int64_t *starts, const int32_t *seqlens, int32_t count,
                                         rg_error *err);

/* `count` lengths of `avg`, clamped to [min, max]; a bound below 1 is no bound. Group mode then
 * moves single tokens between them at random, avg * (count / 2) times, which keeps the total. */
RG_API rg_status rg_seqlens_generate_seqlens(int32_t *seqlens, rg_seqlens_mode mode, int32_t count,
                                             int32_t avg, int32_t min, int32_t max,
                                             const uint32_t *seed, rg_error *err);

/* The count + 1 prefix sums of those lengths. */
RG_API rg_status rg_seqlens_generate_seqstarts(int64_t *starts, rg_seqlens_mode mode, int32_t count,
                                               int32_t avg, int32_t min, int32_t max,
                                               const uint32_t *seed, rg_error *err);

RG_API rg_status rg_seqlens_randint(int32_t *out, int32_t low, int32_t high, const uint32_t *seed,
                                    rg_error *err);
RG_API rg_status rg_seqlens_randints(int32_t *out, int32_t count, int32_t low, int32_t high,
                                     const uint32_t *seed, rg_error *err);

/* first, first + 1, ..., first + count - 1 in a random order. */
RG_API rg_status rg_seqlens_iota_shuffle(int32_t *out, int32_t count, int32_t first,
                                         const uint32_t *seed, rg_error *err);

typedef struct rg_seqlens_options {
    size_t size;
    const char *k;        /* as many values as q, or NULL or "-1"; a negative value takes its q */
    const char *k_pad;    /* one value or as many as q; NULL or a negative value is no padding */
    int32_t k_min;        /* a k below it is an error */
    bool append_kvcache;  /* batch mode: every k but the first is drawn from [k_min, k] */
    const uint32_t *seed; /* NULL takes one from the system */
} rg_seqlens_options;

/* clang-format off */
#define RG_SEQLENS_DEFAULTS {sizeof(rg_seqlens_options), NULL, NULL, 0, false, NULL}
/* clang-format on */

/* Decodes `q_text`, such as "3,4", into `batch` query, key and padded key lengths; `k` and `k_pad`
 * may be NULL. Batch mode takes one value a list. In group mode, values past `batch` are ignored
 * and lengths past the lists are drawn around the last ones. */
RG_API rg_status rg_seqlens_decode_seqlen(int32_t *q, int32_t *k, int32_t *k_pad,
                                          rg_seqlens_mode mode, int32_t batch, const char *q_text,
                                          const rg_seqlens_options *options, rg_error *err);

/* The integer in an environment variable, or `fallback` when it is not set. */
RG_API rg_status rg_seqlens_env_get_int(int32_t *out, const char *name, int32_t fallback,
                                        rg_error *err);

RG_END_DECLS
#endif
