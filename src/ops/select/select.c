/* Selection by a mask, or by a mask state. */
#include "primitives/compact.h"
#include "runtime/storage.h"

#include <ragged/select.h>
#include <stdlib.h>

static void select_rows(rg_call *call, rg_mask mask, const rg_tensor *out, const rg_tensor *count,
                        const rg_tensor *x)
{
    rg_compact_rows(call, mask, rg_bind_packed_output(call, out, "out"), x,
                    &(rg_selection_counts){.total = count});
}

rg_status rg_masked_select(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                           const rg_tensor *x, const rg_tensor *mask, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {x, "x", RG_INDEXED},
                         {mask, "mask", RG_MASK | RG_INTEGERS}));
    RG_TRY(rg_expect_covered(x, "x", mask, err));
    RG_TRY(rg_expect_rows(out, "out", 1, x, mask->rank, err));
    while (rg_begin_attempt(&call))
        select_rows(&call, rg_prepare_mask(&call, mask), out, count, x);
    return call.status;
}

rg_status rg_nonzero(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                     const rg_tensor *mask, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {mask, "mask", RG_MASK | RG_INTEGERS}));
    RG_TRY(rg_expect_rank(out, "out", 1, 1, err));
    while (rg_begin_attempt(&call))
        rg_compact_positions(&call, rg_prepare_mask(&call, mask),
                             rg_bind_packed_output(&call, out, "out"),
                             &(rg_selection_counts){.total = count});
    return call.status;
}

struct rg_mask_state {
    rg_tensor index;    /* an rg_mask_index, as uint64 elements */
    rg_tensor mask;     /* its shape, with no storage */
    atomic_llong count; /* -1 until it has been read */
};

static int64_t get_mask_length(const rg_mask_state *state)
{
    return rg_row_elements(&state->mask, 0);
}

rg_status rg_mask_state_create(rg_context *ctx, rg_mask_state **out, const rg_tensor *mask,
                               rg_error *err)
{
    rg_call call;
    RG_REQUIRE(err, out, "state is NULL");
    *out = NULL;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {mask, "mask", RG_MASK | RG_INTEGERS}));
    rg_mask_state *state = malloc(sizeof *state);
    if (!state)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a mask state");
    rg_tensor_describe(&state->mask, RG_BOOL, mask->rank, mask->shape);
    atomic_init(&state->count, -1);
    /* The index is stored where the mask is, so the state of a host mask serves any context. */
    const int64_t word_count = rg_ceil_div(rg_get_mask_index_bytes(get_mask_length(state)), 8);
    call.status = rg_storage_alloc(call.has_device_tensors ? ctx->device : NULL, &state->index,
                                   RG_UINT64, 1, &word_count, err);
    const bool is_allocated = call.status == RG_OK;
    while (is_allocated && rg_begin_attempt(&call))
        rg_index_mask(&call, rg_bind_output(&call, &state->index), mask);
    if (call.status == RG_OK)
        *out = state;
    else
        rg_mask_state_destroy(state);
    return call.status;
}

void rg_mask_state_destroy(rg_mask_state *state)
{
    if (state)
        rg_tensor_free(&state->index);
    free(state);
}

rg_status rg_mask_state_count(rg_context *ctx, int64_t *count, rg_mask_state *state, rg_error *err)
{
    RG_REQUIRE(err, count && state, "%s is NULL", count ? "state" : "count");
    const int64_t total_index = rg_count_mask_blocks(get_mask_length(state));
    *count = state->count;
    if (*count < 0 && state->index.data) {
        *count = ((const int64_t *)state->index.data)[total_index];
    } else if (*count < 0) {
        const rg_tensor total = rg_tensor_slice(&state->index, 0, total_index, total_index + 1);
        const rg_tensor out = rg_vector(count, RG_UINT64, 1);
        RG_TRY(rg_copy(ctx, &out, &total, err));
        state->count = *count;
    }
    return RG_OK;
}

rg_status rg_mask_state_any(rg_context *ctx, bool *any, rg_mask_state *state, rg_error *err)
{
    int64_t count;
    RG_REQUIRE(err, any, "any is NULL");
    RG_TRY(rg_mask_state_count(ctx, &count, state, err));
    *any = count > 0;
    return RG_OK;
}

rg_status rg_mask_state_all(rg_context *ctx, bool *all, rg_mask_state *state, rg_error *err)
{
    int64_t count;
    RG_REQUIRE(err, all, "all is NULL");
    RG_TRY(rg_mask_state_count(ctx, &count, state, err));
    *all = count == get_mask_length(state);
    return RG_OK;
}

static rg_mask bind_state(rg_call *call, const rg_mask_state *state, bool invert)
{
    return (rg_mask){rg_bind_input(call, &state->index), get_mask_length(state), state->mask.rank,
                     0, invert};
}

rg_status rg_mask_state_get_mask(rg_context *ctx, const rg_tensor *out, const rg_mask_state *state,
                                 bool invert, rg_error *err)
{
    rg_call call;
    RG_REQUIRE(err, state, "state is NULL");
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_MASK},
                         {&state->index, "state", RG_READ}));
    RG_TRY(rg_expect_shape(out, "out", state->mask.rank, state->mask.shape, err));
    while (rg_begin_attempt(&call)) {
        rg_packed_rows one = {RG_NULL_ADDRESS, 1, "state", RG_ROWS_BROADCAST};
        uint8_t *value = rg_allocate_table(&call, &one.data, 1);
        if (value)
            *value = 1;
        rg_expand_rows(&call, bind_state(&call, state, invert), out, one, 0);
    }
    return call.status;
}

rg_status rg_selective_get(rg_context *ctx, const rg_tensor *out, const rg_tensor *count,
                           const rg_mask_state *state, const rg_tensor *x,
                           const rg_select_options *given_options, rg_error *err)
{
    rg_call call;
    rg_select_options options = RG_SELECT_DEFAULTS;
    RG_TRY(rg_options_read(&options, given_options, err));
    RG_REQUIRE(err, state, "state is NULL");
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_OPTIONAL},
                         {count, "count", RG_COUNT_RESULT}, {x, "x", RG_INDEXED},
                         {&state->index, "state", RG_READ}));
    RG_TRY(rg_expect_covered(x, "x", &state->mask, err));
    RG_TRY(rg_expect_rows(out, "out", 1, x, state->mask.rank, err));
    while (rg_begin_attempt(&call))
        select_rows(&call, bind_state(&call, state, options.invert), out, count, x);
    return call.status;
}

static rg_status update_selected(rg_context *ctx, const char *name, const rg_tensor *out,
                                 const rg_mask_state *state, const rg_tensor *x,
                                 const rg_select_options *given_options, bool accumulate,
                                 rg_error *err)
{
    rg_call call;
    rg_select_options options = RG_SELECT_DEFAULTS;
    RG_TRY(rg_options_read(&options, given_options, err));
    RG_REQUIRE(err, state, "state is NULL");
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_INDEXED}, {x, "x", RG_READ},
                         {&state->index, "state", RG_READ}));
    call.name = name;
    RG_TRY(rg_expect_covered(out, "out", &state->mask, err));
    rg_tensor rows;
    RG_TRY(rg_broadcast_to_rows(&rows, x, "x", out, state->mask.rank, err));
    while (rg_begin_attempt(&call))
        rg_update_selected(&call, bind_state(&call, state, options.invert), out, &rows, "x",
                           options.spare_rows, accumulate);
    return call.status;
}

rg_status rg_selective_put(rg_context *ctx, const rg_tensor *out, const rg_mask_state *state,
                           const rg_tensor *x, const rg_select_options *options, rg_error *err)
{
    return update_selected(ctx, __func__, out, state, x, options, false, err);
}

rg_status rg_selective_add(rg_context *ctx, const rg_tensor *out, const rg_mask_state *state,
                           const rg_tensor *x, const rg_select_options *options, rg_error *err)
{
    return update_selected(ctx, __func__, out, state, x, options, true, err);
}
