/* The k best elements of each row. */
#include "primitives/dense.h"
#include "primitives/radix_select.h"

#include <ragged/sampling.h>

rg_status rg_topk(rg_context *ctx, const rg_tensor *values, const rg_tensor *indices,
                  const rg_tensor *scores, int64_t k, const rg_topk_options *given_options,
                  rg_error *err)
{
    rg_call call;
    rg_topk_options options = RG_TOPK_DEFAULTS;
    RG_TRY(rg_options_read(&options, given_options, err));
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {values, "values", RG_WRITTEN | RG_OPTIONAL},
                         {indices, "indices", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {scores, "scores", RG_READ},
                         {options.lengths, "lengths", RG_INTEGERS | RG_OPTIONAL}));
    RG_REQUIRE(err, k >= 0, "k is %" PRId64 ", but must not be negative", k);
    RG_REQUIRE(err, values || indices, "values and indices are both NULL");
    if (scores->dtype == RG_BOOL)
        return rg_fail(err, RG_ERROR_TYPE, "scores is bool, but must be a float or integer type");
    RG_TRY(rg_expect_rank(scores, "scores", 1, 2, err));
    const int64_t shape[] = {rg_count_rows(scores), k}, *result_shape = shape + 2 - scores->rank;
    RG_TRY(rg_expect_type(values, "values", scores->dtype, err));
    RG_TRY(rg_expect_shape(values, "values", scores->rank, result_shape, err));
    RG_TRY(rg_expect_shape(indices, "indices", scores->rank, result_shape, err));
    RG_TRY(rg_expect_row_entries(options.lengths, "lengths", shape[0], err));
    const int64_t length = rg_get_row_length(scores);
    RG_REQUIRE(err, length <= RG_MAX_SELECT_LENGTH,
               "scores has rows of %" PRId64 ", over top-k's limit of %" PRId64, length,
               RG_MAX_SELECT_LENGTH);
    RG_REQUIRE(err, !indices || indices->dtype == RG_INT64 || length - 1 <= INT32_MAX,
               "indices is int32, but scores has rows of %" PRId64 "; use int64", length);
    const rg_scores rows = {scores, options.lengths,
                            options.lengths ? RG_ROWS_PADDED_RIGHT : RG_ROWS_FULL};
    while (rg_begin_attempt(&call)) {
        const rg_address values_address = rg_bind_output(&call, values);
        rg_select_sorted(&call, values_address, rg_bind_output(&call, indices), &rows, k,
                         options.largest);
    }
    return call.status;
}
