#include "primitives/radix_sort.h"

#include "cl/common/params/radix_sort.h"
#include "cl/common/tuning.h"
#include "primitives/scan.h"
#include "runtime/validation.h"

#define CPU_SOURCE "cl/cpu/radix_sort.c"
#define GPU_SOURCE "cl/gpu/radix_sort.cl"

static rg_validator validate_passes, validate_few_keys;

RG_DEFINE_CPU_KERNEL(count_digits, CPU_SOURCE, .validate = validate_passes);
RG_DEFINE_CPU_KERNEL(move_by_digit, CPU_SOURCE, .validate = validate_passes);
RG_DEFINE_GPU_KERNEL(count_digits, GPU_SOURCE, rg_sort_params, .validate = validate_passes);
RG_DEFINE_GPU_KERNEL(scan_digit_counts, GPU_SOURCE, rg_sort_params, .validate = validate_passes);
RG_DEFINE_GPU_KERNEL(move_by_digit, GPU_SOURCE, rg_sort_params, .validate = validate_passes);
RG_DEFINE_GPU_KERNEL(sort_few_keys, GPU_SOURCE, rg_sort_params, .validate = validate_few_keys);

typedef struct sort_arrays {
    rg_address order, keys;
} sort_arrays;

static void run_gpu_pass(rg_call *call, const rg_sort_params *params, rg_address counts,
                         sort_arrays output, sort_arrays input)
{
    RG_LAUNCH_GPU(call, count_digits, RG_BUFFERS(counts, input.keys), .params = params,
                  .group_count = params->tile_count);
    RG_LAUNCH_GPU(call, scan_digit_counts, RG_BUFFERS(counts), .params = params,
                  .group_count =
                      params->is_scanned ? 1 << RG_GPU_SORT_DIGIT_BITS(call->group_size) : 0);
    RG_LAUNCH_GPU(call, move_by_digit,
                  RG_BUFFERS(output.order, output.keys, input.order, input.keys, counts),
                  .params = params, .group_count = params->tile_count);
}

static void run_cpu_pass(rg_call *call, const rg_sort_params *params, int64_t tile_length,
                         rg_address starts, sort_arrays output, sort_arrays input)
{
    const rg_address counts = rg_advance_address(starts, 8);
    RG_LAUNCH_CPU(call, count_digits, RG_BUFFERS(counts, input.keys), .params = params,
                  .item_count = params->key_count, .items_per_task = tile_length);
    rg_prefix_sum(call, starts, counts, params->tile_count << params->bit_count, "keys");
    RG_LAUNCH_CPU(call, move_by_digit,
                  RG_BUFFERS(output.order, output.keys, input.order, input.keys, starts),
                  .params = params, .item_count = params->key_count, .items_per_task = tile_length);
}

static rg_address allocate_keys(rg_call *call, const rg_sort_keys *keys)
{
    return rg_allocate_integers(call, keys->count, keys->keys.is_int32 ? 0 : INT64_MAX);
}

/* All significant bits, as one digit. */
static rg_sort_params describe_keys(const rg_sort_keys *keys)
{
    const int shift = rg_trailing_zeros(keys->varying ? keys->varying : 1);
    return (rg_sort_params){keys->bias, keys->flip, keys->count, .shift = shift,
                            .bit_count = 64 - rg_leading_zeros(keys->varying | 1) - shift};
}

/* Writes result.order, and result.keys if `keeps_keys`. */
static void run_passes(rg_call *call, sort_arrays result, bool keeps_keys, const rg_sort_keys *keys,
                       int64_t max_unscanned_tiles)
{
    const int64_t count = keys->count;
    /* On a CPU, few keys do not repay clearing and scanning many digits. */
    const int max_bits = call->uses_gpu_kernels ? RG_GPU_SORT_DIGIT_BITS(call->group_size)
                                                : (int)rg_clamp(63 - rg_leading_zeros((u64)count),
                                                                RG_CPU_SORT_MIN_DIGIT_BITS,
                                                                RG_CPU_SORT_MAX_DIGIT_BITS);
    const int64_t tile_length = call->uses_gpu_kernels
                                    ? RG_GPU_SORT_ITEM_COUNT * call->group_size
                                    : rg_max(rg_get_items_per_task(call, 2), 4 << max_bits);
    rg_sort_params params = describe_keys(keys);
    const int pass_count = (int)rg_ceil_div(params.bit_count, max_bits);
    const int end_bit = params.shift + params.bit_count;
    params.bit_count = (int)rg_ceil_div(params.bit_count, pass_count);
    params.tile_count = rg_ceil_div(count, tile_length);
    params.is_scanned = params.tile_count > max_unscanned_tiles;
    const rg_address counts =
        call->uses_gpu_kernels
            ? rg_allocate_integers(call, (params.tile_count + 1) << max_bits, count)
            : rg_allocate_scratch(call, 8 * ((params.tile_count << params.bit_count) + 1));

    /* Passes alternate between two pairs of arrays, and the last one writes the result. */
    sort_arrays outputs[2] = {result, {RG_NULL_ADDRESS, RG_NULL_ADDRESS}};
    if (pass_count > 1)
        outputs[1] =
            (sort_arrays){rg_allocate_integers(call, count, count), allocate_keys(call, keys)};
    if (pass_count > 2 && !keeps_keys)
        outputs[0].keys = allocate_keys(call, keys);
    sort_arrays input = {RG_NULL_ADDRESS, keys->keys};
    for (int remaining = pass_count - 1; remaining >= 0; remaining--) {
        const sort_arrays output = remaining > 0 ? outputs[remaining % 2] : result;
        if (call->uses_gpu_kernels)
            run_gpu_pass(call, &params, counts, output, input);
        else
            run_cpu_pass(call, &params, tile_length, counts, output, input);
        input = output;
        params.shift += params.bit_count;
        params.bit_count = (int)rg_min(params.bit_count, end_bit - params.shift);
    }
}

static void sort_keys(rg_call *call, sort_arrays result, bool keeps_keys, const rg_sort_keys *keys)
{
    if (call->uses_gpu_kernels && keys->count <= RG_GPU_SORT_FEW_ITEM_COUNT * call->group_size) {
        const rg_sort_params params = describe_keys(keys);
        RG_LAUNCH_GPU(call, sort_few_keys, RG_BUFFERS(result.order, result.keys, keys->keys),
                      .params = &params, .group_count = rg_ceil_div(keys->count, call->group_size));
    } else if (keys->count > 0) {
        run_passes(call, result, keeps_keys, keys, RG_GPU_SORT_UNSCANNED_TILES);
    }
}

void rg_sort(rg_call *call, rg_address order, rg_address *sorted_keys, rg_sort_keys keys)
{
    const sort_arrays result = {order, sorted_keys ? allocate_keys(call, &keys) : RG_NULL_ADDRESS};
    sort_keys(call, result, sorted_keys != NULL, &keys);
    if (sorted_keys)
        *sorted_keys = result.keys;
}

static sort_arrays create_test_result(rg_validation *validation, rg_dtype dtype, int64_t count)
{
    const rg_address order = rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, count);
    return (sort_arrays){order, rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, count)};
}

/* Two passes over two tiles, without and with the scan of the counts. */
static void validate_passes(rg_call *call, rg_validation *validation)
{
    const int64_t count = RG_GPU_SORT_ITEM_COUNT * validation->group_size + 301;
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        const rg_sort_keys keys = {rg_create_test_buffer(validation, RG_DATA_BITS, dtype, count),
                                   count, 5, dtype == RG_INT32 ? 0 : ~(u64)0, 0x3ff8};
        run_passes(call, create_test_result(validation, dtype, count), true, &keys,
                   dtype == RG_INT32 ? count : 0);
    }
}

static void validate_few_keys(rg_call *call, rg_validation *validation)
{
    const int64_t count = rg_min(RG_GPU_SORT_FEW_ITEM_COUNT * validation->group_size, 100);
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++) {
        const rg_sort_keys keys = {rg_create_test_buffer(validation, RG_DATA_BITS, dtype, count),
                                   count, 5, ~(u64)0, dtype == RG_INT32 ? 0x70 : ~(u64)0};
        sort_keys(call, create_test_result(validation, dtype, count), true, &keys);
    }
}
