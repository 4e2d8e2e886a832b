/* Padding and packed sequences.
 *
 * A packed batch is `values` of shape (total, rest...) and `offsets` of length batch + 1. Offsets
 * never decrease and lie within `values`; they need not start at 0. Results with one entry for each
 * element cover offsets[0] to offsets[batch], and newly packed results start at 0. A padded batch
 * has shape (batch, width, rest...).
 *
 * In rg_pad, rg_pad_right, rg_pad_left and rg_take_sequences, `out` may have another type than the
 * sequences. Elements then convert as in rg_cast, and the fill value has the type of `out`. */
#ifndef RAGGED_PACKED_H
#define RAGGED_PACKED_H

#include "tensor.h"

RG_BEGIN_DECLS

/* Always names where the padding is. */
typedef enum rg_side { RG_SIDE_RIGHT, RG_SIDE_LEFT } rg_side;

/* How a sequence that is longer than the width is treated. */
typedef enum rg_overflow {
    RG_OVERFLOW_ERROR,
    RG_OVERFLOW_KEEP_START,
    RG_OVERFLOW_KEEP_END,
} rg_overflow;

typedef struct rg_pad_options {
    size_t size;
    rg_side side;
    rg_overflow overflow;
    rg_scalar value;
} rg_pad_options;

/* clang-format off */
#define RG_PAD_DEFAULTS {sizeof(rg_pad_options), RG_SIDE_RIGHT, RG_OVERFLOW_ERROR, RG_ZERO}
/* clang-format on */

/* The length of the longest sequence (0 when there is none), and the sum of all. Both wait. */
RG_API rg_status rg_max_length(rg_context *ctx, int64_t *length, const rg_tensor *offsets,
                               rg_error *err);
RG_API rg_status rg_total_length(rg_context *ctx, int64_t *length, const rg_tensor *offsets,
                                 rg_error *err);

/* `longest` rounded up to a multiple of `multiple_of`, which is at least 1. */
RG_API rg_status rg_pad_width(int64_t *width, int64_t longest, int64_t multiple_of, rg_error *err);

/* A packed batch to a padded one, as wide as `out` is. */
RG_API rg_status rg_pad(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                        const rg_tensor *offsets, const rg_pad_options *options, rg_error *err);

/* The same from an array of `batch` tensors of one type and of shape (length, rest...), padded on
 * the named side. A sequence that is longer than the width is an error. */
RG_API rg_status rg_pad_right(rg_context *ctx, const rg_tensor *out, const rg_tensor *sequences,
                              int64_t batch, rg_scalar value, rg_error *err);
RG_API rg_status rg_pad_left(rg_context *ctx, const rg_tensor *out, const rg_tensor *sequences,
                             int64_t batch, rg_scalar value, rg_error *err);

/* A padded batch to a packed one, by a [batch, width] mask of bools or any integers, wherever its
 * holes are, or by lengths. Each of the three results may be NULL. */
RG_API rg_status rg_unpad(rg_context *ctx, const rg_tensor *values, const rg_tensor *offsets,
                          const rg_tensor *count, const rg_tensor *padded, const rg_tensor *mask,
                          rg_error *err);
RG_API rg_status rg_unpad_lengths(rg_context *ctx, const rg_tensor *values,
                                  const rg_tensor *offsets, const rg_tensor *count,
                                  const rg_tensor *padded, const rg_tensor *lengths, rg_side side,
                                  rg_error *err);

/* The inverse of rg_unpad. `values` has one row for each true element; with `spare_rows` it may
 * have more, as it does after an rg_unpad with spare capacity. */
RG_API rg_status rg_repad(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                          const rg_tensor *mask, rg_scalar value, bool spare_rows, rg_error *err);

/* A [batch, width] mask, true on data. A length over the width is an error. */
RG_API rg_status rg_length_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *lengths,
                                rg_side side, rg_error *err);

typedef enum rg_causal {
    RG_CAUSAL_NONE,
    RG_CAUSAL_TOP_LEFT,     /* the first query sees the first key */
    RG_CAUSAL_BOTTOM_RIGHT, /* the last query sees the last key */
} rg_causal;

typedef struct rg_attention_options {
    size_t size;
    rg_causal causal;
    /* Keys seen on each side of the diagonal (top-left unless bottom-right); -1 is unbounded. */
    int64_t window_left, window_right;
} rg_attention_options;

/* clang-format off */
#define RG_ATTENTION_DEFAULTS {sizeof(rg_attention_options), RG_CAUSAL_NONE, -1, -1}
/* clang-format on */

/* [total_q, total_k], true within a sequence. NULL `k_offsets` are `q_offsets`. `out` may be larger
 * in either dimension, and is false there. A float `out` receives an additive mask: 0 for true, and
 * the type's lowest finite value for false. */
RG_API rg_status rg_attention_mask(rg_context *ctx, const rg_tensor *out,
                                   const rg_tensor *q_offsets, const rg_tensor *k_offsets,
                                   const rg_attention_options *options, rg_error *err);

/* The prefix sum, [batch + 1] from [batch], and its inverse. */
RG_API rg_status rg_offsets_from_lengths(rg_context *ctx, const rg_tensor *offsets,
                                         const rg_tensor *lengths, rg_error *err);
RG_API rg_status rg_lengths_from_offsets(rg_context *ctx, const rg_tensor *lengths,
                                         const rg_tensor *offsets, rg_error *err);

/* For each element: its position in its sequence; the index of its sequence. */
RG_API rg_status rg_position_ids(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                 const rg_tensor *offsets, rg_error *err);
RG_API rg_status rg_segment_ids(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                const rg_tensor *offsets, rg_error *err);

/* rg_position_ids, with positions that count from `start`: an integer tensor of shape () or
 * [batch], or NULL for 0. */
RG_API rg_status rg_position_ids_from(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                      const rg_tensor *offsets, const rg_tensor *start,
                                      rg_error *err);

/* The slot of each token in a paged cache. A token of sequence r at position p, counted from
 * `start` as above, gets block_table[r, p / page_size] * page_size + p % page_size. `block_table`
 * is [batch, pages]. A negative page gives -1, as does each spare entry of `out`. A position that
 * is negative or past the table's width is an RG_ERROR_INDEX. */
RG_API rg_status rg_map_slots(rg_context *ctx, const rg_tensor *out, const rg_tensor *offsets,
                              const rg_tensor *start, const rg_tensor *block_table,
                              int64_t page_size, rg_error *err);

/* A sequence starts at element 0 and wherever an id is not the one before plus 1. `count` is the
 * number of sequences, so `offsets` needs count + 1 entries. */
RG_API rg_status rg_offsets_from_position_ids(rg_context *ctx, const rg_tensor *offsets,
                                              const rg_tensor *count, const rg_tensor *ids,
                                              rg_error *err);

/* [batch + 1] offsets from sorted ids in [0, batch); a missing id is an empty sequence. */
RG_API rg_status rg_offsets_from_segment_ids(rg_context *ctx, const rg_tensor *offsets,
                                             const rg_tensor *ids, rg_error *err);

/* The sequences named by `which`, in that order; negative indices count from the end. Only their
 * offsets are read and checked. Each of the three results may be NULL. */
RG_API rg_status rg_take_sequences(rg_context *ctx, const rg_tensor *out,
                                   const rg_tensor *out_offsets, const rg_tensor *count,
                                   const rg_tensor *values, const rg_tensor *offsets,
                                   const rg_tensor *which, rg_error *err);

/* Row i of `values`, counts[i] times. */
RG_API rg_status rg_repeat(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                           const rg_tensor *values, const rg_tensor *counts, rg_error *err);

typedef enum rg_reduction {
    RG_REDUCE_SUM,
    RG_REDUCE_MIN, /* NaN propagates */
    RG_REDUCE_MAX,
    RG_REDUCE_MEAN, /* floats only */
    RG_REDUCE_FIRST,
    RG_REDUCE_LAST,
} rg_reduction;

/* out (batch, rest...) reduces each sequence, and holds `empty` for an empty one. Float sums work
 * in at least float32 and in one order: each block of 256 rows from the sequence's start is added
 * row by row, then neighbouring sums are added in pairs, level by level, an odd one moving up.
 *
 * `out` has the type of `values`, but for a sum of bools or integers it may have any integer type.
 * Such a sum is exact, and one that does not fit `out` is an error. */
RG_API rg_status rg_segment_reduce(rg_context *ctx, const rg_tensor *out, const rg_tensor *values,
                                   const rg_tensor *offsets, rg_reduction op, rg_scalar empty,
                                   rg_error *err);

RG_END_DECLS
#endif
