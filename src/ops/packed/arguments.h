/* Argument checks and steps that the operations on packed batches share. */
#ifndef RG_OPS_PACKED_ARGUMENTS_H
#define RG_OPS_PACKED_ARGUMENTS_H

#include "cl/common/params/interval_mask.h"
#include "primitives/segmented_copy.h"
#include "primitives/select_ranges.h"

/* As rg_expect_rows, for a tensor of any type. */
rg_status rg_expect_row_shape(const rg_tensor *tensor, const char *name, int leading_rank,
                              const rg_tensor *like, int first, rg_error *err);
/* Shape () or [batch]. */
rg_status rg_expect_per_sequence(const rg_tensor *tensor, const char *name, int64_t batch,
                                 rg_error *err);
/* Adds `batch` sequences to the operands. They have the type and the row shape of the first. */
rg_status rg_add_sequence_operands(rg_call *call, const rg_tensor *sequences, int64_t batch);

/* A mask type, or a float type for an additive mask. */
rg_status rg_expect_attention_type(const rg_tensor *out, rg_error *err);
rg_status rg_read_attention_window(rg_window *window, const rg_attention_options *options,
                                   rg_error *err);

/* For the body of a call: writes the offsets of `count` lengths to the optional `offsets`, or else
 * to scratch, and returns their address. Errors name `name`. */
rg_address rg_compute_output_offsets(rg_call *call, const rg_tensor *offsets, rg_address lengths,
                                     int64_t count, const char *name);
/* For the body of a call: packs the selected ranges of `values`. Each result may be NULL. */
void rg_pack_selected_ranges(rg_call *call, const rg_tensor *out, const rg_tensor *out_offsets,
                             const rg_tensor *count, const rg_tensor *values,
                             rg_range_selection selection);

#endif
