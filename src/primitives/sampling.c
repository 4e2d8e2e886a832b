#include "primitives/sampling.h"

#include "cl/common/params/sampling.h"
#include "cl/common/tuning.h"
#include "primitives/dense.h"

#define DEFINE_GPU_KERNEL(name, source, validator)                                                 \
    RG_DEFINE_GPU_KERNEL(name, source, rg_sampling_params, .validate = (validator),                \
                         .options = {{"DTYPE", RG_FLOAT_TYPES}},                                   \
                         .flags = RG_KERNEL_COMPUTES_IN_DTYPE, .describe_error = describe_error)
#define PARAMETER_NAMES RG_ARGUMENT_NAMES("top_p", "top_k", "min_p", "temperature")

static rg_validator validate_draws, validate_short_rows, validate_long_rows, validate_cpu_rows;

static rg_status describe_error(const rg_device_error *error, const char *argument_name,
                                rg_error *err)
{
    return rg_fail(err, RG_ERROR_VALUE, "%s[%" PRId64 "] is %s, but must be %s", argument_name,
                   error->position,
                   rg_element_format((u64)error->value, (rg_dtype)error->detail).text,
                   error->limit == RG_SAMPLING_TEMPERATURE ? "a finite float32 and not negative"
                                                           : "from 0 to 1");
}

RG_DEFINE_CPU_KERNEL(sample_rows, "cl/cpu/sampling.c", .validate = validate_cpu_rows,
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE, .describe_error = describe_error);
DEFINE_GPU_KERNEL(find_max_logits, "cl/gpu/draw_tokens.cl", validate_draws);
DEFINE_GPU_KERNEL(sum_kept_weights, "cl/gpu/draw_tokens.cl", validate_draws);
DEFINE_GPU_KERNEL(draw_tokens, "cl/gpu/draw_tokens.cl", validate_draws);
DEFINE_GPU_KERNEL(count_token_distances, "cl/gpu/filter_tokens.cl", validate_long_rows);
DEFINE_GPU_KERNEL(list_candidate_tokens, "cl/gpu/filter_tokens.cl", validate_long_rows);
DEFINE_GPU_KERNEL(find_min_kept_keys, "cl/gpu/filter_tokens.cl", validate_short_rows);

typedef struct sampling_plan {
    rg_sampling_params params;
    rg_dtype dtype;
    int64_t row_count;
    bool needs_fp64;
    rg_address mask, tokens, logits, allowed, top_ps, top_ks, min_ps, temperatures, seeds, steps;
} sampling_plan;

/* Kernels read a parameter in place, whatever its type and stride. */
static rg_address bind_parameter(rg_call *call, sampling_plan *plan, rg_row_parameter *parameter,
                                 const rg_tensor *tensor)
{
    if (!tensor)
        return RG_NULL_ADDRESS;
    parameter->dtype = tensor->dtype;
    parameter->stride = tensor->rank == 1 && tensor->shape[0] > 1 ? tensor->strides[0] : 0;
    plan->needs_fp64 |= tensor->dtype == RG_FLOAT64;
    return rg_bind_view(call, tensor, RG_BIND_READ);
}

static rg_row_parameter make_float_parameter(double value)
{
    return (rg_row_parameter){as_uint((float)value), 0, RG_FLOAT32};
}

static void bind_allowed(rg_call *call, sampling_plan *plan, const rg_tensor *allowed)
{
    const int size = rg_element_size(allowed->dtype);
    if (plan->params.allowed_is_packed || size == 1) {
        plan->allowed = rg_bind_strided_rows(call, allowed, &plan->params.allowed_stride);
        plan->params.allowed_stride *= size;
    } else {
        plan->allowed = rg_bind_byte_mask(call, allowed);
        plan->params.allowed_stride = rg_count_rows(allowed) > 1 ? plan->params.length : 0;
    }
}

static sampling_plan plan_sampling(rg_call *call, rg_address output,
                                   const rg_sampling_request *request)
{
    const rg_sampling_options *options = &request->options;
    sampling_plan plan = {.params = {.length = rg_get_row_length(request->logits),
                                     .allowed_is_packed = request->allowed_is_packed,
                                     .top_p = make_float_parameter(options->top_p),
                                     .top_k = {(u64)options->top_k, 0, RG_INT64},
                                     .min_p = make_float_parameter(options->min_p),
                                     .temperature = make_float_parameter(options->temperature)},
                          .dtype = request->logits->dtype,
                          .row_count = rg_count_rows(request->logits),
                          .mask = request->seeds ? RG_NULL_ADDRESS : output,
                          .tokens = request->seeds ? output : RG_NULL_ADDRESS};
    rg_sampling_params *params = &plan.params;
    plan.logits = rg_bind_strided_rows(call, request->logits, &params->row_stride);
    if (options->allowed)
        bind_allowed(call, &plan, options->allowed);
    plan.top_ps = bind_parameter(call, &plan, &params->top_p, options->row_top_p);
    plan.top_ks = bind_parameter(call, &plan, &params->top_k, options->row_top_k);
    plan.min_ps = bind_parameter(call, &plan, &params->min_p, options->row_min_p);
    plan.temperatures = bind_parameter(call, &plan, &params->temperature, options->row_temperature);
    plan.seeds = bind_parameter(call, &plan, &params->seed, request->seeds);
    plan.steps = bind_parameter(call, &plan, &params->step, request->steps);
    return plan;
}

static bool may_use_top_k_or_top_p(const rg_sampling_options *options, int64_t length)
{
    return (options->row_temperature || options->temperature > 0) &&
           (options->row_top_p || options->row_top_k || options->top_p < 1 ||
            (options->top_k > 0 && options->top_k < length));
}

static void sample_with_gpu_kernels(rg_call *call, sampling_plan *plan,
                                    const rg_sampling_request *request, int64_t min_chunk_length)
{
    rg_sampling_params *params = &plan->params;
    const int64_t row_count = plan->row_count;
    params->chunk_length =
        rg_max(min_chunk_length,
               16 * rg_ceil_div(params->length, (int64_t)16 * RG_GPU_SAMPLING_MAX_CHUNKS));
    params->chunks_per_row = rg_max(rg_ceil_div(params->length, params->chunk_length), 1);
    const int64_t chunk_count = row_count * params->chunks_per_row;
    const bool is_filtered = may_use_top_k_or_top_p(&request->options, params->length);
    const bool lists_candidates = is_filtered && params->chunks_per_row > 1;
    const rg_address states =
        rg_allocate_scratch(call, row_count * (int64_t)sizeof(rg_sampling_state));
    const rg_address chunks =
        rg_allocate_scratch(call, chunk_count * (int64_t)sizeof(rg_sampling_chunk));
    rg_address histograms = RG_NULL_ADDRESS, candidates = RG_NULL_ADDRESS;
    if (lists_candidates) {
        histograms =
            rg_allocate_scratch(call, row_count * call->group_size * RG_GPU_BINS_PER_ITEM * 8);
        candidates = rg_allocate_scratch(call, row_count * params->length * 4);
    }
#define LAUNCH(name, count, ...)                                                                   \
    RG_LAUNCH_GPU(call, name,                                                                      \
                  RG_BUFFERS(states, chunks, plan->logits, plan->allowed, __VA_ARGS__),            \
                  .params = params, .options = {plan->dtype}, PARAMETER_NAMES,                     \
                  .needs_fp64 = plan->needs_fp64, .group_count = (count))
    LAUNCH(find_max_logits, chunk_count, histograms, plan->top_ps, plan->top_ks, plan->min_ps,
           plan->temperatures, plan->seeds, plan->steps);
    if (lists_candidates) {
        LAUNCH(count_token_distances, chunk_count, histograms);
        LAUNCH(list_candidate_tokens, chunk_count, candidates, histograms);
    }
    if (is_filtered)
        LAUNCH(find_min_kept_keys, row_count, candidates);
    LAUNCH(sum_kept_weights, chunk_count, plan->mask);
    if (request->seeds)
        LAUNCH(draw_tokens, row_count, plan->tokens);
}

static void run_sampling(rg_call *call, rg_address output, const rg_sampling_request *request,
                         int64_t min_gpu_chunk_length)
{
    sampling_plan plan = plan_sampling(call, output, request);
    if (call->uses_gpu_kernels)
        sample_with_gpu_kernels(call, &plan, request, min_gpu_chunk_length);
    else
        RG_LAUNCH_CPU(call, sample_rows,
                      RG_BUFFERS(plan.mask, plan.tokens, plan.logits, plan.allowed, plan.top_ps,
                                 plan.top_ks, plan.min_ps, plan.temperatures, plan.seeds,
                                 plan.steps),
                      .params = &plan.params, .options = {plan.dtype}, PARAMETER_NAMES,
                      .needs_fp64 = plan.needs_fp64, .item_count = plan.row_count,
                      .item_bytes = RG_CPU_SAMPLING_TOKEN_BYTES * (plan.params.length + 64));
}

void rg_run_sampling(rg_call *call, rg_address output, const rg_sampling_request *request)
{
    run_sampling(call, output, request, RG_GPU_SAMPLING_CHUNK_LENGTH * call->group_size);
}

static const rg_tensor *create_test_parameter(rg_validation *validation, rg_dtype dtype,
                                              const void *values)
{
    const rg_tensor *tensor =
        rg_create_test_tensor(validation, RG_DATA_ZEROS, dtype, 1, (int64_t[]){3});
    memcpy(tensor->data, values, 3 * (size_t)rg_element_size(dtype));
    return tensor;
}

/* The mask with a byte `allowed` and one greedy row; int32 tokens with a packed `allowed`; and
 * int64 tokens. With is_filtered, the rows have top_k, top_p and both. */
static void run_test_requests(rg_call *call, rg_validation *validation, bool is_filtered,
                              int64_t chunk_length)
{
    enum { LENGTH = 203 };
    const rg_scores scores = rg_create_test_scores(validation, RG_ROWS_FULL, LENGTH);
    for (int form = 0; form < 3; form++) {
        rg_sampling_request request = {.logits = scores.tensor,
                                       .options = RG_SAMPLING_DEFAULTS,
                                       .allowed_is_packed = form == 1};
        request.options.min_p = 0.02 * form;
        request.options.row_temperature =
            create_test_parameter(validation, RG_FLOAT32, (float[]){0.3F, (float)form, 1});
        if (is_filtered) {
            request.options.row_top_k =
                create_test_parameter(validation, RG_INT32, (int32_t[]){20 * form, 30, 150});
            request.options.row_top_p =
                create_test_parameter(validation, RG_FLOAT32, (float[]){0.6F, 1, 0.5F});
        }
        if (form < 2)
            request.options.allowed = rg_create_test_tensor(
                validation, form ? RG_DATA_BITS : RG_DATA_MASK, form ? RG_INT32 : RG_UINT8, 2,
                (int64_t[]){3, form ? rg_ceil_div(LENGTH, 32) : LENGTH});
        if (form > 0)
            request.seeds = request.steps =
                rg_create_test_tensor(validation, RG_DATA_BITS, RG_INT64, 1, (int64_t[]){3});
        const rg_address output = form == 0
                                      ? rg_create_test_mask(validation, &scores)
                                      : rg_create_test_buffer(validation, RG_DATA_BITS,
                                                              form == 1 ? RG_INT32 : RG_INT64, 3);
        run_sampling(call, output, &request, chunk_length);
    }
}

static void validate_draws(rg_call *call, rg_validation *validation)
{
    run_test_requests(call, validation, false, 128);
}

static void validate_short_rows(rg_call *call, rg_validation *validation)
{
    run_test_requests(call, validation, true, 256);
}

static void validate_long_rows(rg_call *call, rg_validation *validation)
{
    run_test_requests(call, validation, true, 128);
}

static void validate_cpu_rows(rg_call *call, rg_validation *validation)
{
    validate_draws(call, validation);
    validate_short_rows(call, validation);
}
