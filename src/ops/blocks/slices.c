/* Cutting a corpus into blocks, and tracing blocks and positions back to their sequences. */
#include "ops/blocks/result_list.h"
#include "primitives/locate.h"

static void cut_evenly(rg_result_list *results, int64_t total, int64_t block_size)
{
    const int64_t block_count = rg_ceil_div(total, block_size);
    for (int64_t i = 0; i < block_count && results->count < results->capacity; i++) {
        rg_append_result(results, i * block_size);
        rg_append_result(results, i + 1 < block_count ? (i + 1) * block_size : total);
    }
    results->count = (int64_t)(2 * (uint64_t)block_count);
    results->last = total;
}

/* Whether a sentence starts a block cannot be predicted, so the loop has no branch on it: it writes
 * a candidate for every sentence, and moves past those that are blocks. */
RG_INLINE void cut_at_sentences(rg_result_list *results, rg_integers sizes, int64_t sentence_count,
                                u64 block_size, bool has_documents, int64_t separator_length)
{
    enum { CHUNK_LENGTH = 512 };
    const u64 max_dropped_length =
        has_documents; /* a block of at most this many tokens is left out */
    u64 candidates[CHUNK_LENGTH][2], position = 0, limit = block_size;
    for (int64_t first = 0; first < sentence_count; first += CHUNK_LENGTH) {
        size_t count = 0;
        for (int64_t i = first, end = rg_min(first + CHUNK_LENGTH, sentence_count); i < end; i++) {
            const int64_t size = rg_load_integer(sizes, i);
            const u64 is_separator = -(u64)(has_documents && size == separator_length);
            const u64 start = limit - block_size, next = position + (u64)size;
            const u64 starts_block = -(u64)((next | is_separator) > limit);
            const u64 new_limit = position + (is_separator & (u64)size) + block_size;
            candidates[count][0] = start;
            candidates[count][1] = position;
            count += starts_block & (position - start > max_dropped_length);
            limit ^= (limit ^ new_limit) & starts_block;
            position = next;
        }
        for (size_t i = 0; i < count; i++) {
            rg_append_result(results, (int64_t)candidates[i][0]);
            rg_append_result(results, (int64_t)candidates[i][1]);
        }
    }
    if (position - (limit - block_size) > max_dropped_length) {
        rg_append_result(results, (int64_t)(limit - block_size));
        rg_append_result(results, (int64_t)position);
    }
}

static void cut_corpus(rg_result_list *results, const rg_corpus *corpus, rg_break_mode mode,
                       int64_t block_size, int64_t separator_length)
{
    const int64_t *starts = rg_get_host_pointer(results->call, corpus->page_starts),
                  sentence_count = corpus->params.sentence_count;
    rg_integers sizes = rg_get_host_integers(results->call, corpus->sizes);
    if (!starts)
        return;
    if (mode == RG_BREAK_NONE) {
        cut_evenly(results, starts[corpus->params.page_count], block_size);
    } else if (mode == RG_BREAK_COMPLETE) {
        RG_WITH_INTEGER_TYPE(
            sizes, cut_at_sentences(results, sizes, sentence_count, (u64)block_size, false, 0);)
    } else if (mode == RG_BREAK_COMPLETE_DOC) {
        RG_WITH_INTEGER_TYPE(sizes, cut_at_sentences(results, sizes, sentence_count,
                                                     (u64)block_size, true, separator_length);)
    } else {
        results->count = 2 * sentence_count;
        results->last = starts[corpus->params.page_count];
        if (results->count <= results->capacity)
            rg_list_sentences(results->call, results->address, corpus);
    }
}

rg_status rg_slice_indices(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                           const rg_tensor *sizes, rg_break_mode mode, int64_t block_size,
                           int64_t document_sep_len, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {sizes, "sizes", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(sizes, "sizes", 1, 1, err));
    RG_TRY(rg_expect_slices(out, err));
    RG_REQUIRE(err, (unsigned)mode <= RG_BREAK_EOS, "mode is %d, which is not an rg_break_mode",
               (int)mode);
    RG_REQUIRE(err, block_size >= 1 || mode == RG_BREAK_EOS,
               "block_size is %" PRId64 ", but must be at least 1", block_size);
    call.host_only = true;
    while (rg_begin_attempt(&call)) {
        const rg_corpus corpus = rg_index_corpus(&call, sizes);
        rg_result_list results = rg_begin_results(&call, out, "out");
        cut_corpus(&results, &corpus, mode, block_size, document_sep_len);
        rg_finish_slices(&results, out, count);
    }
    return call.status;
}

rg_status rg_block_to_dataset_index(rg_context *ctx, const rg_tensor *out, const rg_tensor *sizes,
                                    const rg_tensor *slices, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT},
                         {sizes, "sizes", RG_INTEGERS}, {slices, "slices", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(sizes, "sizes", 1, 1, err));
    RG_TRY(rg_expect_slices(slices, err));
    RG_TRY(rg_expect_shape(out, "out", 2, (int64_t[]){slices->shape[0], 3}, err));
    while (rg_begin_attempt(&call)) {
        const rg_corpus corpus = rg_index_corpus(&call, sizes);
        const rg_address ranges = rg_bind_indices(&call, slices, "slices");
        rg_locate_slices(&call, rg_bind_output(&call, out), &corpus, ranges, slices->shape[0]);
    }
    return call.status;
}

rg_status rg_locate(rg_context *ctx, const rg_tensor *sequence, const rg_tensor *within,
                    const rg_tensor *offsets, const rg_tensor *positions, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {sequence, "sequence", RG_INTEGER_RESULT},
                         {within, "within", RG_INTEGER_RESULT},
                         {offsets, "offsets", RG_INTEGERS | RG_INDEXED},
                         {positions, "positions", RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_TRY(rg_expect_shape(sequence, "sequence", positions->rank, positions->shape, err));
    RG_TRY(rg_expect_shape(within, "within", positions->rank, positions->shape, err));
    while (rg_begin_attempt(&call)) {
        const rg_address bound_positions = rg_bind_indices(&call, positions, "positions");
        const rg_address sequences = rg_bind_output(&call, sequence);
        rg_locate_positions(&call, sequences, rg_bind_output(&call, within), offsets,
                            bound_positions, rg_row_elements(positions, 0));
    }
    return call.status;
}
