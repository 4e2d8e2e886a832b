/* Token blocks: cutting a corpus of sentences into training blocks, packing and batching.
 *
 * rg_slice_indices, rg_pack, rg_split_sequences and rg_batch_by_size always run in C. */
#ifndef RAGGED_BLOCKS_H
#define RAGGED_BLOCKS_H

#include "packed.h"

RG_BEGIN_DECLS

typedef enum rg_break_mode {
    RG_BREAK_NONE,         /* equal blocks that ignore sentences */
    RG_BREAK_COMPLETE,     /* whole sentences; an over-long one is a block of its own */
    RG_BREAK_COMPLETE_DOC, /* the same within documents, without separators and blocks of one token
                            */
    RG_BREAK_EOS,          /* one sentence a block */
} rg_break_mode;

/* [blocks, 2] token ranges for sentences of `sizes`. A sentence of `document_sep_len` tokens
 * separates documents. `block_size` is at least 1, except that RG_BREAK_EOS ignores it. */
RG_API rg_status rg_slice_indices(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                  const rg_tensor *sizes, rg_break_mode mode, int64_t block_size,
                                  int64_t document_sep_len, rg_error *err);

/* The sequence that holds each position and the offset in it, both of positions' shape. The result
 * is never an empty sequence, and the last offset maps to (batch, 0). With under one position for
 * every 16 sequences, only the offsets that the binary searches read are validated. */
RG_API rg_status rg_locate(rg_context *ctx, const rg_tensor *sequence, const rg_tensor *within,
                           const rg_tensor *offsets, const rg_tensor *positions, rg_error *err);

/* [blocks, 3]: sentence and offset of each slice's first token, and sentence of its last (of the
 * first, for an empty slice). */
RG_API rg_status rg_block_to_dataset_index(rg_context *ctx, const rg_tensor *out,
                                           const rg_tensor *sizes, const rg_tensor *slices,
                                           rg_error *err);

typedef struct rg_block_options {
    size_t size;
    rg_overflow overflow;
    rg_scalar value;  /* the padding */
    int64_t shift;    /* read [start - shift, end - shift), which must end within the tokens */
    rg_scalar before; /* stands for positions below 0 */
} rg_block_options;

/* clang-format off */
#define RG_BLOCK_DEFAULTS {sizeof(rg_block_options), RG_OVERFLOW_ERROR, RG_ZERO, 0, RG_ZERO}
/* clang-format on */

/* The longest of [blocks, 2] slices; 0 when there is none. Waits. */
RG_API rg_status rg_max_slice_length(rg_context *ctx, int64_t *length, const rg_tensor *slices,
                                     rg_error *err);

/* out (blocks, width, rest...) holds the slices of tokens (total, rest...), padded on the right.
 * `out` may have another type: tokens then convert as in rg_cast, and the fills have out's type. */
RG_API rg_status rg_gather_blocks(rg_context *ctx, const rg_tensor *out, const rg_tensor *tokens,
                                  const rg_tensor *slices, const rg_block_options *options,
                                  rg_error *err);

/* The stable order of 1-D integer keys. */
RG_API rg_status rg_argsort(rg_context *ctx, const rg_tensor *out, const rg_tensor *keys,
                            bool descending, rg_error *err);

/* Best-fit decreasing. `order` lists every item once, bin by bin in the order opened; `count` is
 * the number of bins, so `bin_offsets` needs count + 1 entries. An item over capacity is an error.
 */
RG_API rg_status rg_pack(rg_context *ctx, const rg_tensor *order, const rg_tensor *bin_offsets,
                         const rg_tensor *count, const rg_tensor *lengths, int64_t capacity,
                         rg_error *err);

/* Offsets that cut each sequence into chunks of at most `max_length`. `count` is the number of
 * chunks, so `out` needs count + 1 entries. */
RG_API rg_status rg_split_sequences(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                    const rg_tensor *offsets, int64_t max_length, rg_error *err);

/* Offsets that cut the sequences, in order, into the longest batches with count * longest <=
 * max_tokens and count <= max_sequences; a limit of 0 is no limit. A batch of at least
 * `multiple_of` is cut back to a multiple. `count` is the number of batches, so `out` needs count +
 * 1 entries. */
RG_API rg_status rg_batch_by_size(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                                  const rg_tensor *lengths, int64_t max_tokens,
                                  int64_t max_sequences, int64_t multiple_of, rg_error *err);

RG_END_DECLS
#endif
