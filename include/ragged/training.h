/* Training batches: dropping elements of sequences, and packing sequences into rows. */
#ifndef RAGGED_TRAINING_H
#define RAGGED_TRAINING_H

#include "tensor.h"

RG_BEGIN_DECLS

/* The packed batch of the elements whose mask is true; sequences may become empty. `mask` has an
 * element for each row of `values`, and rows outside the offsets are dropped. `out` may have
 * another type than `values`, and elements then convert as in rg_cast. Each result may be NULL. */
RG_API rg_status rg_filter_sequences(rg_context *ctx, const rg_tensor *out,
                                     const rg_tensor *out_offsets, const rg_tensor *count,
                                     const rg_tensor *values, const rg_tensor *offsets,
                                     const rg_tensor *mask, rg_error *err);

/* The assignment of sequences to rows, which gives the sizes of rg_pack_sequences' results. It is
 * in host memory, serves any context, and may be shared among threads. */
typedef struct rg_pack_plan rg_pack_plan;

/* Splits sequences that are longer than `width`, drops empty ones, and assigns the rest to rows as
 * rg_pack does. `offsets` index `token_count` tokens. This runs in C, and waits for device offsets.
 */
RG_API rg_status rg_pack_plan_create(rg_context *ctx, rg_pack_plan **plan, const rg_tensor *offsets,
                                     int64_t token_count, int64_t width, rg_error *err);
/* Accepts NULL. */
RG_API void rg_pack_plan_destroy(rg_pack_plan *plan);
/* The number of rows, and of sequences in them; a row's padding is a sequence. 0 for NULL. */
RG_API int64_t rg_pack_plan_count_rows(const rg_pack_plan *plan);
RG_API int64_t rg_pack_plan_count_sequences(const rg_pack_plan *plan);

/* The results of rg_pack_sequences, each of which may be NULL. The first four are [rows, width]. */
typedef struct rg_packed_batch {
    const rg_tensor *input_ids;    /* any type; tokens convert as in rg_cast */
    const rg_tensor *position_ids; /* int32 or int64; from 0 in each sequence, and in the padding */
    const rg_tensor *labels;       /* int64; ignore_index at each first token and in the padding */
    const rg_tensor *segment_ids;  /* int32 or int64; from 0 in each row, and -1 in the padding */
    const rg_tensor *cu_seqlens; /* int32 or int64 [sequences + 1]: offsets in the flattened rows */
} rg_packed_batch;

/* Packs the 1-D integer tokens `values` as `plan` says, and pads input_ids with `value`. */
RG_API rg_status rg_pack_sequences(rg_context *ctx, const rg_packed_batch *out,
                                   const rg_tensor *values, const rg_pack_plan *plan,
                                   rg_scalar value, int64_t ignore_index, rg_error *err);

RG_END_DECLS
#endif
