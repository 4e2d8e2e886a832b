/* Splitting long sequences, and grouping consecutive sequences into batches. */
#include "ops/blocks/result_list.h"
#include "primitives/scan.h"

static void split_offsets(rg_result_list *results, rg_integers offsets, int64_t sequence_count,
                          int64_t max_length)
{
    rg_append_result(results, rg_load_integer(offsets, 0));
    for (int64_t i = 0; i < sequence_count; i++) {
        int64_t start = rg_load_integer(offsets, i);
        const int64_t end = rg_load_integer(offsets, i + 1);
        for (; end - start > max_length && results->count < results->capacity; start += max_length)
            rg_append_result(results, start + max_length);
        /* Chunks past the capacity are only counted, in constant time. */
        const int64_t unwritten_count =
            end - start > max_length ? (end - start - 1) / max_length : 0;
        if (unwritten_count > INT64_MAX - 1 - results->count) {
            rg_fail_call(results->call, RG_ERROR_VALUE, "the number of chunks does not fit int64");
            return;
        }
        results->count += unwritten_count;
        rg_append_result(results, end);
    }
}

rg_status rg_split_sequences(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                             const rg_tensor *offsets, int64_t max_length, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {offsets, "offsets", RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(rg_expect_offsets(out, "out", err));
    RG_REQUIRE(err, max_length >= 1, "max_length is %" PRId64 ", but must be at least 1",
               max_length);
    call.host_only = true;
    while (rg_begin_attempt(&call)) {
        const rg_address checked =
            rg_bind_offsets(&call, offsets, "offsets", RG_NO_LIMIT, RG_NO_LIMIT);
        rg_result_list results = rg_begin_results(&call, out, "out");
        if (call.status == RG_OK)
            split_offsets(&results, rg_get_host_integers(&call, checked), offsets->shape[0] - 1,
                          max_length);
        rg_finish_offsets(&results, out, count);
    }
    return call.status;
}

typedef struct batch_limits {
    int64_t max_tokens, max_sequences, multiple_of;
} batch_limits;

/* The remainder of a batch is read twice, but is shorter than the batch, so the time is linear. */
static void form_batches(rg_result_list *results, rg_integers lengths, int64_t sequence_count,
                         batch_limits limits)
{
    rg_append_result(results, 0);
    for (int64_t first = 0; first < sequence_count;) {
        const int64_t max_count = rg_min(
            sequence_count - first, limits.max_sequences ? limits.max_sequences : sequence_count);
        int64_t count = limits.max_tokens ? 0 : max_count, tokens;
        for (int64_t longest = 0; count < max_count; count++) {
            longest = rg_max(longest, rg_load_integer(lengths, first + count));
            if (__builtin_mul_overflow(count + 1, longest, &tokens) || tokens > limits.max_tokens)
                break;
        }
        if (limits.multiple_of > 1 && count > limits.multiple_of)
            count -= count % limits.multiple_of;
        first += count;
        rg_append_result(results, first);
    }
}

rg_status rg_batch_by_size(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                           const rg_tensor *lengths, int64_t max_tokens, int64_t max_sequences,
                           int64_t multiple_of, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {lengths, "lengths", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(lengths, "lengths", 1, 1, err));
    RG_TRY(rg_expect_offsets(out, "out", err));
    RG_REQUIRE(err, max_tokens >= 0, "max_tokens is %" PRId64 ", but must be at least 0",
               max_tokens);
    RG_REQUIRE(err, max_sequences >= 0, "max_sequences is %" PRId64 ", but must be at least 0",
               max_sequences);
    RG_REQUIRE(err, multiple_of >= 1, "multiple_of is %" PRId64 ", but must be at least 1",
               multiple_of);
    call.host_only = true;
    while (rg_begin_attempt(&call)) {
        const rg_address checked =
            rg_bind_lengths(&call, lengths, "lengths", max_tokens ? max_tokens : RG_NO_LIMIT);
        rg_result_list results = rg_begin_results(&call, out, "out");
        if (call.status == RG_OK)
            form_batches(&results, rg_get_host_integers(&call, checked), lengths->shape[0],
                         (batch_limits){max_tokens, max_sequences, multiple_of});
        rg_finish_offsets(&results, out, count);
    }
    return call.status;
}
