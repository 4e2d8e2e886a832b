#include "cl/common/accumulator.h"
#include "cl/common/params/scatter.h"
#include "primitives/index_space.h"
#include "primitives/scatter_schedules.h"

#define ASSIGN_SOURCE "cl/gpu/scatter_assign.cl"
#define DEFINE_REDUCE_KERNEL(name, source, validator)                                              \
    RG_DEFINE_GPU_KERNEL(name, source, rg_gpu_scatter_params,                                      \
                         .options = {{"DTYPE", RG_ALL_TYPES}, {"IS_VECTOR", RG_FIRST_VALUES(2)}},  \
                         .flags = RG_KERNEL_COMPUTES_IN_DTYPE, .validate = (validator))

RG_DEFINE_GPU_KERNEL(claim_slots, "cl/gpu/scatter_keys.cl", rg_claim_params,
                     .validate = rg_validate_scatter_keys);
RG_DEFINE_GPU_KERNEL(assign_few, ASSIGN_SOURCE, rg_gpu_scatter_params,
                     .options = {{"WORD_SIZE", RG_ELEMENT_SIZES | 1U << 16}},
                     .validate = rg_validate_assign_few);
RG_DEFINE_GPU_KERNEL(assign_claimed_elements, ASSIGN_SOURCE, rg_assign_params,
                     .options = {{"WORD_SIZE", RG_ELEMENT_SIZES}},
                     .validate = rg_validate_assign_claimed);
RG_DEFINE_GPU_KERNEL(assign_claimed_vectors, ASSIGN_SOURCE, rg_assign_params,
                     .options = {{"WORD_SIZE", 1U << 16}}, .flags = RG_KERNEL_STREAMING,
                     .validate = rg_validate_assign_claimed);
RG_DEFINE_GPU_KERNEL(reduce_atomically, "cl/gpu/scatter_atomic.cl", rg_gpu_scatter_params,
                     .validate = rg_validate_reduce_atomically);
DEFINE_REDUCE_KERNEL(reduce_few, "cl/gpu/scatter_reduce.cl", rg_validate_reduce_few);
DEFINE_REDUCE_KERNEL(reduce_short_lists, "cl/gpu/scatter_reduce.cl", rg_validate_reduce_linked);
DEFINE_REDUCE_KERNEL(reduce_long_lists, "cl/gpu/scatter_reduce.cl", rg_validate_reduce_linked);
DEFINE_REDUCE_KERNEL(reduce_sorted, "cl/gpu/scatter_sorted.cl", rg_validate_reduce_sorted);

/* What the kernels that treat updates and columns separately are launched with. */
typedef struct {
    rg_gpu_scatter_params params;
    rg_address target, values, outer_updates, outer_columns;
} row_arguments;

static row_arguments plan_rows(rg_call *call, const rg_gpu_chunk *chunk, rg_reduction op)
{
    row_arguments rows = {.params = {.terms = rg_plan_index_terms(&chunk->view, 0),
                                     .op = op,
                                     .dtype = chunk->view.dtype},
                          .target = chunk->view.data,
                          .values = chunk->array.data};
    rows.outer_updates =
        rg_plan_index_space(call, &rows.params.updates, chunk, RG_UPDATE_DIMENSIONS);
    rows.outer_columns =
        rg_plan_index_space(call, &rows.params.columns, chunk, RG_COLUMN_DIMENSIONS);
    rows.params.tile_count = (u32)rg_ceil_div(rows.params.columns.count, call->group_size);
    return rows;
}

/* For kernels with one work-item for each word of each update. */
static int64_t count_word_groups(const rg_call *call, const rg_gpu_scatter_params *params)
{
    return rg_ceil_div((int64_t)params->updates.count * params->columns.count, call->group_size);
}

static void scatter_few(rg_call *call, const rg_gpu_chunk *chunk, rg_reduction op, int word_size)
{
    const rg_indexed_view *view = &chunk->view;
    const bool assigns = op == RG_REDUCE_LAST;
    row_arguments rows = plan_rows(call, chunk, op);
    if (assigns)
        rows.params.tile_count = (u32)rg_count_index_tiles(call, rows.params.columns.count);
    rg_launch_kernel(
        call,
        &(rg_launch){assigns ? &rg_gpu_kernel_assign_few : &rg_gpu_kernel_reduce_few,
                     RG_BUFFERS(rows.target, rows.values, RG_TERM_FIELDS(view, 0, indices),
                                rows.outer_updates, rows.outer_columns),
                     RG_ARGUMENT_NAMES(RG_TERM_FIELDS(view, 0, name)), .params = &rows.params,
                     .options = {(uint8_t)(assigns ? word_size : (int)view->dtype),
                                 !assigns && word_size == 16},
                     .group_count = (int64_t)rows.params.updates.count * rows.params.tile_count});
}

/* See cl/gpu/scatter_keys.cl. */
typedef struct {
    rg_address keys, slots, heads;
    rg_address counter; /* one int32, which is -1 */
} claimed_slots;

/* Two launches, which replace the chunk's terms with keys. `links` is optional. */
static claimed_slots claim_slots(rg_call *call, rg_gpu_chunk *chunk, rg_address links)
{
    const int64_t update_count = rg_count_updates(&chunk->view);
    int64_t slot_count = rg_compute_key_range(&chunk->view, 0).axis.size;
    rg_claim_params params = {(u32)update_count, 0};
    if (slot_count > RG_GPU_SCATTER_DIRECT_SLOTS * update_count) {
        params.hash_bits = (u32)(64 - rg_leading_zeros((u64)(2 * update_count - 1)));
        slot_count = (int64_t)1 << params.hash_bits;
    }
    const rg_address heads = rg_allocate_scratch(call, 4 * (slot_count + 1));
    rg_resolve_terms_on_gpu(call, chunk, 0, heads, slot_count + 1);
    const rg_address keys = chunk->view.terms[0].indices;
    const rg_address slots =
        params.hash_bits ? rg_allocate_integers(call, update_count, slot_count) : keys;
    RG_LAUNCH_GPU(call, claim_slots, RG_BUFFERS(heads, links, slots, keys), .params = &params,
                  .group_count = rg_ceil_div(update_count, call->group_size));
    return (claimed_slots){keys, slots, heads, rg_advance_address(heads, 4 * slot_count)};
}

static void assign_claimed(rg_call *call, rg_gpu_chunk *chunk, int word_size)
{
    const claimed_slots claimed = claim_slots(call, chunk, RG_NULL_ADDRESS);
    rg_assign_params params = {.key_stride = chunk->view.terms[0].axis.stride};
    const rg_address outer = rg_plan_index_space(call, &params.words, chunk, RG_ALL_DIMENSIONS);
    rg_launch_kernel(call,
                     &(rg_launch){word_size == 16 ? &rg_gpu_kernel_assign_claimed_vectors
                                                  : &rg_gpu_kernel_assign_claimed_elements,
                                  RG_BUFFERS(chunk->view.data, chunk->array.data, claimed.keys,
                                             claimed.slots, claimed.heads, outer),
                                  .params = &params, .options = {(uint8_t)word_size},
                                  .group_count = rg_count_index_tiles(call, params.words.count)});
}

static void reduce_atomically(rg_call *call, rg_gpu_chunk *chunk, rg_reduction op)
{
    rg_resolve_terms_on_gpu(call, chunk, 0, RG_NULL_ADDRESS, 0);
    const row_arguments rows = plan_rows(call, chunk, op);
    RG_LAUNCH_GPU(call, reduce_atomically,
                  RG_BUFFERS(rows.target, rows.values, chunk->view.terms[0].indices,
                             rows.outer_updates, rows.outer_columns),
                  .params = &rows.params, .group_count = count_word_groups(call, &rows.params));
}

static void reduce_linked(rg_call *call, rg_gpu_chunk *chunk, rg_reduction op, bool is_vector)
{
    const int64_t update_count = rg_count_updates(&chunk->view);
    const int64_t max_long_lists = rg_ceil_div(update_count, RG_GPU_SCATTER_SHORT_LIST + 1);
    const rg_address links = rg_allocate_scratch(call, 4 * update_count);
    const rg_address long_heads = rg_allocate_scratch(call, 4 * max_long_lists);
    const claimed_slots claimed = claim_slots(call, chunk, links);
    const row_arguments rows = plan_rows(call, chunk, op);
    RG_LAUNCH_GPU(call, reduce_short_lists,
                  RG_BUFFERS(rows.target, rows.values, long_heads, claimed.counter, claimed.keys,
                             claimed.slots, claimed.heads, links, rows.outer_updates,
                             rows.outer_columns),
                  .params = &rows.params, .options = {chunk->view.dtype, is_vector},
                  .group_count = count_word_groups(call, &rows.params));
    RG_LAUNCH_GPU(call, reduce_long_lists,
                  RG_BUFFERS(rows.target, rows.values, long_heads, claimed.counter, claimed.keys,
                             rows.outer_updates, rows.outer_columns),
                  .params = &rows.params, .options = {chunk->view.dtype, is_vector},
                  .group_count = max_long_lists * rows.params.tile_count);
}

static void reduce_sorted(rg_call *call, rg_gpu_chunk *chunk, rg_reduction op, bool is_vector)
{
    rg_resolve_terms_on_gpu(call, chunk, 0, RG_NULL_ADDRESS, 0);
    row_arguments rows = plan_rows(call, chunk, op);
    rg_gpu_scatter_params *params = &rows.params;
    rg_address keys;
    const rg_address order =
        rg_sort_by_key(call, rg_get_sole_term(&chunk->view), params->updates.count, &keys);
    const int64_t tile_width =
        rg_min(params->columns.count, rg_min(RG_GPU_SCATTER_SORTED_COLUMNS, call->group_size));
    while (1 << params->column_shift < tile_width)
        params->column_shift++;
    params->tile_count = (u32)rg_ceil_div(params->columns.count, 1 << params->column_shift);
    const int64_t tile_length =
        RG_GPU_SCATTER_STAGED_WORDS(is_vector) * call->group_size >> params->column_shift;
    RG_LAUNCH_GPU(
        call, reduce_sorted,
        RG_BUFFERS(rows.target, rows.values, keys, order, rows.outer_updates, rows.outer_columns),
        .params = params, .options = {chunk->view.dtype, is_vector},
        .group_count = rg_ceil_div(params->updates.count, tile_length) * params->tile_count);
}

static rg_gpu_scatter_schedule choose_schedule(const rg_call *call, const rg_indexed_view *view,
                                               rg_reduction op)
{
    const int64_t update_count = rg_count_updates(view);
    const int64_t word_count = rg_count_view_elements(view, 0, view->rank) / update_count;
    const int element_size = rg_element_size(view->dtype);
    if (rg_count_index_tiles(call, update_count) == 1)
        return RG_SCATTER_FEW;
    if (op == RG_REDUCE_LAST)
        return RG_SCATTER_CLAIMED;
    if (!rg_is_float(view->dtype) &&
        (element_size == 4 || (element_size == 8 && op == RG_REDUCE_SUM)))
        return RG_SCATTER_ATOMIC;
    /* Each long list searches all the keys. The bitmap's capacity bounds that quadratic cost. */
    if (word_count >= RG_GPU_SCATTER_MIN_LINKED_WORDS &&
        update_count <= 32 * RG_GPU_SCATTER_MATCH_WORDS * call->group_size)
        return RG_SCATTER_LINKED;
    return RG_SCATTER_SORTED;
}

static void scatter_chunk(rg_call *call, rg_gpu_chunk *chunk, const void *argument)
{
    const rg_gpu_scatter_options *options = argument;
    const rg_reduction op = options->op;
    const rg_dtype dtype = chunk->view.dtype;
    const int word_size = op == RG_REDUCE_LAST || (op == RG_REDUCE_SUM && rg_is_float(dtype))
                              ? rg_widen_to_vectors(call, chunk)
                              : rg_element_size(dtype);
    switch (options->schedule == RG_SCATTER_AUTOMATIC ? choose_schedule(call, &chunk->view, op)
                                                      : options->schedule) {
    case RG_SCATTER_FEW: scatter_few(call, chunk, op, word_size); break;
    case RG_SCATTER_CLAIMED: assign_claimed(call, chunk, word_size); break;
    case RG_SCATTER_ATOMIC: reduce_atomically(call, chunk, op); break;
    case RG_SCATTER_LINKED: reduce_linked(call, chunk, op, word_size == 16); break;
    default: reduce_sorted(call, chunk, op, word_size == 16); break;
    }
}

void rg_scatter_on_gpu(rg_call *call, const rg_indexed_view *view, const rg_strided_array *values,
                       rg_gpu_scatter_options options)
{
    /* Each chunk of updates would round its sums. */
    if (rg_has_wide_accumulator(options.op, view->dtype) &&
        rg_count_updates(view) > RG_GPU_INDEX_MAX_COUNT)
        rg_fail_call(call, RG_ERROR_UNSUPPORTED,
                     "a %s sum of %" PRId64 " updates exceeds the GPU kernels' limit of %u",
                     rg_dtype_name(view->dtype), rg_count_updates(view), RG_GPU_INDEX_MAX_COUNT);
    else
        rg_run_gpu_chunks(call, view, values, true, scatter_chunk, &options);
}
