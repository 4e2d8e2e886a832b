/* Packing sequences into rows: the plan is made on the host, and any device fills the rows. */
#include "ops/blocks/best_fit.h"
#include "primitives/scan.h"
#include "primitives/segmented_copy.h"
#include "primitives/token_labels.h"
#include "runtime/storage.h"

#include <ragged/training.h>
#include <stdlib.h>

/* Three int64 host tensors, with an entry for each sequence of the packed rows. */
struct rg_pack_plan {
    int64_t token_count, width, row_count;
    rg_tensor offsets;     /* in the flattened rows; one more entry */
    rg_tensor slices;      /* [sequences, 2]: its tokens; none for padding */
    rg_tensor segment_ids; /* -1 for padding */
};

/* The non-empty sequences, split to fit a row, and their assignment to rows. */
typedef struct chunk_list {
    int64_t count;
    int64_t *starts, *lengths;
    const int64_t *order, *row_offsets;
} chunk_list;

static int64_t count_chunks(rg_integers offsets, int64_t sequence_count, int64_t width)
{
    int64_t count = 0;
    for (int64_t i = 0; i < sequence_count; i++) {
        const int64_t length = rg_load_integer(offsets, i + 1) - rg_load_integer(offsets, i);
        count += length <= width ? length > 0 : rg_ceil_div(length, width);
    }
    return count;
}

static void list_chunks(const chunk_list *chunks, rg_integers offsets, int64_t sequence_count,
                        int64_t width)
{
    int64_t chunk = 0;
    for (int64_t i = 0; i < sequence_count; i++) {
        const int64_t end = rg_load_integer(offsets, i + 1);
        for (int64_t start = rg_load_integer(offsets, i); start < end; chunk++) {
            chunks->starts[chunk] = start;
            chunks->lengths[chunk] = rg_min(end - start, width);
            start += chunks->lengths[chunk];
        }
    }
}

/* Fills the plan's tensors, which have capacity for padding in every row, and trims them. */
static void write_sequences(rg_pack_plan *plan, const chunk_list *chunks)
{
    int64_t *offsets = plan->offsets.data, *slices = plan->slices.data;
    int64_t *segment_ids = plan->segment_ids.data, count = 0;
    offsets[0] = 0;
    for (int64_t row = 0; row < plan->row_count; row++) {
        const int64_t first = chunks->row_offsets[row], row_end = (row + 1) * plan->width;
        for (int64_t i = first; offsets[count] < row_end; i++, count++) {
            const bool is_padding = i == chunks->row_offsets[row + 1];
            const int64_t start = is_padding ? 0 : chunks->starts[chunks->order[i]];
            const int64_t length = is_padding ? 0 : chunks->lengths[chunks->order[i]];
            slices[2 * count] = start;
            slices[2 * count + 1] = start + length;
            segment_ids[count] = is_padding ? -1 : i - first;
            offsets[count + 1] = is_padding ? row_end : offsets[count] + length;
        }
    }
    plan->offsets.shape[0] = count + 1;
    plan->slices.shape[0] = plan->segment_ids.shape[0] = count;
}

static rg_status allocate_sequences(rg_pack_plan *plan, int64_t capacity, rg_error *err)
{
    RG_REQUIRE(err, plan->row_count <= RG_MAX_BYTES / plan->width,
               "%" PRId64 " rows of width %" PRId64 " exceed the limit of %" PRId64 " elements",
               plan->row_count, plan->width, RG_MAX_BYTES);
    RG_TRY(rg_storage_alloc(NULL, &plan->offsets, RG_INT64, 1, (int64_t[]){capacity + 1}, err));
    RG_TRY(rg_storage_alloc(NULL, &plan->slices, RG_INT64, 2, (int64_t[]){capacity, 2}, err));
    return rg_storage_alloc(NULL, &plan->segment_ids, RG_INT64, 1, &capacity, err);
}

static void build_plan(rg_call *call, rg_pack_plan *plan, const rg_tensor *offsets)
{
    const int64_t sequence_count = offsets->shape[0] - 1;
    const rg_integers checked = rg_get_host_integers(
        call, rg_bind_offsets(call, offsets, "offsets", plan->token_count, RG_NO_LIMIT));
    if (call->status != RG_OK)
        return;
    chunk_list chunks = {.count = count_chunks(checked, sequence_count, plan->width)};
    const rg_address lengths = rg_allocate_integers(call, chunks.count, INT64_MAX);
    const rg_address order = rg_allocate_integers(call, chunks.count, INT64_MAX);
    const rg_address row_offsets = rg_allocate_integers(call, chunks.count + 1, INT64_MAX);
    chunks.starts = rg_get_host_pointer(call, rg_allocate_integers(call, chunks.count, INT64_MAX));
    chunks.lengths = rg_get_host_pointer(call, lengths);
    chunks.order = rg_get_host_pointer(call, order);
    chunks.row_offsets = rg_get_host_pointer(call, row_offsets);
    if (call->status != RG_OK)
        return;
    list_chunks(&chunks, checked, sequence_count, plan->width);
    rg_result_list rows = {call, "rows", row_offsets, rg_get_host_integers(call, row_offsets),
                           .capacity = chunks.count + 1};
    rg_pack_best_fit(&rows, order, lengths, chunks.count, plan->width);
    plan->row_count = rows.count - 1;
    if (call->status == RG_OK)
        call->status = allocate_sequences(plan, chunks.count + plan->row_count, call->err);
    if (call->status == RG_OK)
        write_sequences(plan, &chunks);
}

rg_status rg_pack_plan_create(rg_context *ctx, rg_pack_plan **out, const rg_tensor *offsets,
                              int64_t token_count, int64_t width, rg_error *err)
{
    rg_call call;
    RG_REQUIRE(err, out, "plan is NULL");
    *out = NULL;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {offsets, "offsets", RG_INTEGERS}));
    RG_TRY(rg_expect_offsets(offsets, "offsets", err));
    RG_REQUIRE(err, token_count >= 0 && token_count <= RG_MAX_BYTES / 16,
               "token_count is %" PRId64 ", but must be from 0 to %" PRId64, token_count,
               RG_MAX_BYTES / 16);
    RG_REQUIRE(err, width >= 1, "width is %" PRId64 ", but must be at least 1", width);
    rg_pack_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a pack plan");
    plan->token_count = token_count;
    plan->width = width;
    call.host_only = true;
    while (rg_begin_attempt(&call))
        build_plan(&call, plan, offsets);
    if (call.status == RG_OK)
        *out = plan;
    else
        rg_pack_plan_destroy(plan);
    return call.status;
}

void rg_pack_plan_destroy(rg_pack_plan *plan)
{
    if (!plan)
        return;
    rg_tensor_free(&plan->offsets);
    rg_tensor_free(&plan->slices);
    rg_tensor_free(&plan->segment_ids);
    free(plan);
}

int64_t rg_pack_plan_count_rows(const rg_pack_plan *plan)
{
    return plan ? plan->row_count : 0;
}

int64_t rg_pack_plan_count_sequences(const rg_pack_plan *plan)
{
    return plan ? plan->segment_ids.shape[0] : 0;
}

/* A result that is NULL, or has this shape and holds values up to max_value. */
static rg_status expect_ids(const rg_tensor *out, const char *name, int rank, const int64_t *shape,
                            int64_t max_value, rg_error *err)
{
    RG_REQUIRE(err, !out || out->dtype == RG_INT64 || max_value <= INT32_MAX,
               "%s: values up to %" PRId64 " do not fit int32; use int64", name, max_value);
    return rg_expect_shape(out, name, rank, shape, err);
}

rg_status rg_pack_sequences(rg_context *ctx, const rg_packed_batch *out, const rg_tensor *values,
                            const rg_pack_plan *plan, rg_scalar value, int64_t ignore_index,
                            rg_error *err)
{
    rg_call call;
    RG_REQUIRE(err, out && plan, "%s is NULL", out ? "plan" : "out");
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out->input_ids, "input_ids", RG_WRITTEN | RG_OPTIONAL},
                         {out->position_ids, "position_ids", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {out->labels, "labels", RG_WRITTEN | RG_OPTIONAL},
                         {out->segment_ids, "segment_ids", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {out->cu_seqlens, "cu_seqlens", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {values, "values", RG_INTEGERS | RG_INDEXED},
                         {&plan->offsets, "plan", RG_READ}, {&plan->slices, "plan", RG_READ},
                         {&plan->segment_ids, "plan", RG_READ}));
    const int64_t shape[] = {plan->row_count, plan->width}, element_count = shape[0] * shape[1];
    RG_TRY(rg_expect_vector(values, "values", plan->token_count, err));
    RG_TRY(rg_expect_shape(out->input_ids, "input_ids", 2, shape, err));
    RG_TRY(rg_expect_type(out->labels, "labels", RG_INT64, err));
    RG_TRY(rg_expect_shape(out->labels, "labels", 2, shape, err));
    RG_TRY(expect_ids(out->position_ids, "position_ids", 2, shape, plan->width - 1, err));
    RG_TRY(expect_ids(out->segment_ids, "segment_ids", 2, shape, plan->width - 1, err));
    RG_TRY(expect_ids(out->cu_seqlens, "cu_seqlens", 1, plan->offsets.shape, element_count, err));
    uint64_t fill = 0;
    if (out->input_ids)
        RG_TRY(rg_scalar_pattern(&fill, value, "value", out->input_ids->dtype, err));
    while (rg_begin_attempt(&call)) {
        const rg_packed_sequences sequences = {rg_bind_input(&call, &plan->offsets),
                                               rg_bind_input(&call, &plan->slices),
                                               rg_bind_input(&call, &plan->segment_ids),
                                               rg_pack_plan_count_sequences(plan), element_count};
        if (out->input_ids)
            rg_copy_segments(&call, &(rg_segmented_copy){.segment_count = sequences.count,
                                                         .out = out->input_ids,
                                                         .out_name = "input_ids",
                                                         .is_packed = true,
                                                         .fills_out = true,
                                                         .offsets = sequences.offsets,
                                                         .values = values,
                                                         .values_name = "values",
                                                         .layout = RG_SOURCE_SLICES,
                                                         .ranges = sequences.slices,
                                                         .side = RG_SIDE_RIGHT,
                                                         .fill = fill});
        rg_write_token_labels(&call, out, values, &sequences, ignore_index);
    }
    return call.status;
}
