/* The choice between the CPU and GPU schedules, and the validators of both. */
#include "primitives/scatter.h"

#include "primitives/indexed_test_view.h"
#include "primitives/scatter_schedules.h"

static void run_schedule(rg_call *call, const rg_indexed_view *view, const rg_strided_array *values,
                         rg_gpu_scatter_options options)
{
    if (call->uses_gpu_kernels)
        rg_scatter_on_gpu(call, view, values, options);
    else
        rg_scatter_on_cpu(call, view, values, options.op);
}

void rg_scatter(rg_call *call, const rg_indexed_view *view, const rg_strided_array *values,
                rg_reduction op)
{
    if (!rg_check_if_empty(call, view))
        run_schedule(call, view, values, (rg_gpu_scatter_options){op, RG_SCATTER_AUTOMATIC});
}

static void scatter_test_view(rg_call *call, rg_validation *validation,
                              rg_test_view_options options, rg_reduction op,
                              rg_gpu_scatter_schedule schedule)
{
    rg_indexed_view view;
    rg_strided_array values;
    rg_create_test_view(call, validation, &view, &values, &options);
    run_schedule(call, &view, &values, (rg_gpu_scatter_options){op, schedule});
}

/* Each operation on elements with both index types, with and without prefetching, and on rows. */
void rg_validate_scatter_in_order(rg_call *call, rg_validation *validation)
{
    static const rg_reduction ops[] = {RG_REDUCE_SUM, RG_REDUCE_MIN, RG_REDUCE_MAX, RG_REDUCE_LAST};
    const rg_dtype dtype = (rg_dtype)validation->options[0];
    const int op_count = dtype >= RG_UINT8 && dtype <= RG_UINT64 ? 4 : 3;
    for (int i = dtype == RG_FLOAT16 || dtype == RG_BFLOAT16; i < op_count; i++) {
        for (int layout = 0; layout < 4; layout++) {
            const int64_t row_length = layout == 2 ? 37 : 1;
            const bool exceeds_cache = layout == 1 || layout == 2;
            const rg_test_view_options options = {
                dtype,
                1,
                layout < 2 ? 70 : 30,
                row_length,
                exceeds_cache ? 8400 / (row_length * rg_element_size(dtype)) : 80,
                .starts_with_int32 = layout % 2,
                .has_padding = layout == 2 && ops[i] == RG_REDUCE_LAST,
                .has_high_rank = layout == 3};
            scatter_test_view(call, validation, options, ops[i], RG_SCATTER_AUTOMATIC);
        }
    }
}

void rg_validate_sum_into_bins(rg_call *call, rg_validation *validation)
{
    for (int i = 0; i < 2; i++)
        scatter_test_view(
            call, validation,
            (rg_test_view_options){validation->options[0], 1, 301, 1, 30, .starts_with_int32 = i},
            RG_REDUCE_SUM, RG_SCATTER_AUTOMATIC);
}

/* Single elements, contiguous rows of several chunks, and strided rows. */
void rg_validate_sum_sorted(rg_call *call, rg_validation *validation)
{
    const rg_dtype dtype = (rg_dtype)validation->options[0];
    const rg_test_view_options options[] = {{dtype, 1, 300, 1, .table_row_count = 2000},
                                            {dtype, 1, 12, 270, .table_row_count = 5},
                                            {dtype, 2, 30, 1, .has_high_rank = true}};
    for (int i = 0; i < 3; i++)
        scatter_test_view(call, validation, options[i], RG_REDUCE_SUM, RG_SCATTER_AUTOMATIC);
}

/* Runs a GPU schedule on one term with dense keys, with padding if it assigns. Then on four terms
 * with outer dimensions, whose keys are sparse enough to be hashed. */
static void validate_gpu_schedule(rg_call *call, rg_validation *validation,
                                  rg_test_view_options options, rg_reduction op,
                                  rg_gpu_scatter_schedule schedule)
{
    const int64_t max_count = schedule == RG_SCATTER_FEW ? 4 * validation->group_size : INT64_MAX;
    options.term_count = 1;
    options.update_count = rg_min(options.update_count, max_count);
    options.has_padding = op == RG_REDUCE_LAST;
    options.starts_with_int32 = true;
    scatter_test_view(call, validation, options, op, schedule);
    options.term_count = RG_MAX_GPU_TERMS;
    options.update_count = rg_min(7, max_count);
    options.table_row_count = 8;
    options.has_padding = options.starts_with_int32 = false;
    options.has_high_rank = true;
    scatter_test_view(call, validation, options, op, schedule);
}

static void validate_assignment(rg_call *call, rg_validation *validation, int word_size,
                                int64_t update_count, rg_gpu_scatter_schedule schedule)
{
    rg_test_view_options options = rg_describe_test_words(word_size);
    options.update_count = update_count;
    validate_gpu_schedule(call, validation, options, RG_REDUCE_LAST, schedule);
}

void rg_validate_assign_few(rg_call *call, rg_validation *validation)
{
    validate_assignment(call, validation, validation->options[0], 12, RG_SCATTER_FEW);
}

void rg_validate_assign_claimed(rg_call *call, rg_validation *validation)
{
    validate_assignment(call, validation, validation->options[0], 2 * validation->group_size + 11,
                        RG_SCATTER_CLAIMED);
}

/* Keys and slots are scratch, so this compares the assignment that uses them. */
void rg_validate_scatter_keys(rg_call *call, rg_validation *validation)
{
    validate_assignment(call, validation, 4, 4 * validation->group_size + 11, RG_SCATTER_CLAIMED);
}

static void validate_reductions(rg_call *call, rg_validation *validation, int64_t update_count,
                                rg_gpu_scatter_schedule schedule)
{
    const rg_dtype dtype = (rg_dtype)validation->options[0];
    const bool is_vector = validation->options[1];
    rg_test_view_options options = {dtype, 1, update_count,
                                    .row_length = is_vector ? 48 / rg_element_size(dtype) : 3};
    validate_gpu_schedule(call, validation, options, RG_REDUCE_SUM, schedule);
    options.update_count = rg_min(update_count, schedule == RG_SCATTER_FEW ? 4 : 30);
    for (rg_reduction op = RG_REDUCE_MIN; op <= RG_REDUCE_MAX && !is_vector; op++)
        scatter_test_view(call, validation, options, op, schedule);
}

/* A third of the updates select one row: more than the loads that a work-item keeps in flight. */
void rg_validate_reduce_few(rg_call *call, rg_validation *validation)
{
    validate_reductions(call, validation, 35, RG_SCATTER_FEW);
}

void rg_validate_reduce_linked(rg_call *call, rg_validation *validation)
{
    validate_reductions(call, validation, 70, RG_SCATTER_LINKED);
}

/* The dominant row continues past its first tile. */
void rg_validate_reduce_sorted(rg_call *call, rg_validation *validation)
{
    validate_reductions(call, validation,
                        (validation->options[1] ? 3 : 6) * validation->group_size + 61,
                        RG_SCATTER_SORTED);
}

void rg_validate_reduce_atomically(rg_call *call, rg_validation *validation)
{
    const rg_test_view_options options = {RG_INT64, 1, 100, .row_length = 3};
    validate_gpu_schedule(call, validation, options, RG_REDUCE_SUM, RG_SCATTER_ATOMIC);
    for (int i = 0; i < 6; i++)
        scatter_test_view(
            call, validation,
            (rg_test_view_options){i < 3 ? RG_INT32 : RG_UINT32, 1, 100, .row_length = 1},
            (rg_reduction)(i % 3), RG_SCATTER_ATOMIC);
}
