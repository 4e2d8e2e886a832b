#include "ops/blocks/best_fit.h"
#include "primitives/scan.h"

rg_status rg_pack(rg_context *ctx, const rg_tensor *order, const rg_tensor *bin_offsets,
                  const rg_tensor *count, const rg_tensor *lengths, int64_t capacity, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {order, "order", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {bin_offsets, "bin_offsets", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {lengths, "lengths", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(lengths, "lengths", 1, 1, err));
    const int64_t item_count = lengths->shape[0];
    RG_TRY(rg_expect_vector(order, "order", item_count, err));
    RG_TRY(rg_expect_offsets(bin_offsets, "bin_offsets", err));
    RG_REQUIRE(err, !order || order->dtype == RG_INT64 || item_count - 1 <= INT32_MAX,
               "order: the result %" PRId64 " does not fit int32; use int64", item_count - 1);
    RG_REQUIRE(err, capacity >= 1, "capacity is %" PRId64 ", but must be at least 1", capacity);
    call.host_only = true;
    while (rg_begin_attempt(&call)) {
        const rg_address checked_lengths = rg_bind_lengths(&call, lengths, "lengths", capacity);
        rg_result_list offsets = rg_begin_results(&call, bin_offsets, "bin_offsets");
        rg_pack_best_fit(&offsets, rg_bind_output(&call, order), checked_lengths, item_count,
                         capacity);
        rg_finish_offsets(&offsets, bin_offsets, count);
    }
    return call.status;
}
