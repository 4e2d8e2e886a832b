/* Collation: building training batches and their attention masks from sequences.
 *
 * packed.h defines packed batches. The values of a result may have another type than the input.
 * Elements then convert as in rg_cast. */
#ifndef RAGGED_COLLATE_H
#define RAGGED_COLLATE_H

#include "packed.h"

RG_BEGIN_DECLS

/* A packed batch from an array of `batch` tensors of one type and of shape (length, rest...). `out`
 * has as many rows as all of them together. Either result may be NULL. */
RG_API rg_status rg_concat_sequences(rg_context *ctx, const rg_tensor *out,
                                     const rg_tensor *out_offsets, const rg_tensor *sequences,
                                     int64_t batch, rg_error *err);

/* sequence[start:stop] of each sequence, by Python's rules: a negative bound counts from the end,
 * and a bound outside the sequence is clamped. Each bound is an integer tensor of shape () or
 * [batch], or NULL for the sequence's own start or end. Each of the three results may be NULL. */
RG_API rg_status rg_slice_sequences(rg_context *ctx, const rg_tensor *out,
                                    const rg_tensor *out_offsets, const rg_tensor *count,
                                    const rg_tensor *values, const rg_tensor *offsets,
                                    const rg_tensor *start, const rg_tensor *stop, rg_error *err);

/* A packed batch; or, with NULL `offsets`, rows that every sequence gets, such as a BOS token. */
typedef struct rg_sequence_part {
    const rg_tensor *values, *offsets;
} rg_sequence_part;

/* Sequence i is the concatenation of each part's sequence i. All parts have one type and one row
 * shape, and at least one has offsets. Each of the three results may be NULL. */
RG_API rg_status rg_join_sequences(rg_context *ctx, const rg_tensor *out,
                                   const rg_tensor *out_offsets, const rg_tensor *count,
                                   const rg_sequence_part *parts, int64_t part_count,
                                   rg_error *err);

/* The [rows, 1, width, width] attention mask of [rows, width] segment ids: true where the query and
 * the key have the same id, within the options' causal rule and window. A negative id is padding,
 * which attends to itself alone. NULL options are RG_ATTENTION_DEFAULTS, which are not causal. A
 * float `out` receives an additive mask, as in rg_attention_mask. */
RG_API rg_status rg_segment_mask(rg_context *ctx, const rg_tensor *out,
                                 const rg_tensor *segment_ids, const rg_attention_options *options,
                                 rg_error *err);

/* The int32 outputs of rg_block_mask, for Q blocks of queries and K blocks of keys. */
typedef struct rg_block_lists {
    const rg_tensor *kv_num_blocks;      /* [1, 1, Q]: the partly true tiles in each row of tiles */
    const rg_tensor *kv_indices;         /* [1, 1, Q, K]: their columns, ascending, and then 0 */
    const rg_tensor *full_kv_num_blocks; /* the same for the tiles that are wholly true */
    const rg_tensor *full_kv_indices;
} rg_block_lists;

/* rg_attention_mask in FlexAttention's form, with tiles of block_size x block_size. Q and K cover
 * at least all the queries and keys. A tile that extends past the last query or key is never full.
 */
RG_API rg_status rg_block_mask(rg_context *ctx, const rg_block_lists *out,
                               const rg_tensor *q_offsets, const rg_tensor *k_offsets,
                               const rg_attention_options *options, int64_t block_size,
                               rg_error *err);

RG_END_DECLS
#endif
