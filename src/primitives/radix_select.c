#include "primitives/radix_select.h"

#include "primitives/score_mask.h"

#define CPU_SOURCE "cl/cpu/radix_select.c"
#define DEFINE_GPU_KERNEL(name, source, validator)                                                 \
    RG_DEFINE_GPU_KERNEL(name, source, rg_radix_select_params, .validate = (validator),            \
                         .options = {{"DTYPE", RG_SELECT_TYPES}})

static rg_validator validate_cpu_short_rows, validate_cpu_long_rows, validate_cpu_sorted;
static rg_validator validate_ranked_rows, validate_short_rows, validate_long_rows, validate_merge;

RG_DEFINE_CPU_KERNEL(mark_short_rows, CPU_SOURCE, .validate = validate_cpu_short_rows);
RG_DEFINE_CPU_KERNEL(count_window_digits, CPU_SOURCE, .validate = validate_cpu_long_rows);
RG_DEFINE_CPU_KERNEL(choose_digit, CPU_SOURCE, .validate = validate_cpu_long_rows);
RG_DEFINE_CPU_KERNEL(mark_long_rows, CPU_SOURCE, .validate = validate_cpu_long_rows);
RG_DEFINE_CPU_KERNEL(select_sorted, "cl/cpu/topk.c", .validate = validate_cpu_sorted);
DEFINE_GPU_KERNEL(rank_short_rows, "cl/gpu/select_rows.cl", validate_ranked_rows);
DEFINE_GPU_KERNEL(select_in_rows, "cl/gpu/select_rows.cl", validate_short_rows);
DEFINE_GPU_KERNEL(merge_runs, "cl/gpu/select_rows.cl", validate_merge);
DEFINE_GPU_KERNEL(clear_select_states, "cl/gpu/select_chunks.cl", validate_long_rows);
DEFINE_GPU_KERNEL(count_first_digits, "cl/gpu/select_chunks.cl", validate_long_rows);
DEFINE_GPU_KERNEL(count_second_digits, "cl/gpu/select_chunks.cl", validate_long_rows);
DEFINE_GPU_KERNEL(filter_candidates, "cl/gpu/select_chunks.cl", validate_long_rows);

typedef struct select_plan {
    const rg_scores *scores;
    rg_radix_select_params params;
    rg_dtype dtype; /* of the kernels */
    bool writes_mask;
    rg_address mask, values, indices;
    int64_t gpu_chunk_length; /* for validators; 0 for the tuned lengths */
    rg_bound_scores bound;
} select_plan;

static void bind_scores(rg_call *call, select_plan *plan, bool kernels_check_bounds)
{
    plan->bound = rg_bind_scores(call, plan->scores, kernels_check_bounds, RG_MAX_SELECT_LENGTH);
    plan->params.rows = plan->bound.rows;
    plan->params.checks_bounds = kernels_check_bounds;
}

static void mark_with_cpu_kernels(rg_call *call, select_plan *plan)
{
    bind_scores(call, plan, false);
    rg_radix_select_params *params = &plan->params;
    const rg_address scores = plan->bound.data, bounds = plan->bound.bounds;
    const int64_t element_count = rg_row_elements(plan->scores->tensor, 0);
    const int64_t window_length = rg_max(call->task_bytes, RG_CPU_SELECT_MIN_WINDOW);
    params->max_short_length = window_length;
    if (params->rows.kind != RG_ROWS_FULL || params->rows.width <= window_length)
        RG_LAUNCH_CPU(call, mark_short_rows, RG_BUFFERS(plan->mask, scores, bounds),
                      .params = params, .options = {plan->dtype}, .item_count = element_count,
                      .item_bytes = 16);
    if (params->rows.width <= window_length)
        return;

    const int64_t window_count = rg_ceil_div(element_count, window_length);
    const rg_address thresholds =
        rg_allocate_scratch(call, window_count * (int64_t)sizeof(rg_select_threshold));
    const rg_address histograms = rg_allocate_scratch(call, 2 * window_count * (int64_t)sizeof(u32)
                                                                << RG_CPU_SELECT_DIGIT_BITS);
#define LAUNCH_WINDOWS(name)                                                                       \
    RG_LAUNCH_CPU(call, name, RG_BUFFERS(plan->mask, thresholds, histograms, scores, bounds),      \
                  .params = params, .options = {plan->dtype}, .item_count = element_count,         \
                  .items_per_task = window_length)
    for (params->digit_shift = 8 * rg_element_size(plan->dtype); params->digit_shift > 0;) {
        params->digit_bits = (int)rg_min(params->digit_shift, RG_CPU_SELECT_DIGIT_BITS);
        params->digit_shift -= params->digit_bits;
        LAUNCH_WINDOWS(count_window_digits);
        LAUNCH_WINDOWS(choose_digit);
    }
    LAUNCH_WINDOWS(mark_long_rows);
}

static void sort_with_cpu_kernels(rg_call *call, select_plan *plan)
{
    bind_scores(call, plan, false);
    const rg_score_rows rows = plan->params.rows;
    const int64_t k = plan->params.selection.k;
    const int64_t rows_per_task =
        rg_get_items_per_task(call, 4 * rows.width + 64 * rg_min(k, 1 << 20));
    const rg_address heaps = rg_allocate_scratch(call, rg_ceil_div(rows.count, rows_per_task) *
                                                           rg_min(k, rows.width) * 16);
    RG_LAUNCH_CPU(
        call, select_sorted,
        RG_BUFFERS(plan->values, plan->indices, heaps, plan->bound.data, plan->bound.bounds),
        .params = &plan->params, .options = {plan->dtype}, .item_count = k > 0 ? rows.count : 0,
        .items_per_task = rows_per_task);
}

#define LAUNCH_GROUPS(call, name, plan, count, ...)                                                \
    RG_LAUNCH_GPU(call, name, RG_BUFFERS(__VA_ARGS__), .params = &(plan)->params,                  \
                  .options = {(plan)->dtype}, .argument_name = (plan)->bound.bounds_name,          \
                  .group_count = (count))

/* Scratch of the GPU kernels. Only long rows have candidates and states. */
typedef struct select_lists {
    rg_address selected, selected_counts, candidates, states;
} select_lists;

static void filter_long_rows(rg_call *call, select_plan *plan, select_lists *lists)
{
    rg_radix_select_params *params = &plan->params;
    const rg_score_rows rows = params->rows;
    const rg_address scores = plan->bound.data, bounds = plan->bound.bounds;
    const bool is_packed = rows.kind == RG_ROWS_PACKED;
    params->chunks_per_row = rg_ceil_div(rows.width, params->chunk_length);
    params->state_count = is_packed ? rows.width / params->max_short_length : rows.count;
    const int64_t state_bytes = params->state_count * rg_get_select_state_bytes(call->group_size);
    const int64_t chunk_count = params->chunks_per_row * (is_packed ? 1 : rows.count);
    lists->states = rg_allocate_scratch(call, state_bytes);
    lists->candidates = rg_allocate_scratch(call, 4 * rg_row_elements(plan->scores->tensor, 0));
    LAUNCH_GROUPS(call, clear_select_states, plan,
                  rg_ceil_div(rg_max(state_bytes / 16, rows.count + 1), call->group_size),
                  lists->states, bounds);
    params->checks_bounds = false;
    LAUNCH_GROUPS(call, count_first_digits, plan, chunk_count, lists->states, scores, bounds);
    LAUNCH_GROUPS(call, count_second_digits, plan, chunk_count, lists->states, scores, bounds);
    LAUNCH_GROUPS(call, filter_candidates, plan, chunk_count, plan->mask, lists->selected,
                  lists->candidates, lists->states, scores, bounds);
}

static void merge_selected_columns(rg_call *call, select_plan *plan, const select_lists *lists)
{
    rg_radix_select_params *params = &plan->params;
    const int64_t capacity = rg_min(params->selection.k, params->rows.width);
    rg_address source = lists->selected;
    rg_address destination = rg_allocate_scratch(call, 4 * params->rows.count * capacity);
    params->run_length = 1;
    params->merge_ways = RG_GPU_TOPK_RUN_LENGTH;
    for (bool is_last = false; !is_last;) {
        is_last = params->run_length * params->merge_ways >= capacity;
        params->chunks_per_row =
            rg_ceil_div(is_last ? params->selection.k : capacity, call->group_size);
        LAUNCH_GROUPS(call, merge_runs, plan, params->rows.count * params->chunks_per_row,
                      plan->values, plan->indices, is_last ? RG_NULL_ADDRESS : destination, source,
                      lists->selected_counts, plan->bound.data);
        const rg_address merged = destination;
        destination = source;
        source = merged;
        params->run_length *= params->merge_ways;
        params->merge_ways = RG_GPU_TOPK_MERGE_WAYS;
    }
}

static void select_with_gpu_kernels(rg_call *call, select_plan *plan)
{
    rg_radix_select_params *params = &plan->params;
    const int64_t width = rg_get_row_length(plan->scores->tensor);
    const int64_t row_count = rg_count_score_rows(plan->scores), group_size = call->group_size;
    const bool is_packed = plan->scores->kind == RG_ROWS_PACKED;
    /* A row's chunks must fit one histogram, and a long packed row must hold a chunk's start. */
    const int64_t min_chunk_length =
        rg_ceil_div(width, 16 * RG_GPU_BINS_PER_ITEM * group_size) * 16;
    params->chunk_length = rg_max(plan->gpu_chunk_length ? plan->gpu_chunk_length
                                                         : RG_GPU_SELECT_CHUNK_LENGTH * group_size,
                                  min_chunk_length);
    params->max_short_length = rg_max(
        plan->gpu_chunk_length ? 0 : RG_GPU_SELECT_ROW_LENGTH * group_size, params->chunk_length);
    const bool has_long_rows = width > params->max_short_length;
    bind_scores(call, plan,
                !is_packed || has_long_rows || row_count <= RG_GPU_SELECT_CHECKED_OFFSETS);

    if (!is_packed && width <= RG_MAX_RANKED_LENGTH) {
        while ((int64_t)1 << params->row_group_bits < rg_min(width, group_size))
            params->row_group_bits++;
        LAUNCH_GROUPS(call, rank_short_rows, plan,
                      rg_ceil_div(row_count << params->row_group_bits, group_size), plan->mask,
                      plan->values, plan->indices, plan->bound.data, plan->bound.bounds);
        return;
    }
    select_lists lists = {0};
    const bool merges = !plan->writes_mask && params->selection.k > RG_GPU_TOPK_RUN_LENGTH;
    if (!plan->writes_mask)
        lists.selected =
            rg_allocate_scratch(call, 4 * row_count * rg_min(params->selection.k, width));
    if (merges)
        lists.selected_counts = rg_allocate_scratch(call, 4 * row_count);
    if (has_long_rows)
        filter_long_rows(call, plan, &lists);
    LAUNCH_GROUPS(call, select_in_rows, plan, row_count, plan->mask, plan->values, plan->indices,
                  lists.selected, lists.selected_counts, lists.candidates, lists.states,
                  plan->bound.data, plan->bound.bounds);
    if (merges)
        merge_selected_columns(call, plan, &lists);
}

static void run_plan(rg_call *call, select_plan *plan)
{
    if (call->uses_gpu_kernels && plan->params.selection.k != 0 &&
        rg_count_score_rows(plan->scores) > 0)
        select_with_gpu_kernels(call, plan);
    else if (plan->writes_mask)
        mark_with_cpu_kernels(call, plan);
    else
        sort_with_cpu_kernels(call, plan);
}

static select_plan plan_mask(rg_address mask, const rg_scores *scores, rg_selection selection)
{
    return (select_plan){.scores = scores,
                         .params.selection = selection,
                         .dtype = scores->tensor->dtype,
                         .writes_mask = true,
                         .mask = mask};
}

static select_plan plan_sorted(rg_address values, rg_address indices, const rg_scores *scores,
                               int64_t k, bool selects_largest)
{
    const rg_dtype dtype = scores->tensor->dtype;
    const uint64_t all_bits = rg_low_bits(8 * (int64_t)rg_element_size(dtype));
    const uint64_t sign_bit = all_bits ^ all_bits >> 1;
    const bool is_unsigned = !rg_is_float(dtype) && !rg_is_signed(dtype);
    const uint64_t reversal = selects_largest ? 0 : rg_is_float(dtype) ? sign_bit : all_bits;
    return (select_plan){.scores = scores,
                         .params.selection.k = k,
                         .params.flip_bits = reversal ^ (is_unsigned ? sign_bit : 0),
                         .dtype = is_unsigned ? dtype - RG_UINT8 + RG_INT8 : dtype,
                         .values = values,
                         .indices = indices};
}

void rg_mark_largest(rg_call *call, rg_address mask, const rg_scores *scores,
                     const rg_selection *selection)
{
    const rg_dtype dtype = scores->tensor->dtype;
    const int64_t width = rg_get_row_length(scores->tensor);
    if (selection->k == 0 || rg_count_score_rows(scores) == 0) {
        rg_mark_above_threshold(call, mask, scores, rg_get_infinity_bits(dtype));
    } else if (rg_get_selection_count(selection, width) >= width) {
        rg_mark_above_threshold(call, mask, scores, rg_get_nan_key(dtype));
    } else {
        select_plan plan = plan_mask(mask, scores, *selection);
        run_plan(call, &plan);
    }
}

void rg_select_sorted(rg_call *call, rg_address values, rg_address indices, const rg_scores *scores,
                      int64_t k, bool selects_largest)
{
    select_plan plan = plan_sorted(values, indices, scores, k, selects_largest);
    run_plan(call, &plan);
}

/* Full rows with a fraction, left-padded rows with all ties, and packed rows. */
static void run_test_masks(rg_call *call, rg_validation *validation, int64_t width,
                           int64_t gpu_chunk_length, int last_kind)
{
    for (int kind = RG_ROWS_FULL; kind <= last_kind && rg_is_float(validation->options[0]);
         kind++) {
        if (kind == RG_ROWS_PADDED_RIGHT)
            continue;
        const rg_scores scores = rg_create_test_scores(validation, kind, width);
        const rg_selection selection = {
            kind == RG_ROWS_FULL ? -1 : width / 3, {(u64)1 << 62, 1}, kind == RG_ROWS_PADDED_LEFT};
        select_plan plan = plan_mask(rg_create_test_mask(validation, &scores), &scores, selection);
        plan.gpu_chunk_length = gpu_chunk_length;
        run_plan(call, &plan);
    }
}

/* The largest with int64 indices, or the smallest with int32 indices. */
static void run_test_sort(rg_call *call, rg_validation *validation, int64_t width,
                          int64_t gpu_chunk_length, int64_t k, bool selects_largest)
{
    const rg_scores scores = rg_create_test_scores(validation, RG_ROWS_PADDED_RIGHT, width);
    const rg_address values =
        rg_create_test_buffer(validation, RG_DATA_BITS, scores.tensor->dtype, 3 * k);
    const rg_address indices = rg_create_test_buffer(validation, RG_DATA_BITS,
                                                     selects_largest ? RG_INT64 : RG_INT32, 3 * k);
    select_plan plan = plan_sorted(values, indices, &scores, k, selects_largest);
    plan.gpu_chunk_length = gpu_chunk_length;
    run_plan(call, &plan);
}

static void validate_cpu_short_rows(rg_call *call, rg_validation *validation)
{
    run_test_masks(call, validation, 50, 0, RG_ROWS_PACKED);
    call->uses_streaming_stores = true;
    run_test_masks(call, validation, 403, 0, RG_ROWS_PACKED);
}

static void validate_cpu_long_rows(rg_call *call, rg_validation *validation)
{
    run_test_masks(call, validation, RG_CPU_SELECT_MIN_WINDOW + 301, 0, RG_ROWS_PACKED);
}

static void validate_cpu_sorted(rg_call *call, rg_validation *validation)
{
    run_test_sort(call, validation, 50, 0, 9, true);
    run_test_sort(call, validation, 403, 0, 20, false);
}

static void validate_ranked_rows(rg_call *call, rg_validation *validation)
{
    run_test_masks(call, validation, 21, 0, RG_ROWS_PADDED_LEFT);
    run_test_sort(call, validation, 21, 0, 9, true);
    run_test_sort(call, validation, 21, 0, 30, false);
}

/* A chunk length of more than the rows makes them short at any work-group size. */
static void validate_short_rows(rg_call *call, rg_validation *validation)
{
    run_test_masks(call, validation, 303, 1024, RG_ROWS_PACKED);
    run_test_sort(call, validation, 303, 1024, 9, true);
    run_test_sort(call, validation, 303, 1024, 20, false);
}

static void validate_long_rows(rg_call *call, rg_validation *validation)
{
    run_test_masks(call, validation, 403, 256, RG_ROWS_PACKED);
    run_test_sort(call, validation, 403, 256, 20, false);
}

static void validate_merge(rg_call *call, rg_validation *validation)
{
    run_test_sort(call, validation, 303, 1024, RG_GPU_TOPK_RUN_LENGTH + 9, true);
    run_test_sort(call, validation, 70, 1024, RG_GPU_TOPK_RUN_LENGTH + 9, false);
}
