/* Checks an index expression and computes its plan. That needs no device unless a mask is on one.
 */
#ifndef RG_OPS_INDEX_EXPRESSION_H
#define RG_OPS_INDEX_EXPRESSION_H

#include "runtime/call.h"

#include <ragged/indexing.h>

typedef struct rg_index_expression {
    const rg_index_entry *entries;
    int entry_count;
    int64_t true_counts[RG_MAX_RANK]; /* for each entry that is a mask */
    rg_index_plan plan;
} rg_index_expression;

/* Entry `index` as an operand, with a name such as "indices[2]". */
rg_operand rg_get_entry_operand(const rg_index_entry *entries, int index);

/* Checks the entries against a shape. */
rg_status rg_begin_expression(rg_index_expression *expression, int rank, const int64_t *shape,
                              const rg_index_entry *entries, int entry_count, rg_error *err);
/* Fills true_counts. */
rg_status rg_count_expression_masks(rg_context *ctx, rg_index_expression *expression,
                                    rg_error *err);
/* Completes the plan, given true_counts. */
rg_status rg_finish_expression(rg_index_expression *expression, rg_error *err);

#endif
