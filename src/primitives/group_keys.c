#include "primitives/group_keys.h"

#include "cl/common/numeric.h"
#include "cl/common/params/group_keys.h"
#include "cl/common/tuning.h"
#include "primitives/radix_sort.h"
#include "primitives/scan.h"
#include "runtime/validation.h"

#define DEFINE_CPU_KERNEL(name)                                                                    \
    RG_DEFINE_CPU_KERNEL(name, "cl/cpu/group_keys.c", .validate = validate_counting)
#define DEFINE_GPU_KERNEL(name, validator)                                                         \
    RG_DEFINE_GPU_KERNEL(name, "cl/gpu/group_keys.cl", rg_group_params, .validate = (validator))

static rg_validator validate_counting, validate_sorting;

DEFINE_CPU_KERNEL(count_group_keys);
DEFINE_CPU_KERNEL(scan_groups);
DEFINE_CPU_KERNEL(assign_slots);
DEFINE_GPU_KERNEL(count_group_keys, validate_counting);
DEFINE_GPU_KERNEL(assign_slots, validate_counting);
DEFINE_GPU_KERNEL(normalize_group_keys, validate_sorting);
DEFINE_GPU_KERNEL(find_sorted_groups, validate_sorting);
DEFINE_GPU_KERNEL(assign_sorted_slots, validate_sorting);

static void count_on_cpu(rg_call *call, const rg_key_grouping *g, rg_group_params *params)
{
    /* With at least four keys for each group in a tile, the counts are smaller than the keys. */
    const int64_t tile_length = rg_max(rg_get_items_per_task(call, 8), 4 * g->group_count);
    params->tile_count = rg_ceil_div(g->key_count, tile_length);
    const rg_address counts = rg_allocate_scratch(call, 8 * params->tile_count * g->group_count);
    RG_LAUNCH_CPU(call, count_group_keys, RG_BUFFERS(counts, g->keys), .params = params,
                  .argument_name = "keys", .item_count = g->key_count,
                  .items_per_task = tile_length);
    RG_LAUNCH_CPU(call, scan_groups, RG_BUFFERS(g->order, g->offsets, counts), .params = params,
                  .item_count = 1);
    RG_LAUNCH_CPU(call, assign_slots, RG_BUFFERS(g->order, g->inverse, counts, g->keys),
                  .params = params, .item_count = g->key_count, .items_per_task = tile_length);
}

static void count_on_gpu(rg_call *call, const rg_key_grouping *g, rg_group_params *params)
{
    rg_address counts = RG_NULL_ADDRESS;
    params->group_divisor = rg_make_divisor_32((u32)rg_max(g->group_count, 1));
    if (params->tile_count > 1) {
        counts = rg_allocate_scratch(call, 4 * params->tile_count * g->group_count);
        RG_LAUNCH_GPU(call, count_group_keys, RG_BUFFERS(counts, g->keys), .params = params,
                      .argument_name = "keys", .group_count = params->tile_count);
    }
    const int64_t item_count =
        rg_max(g->key_count, g->slot_count / RG_GPU_GROUP_SLOT_ITEM_COUNT + 1);
    RG_LAUNCH_GPU(call, assign_slots, RG_BUFFERS(g->order, g->inverse, g->offsets, counts, g->keys),
                  .params = params, .argument_name = "keys",
                  .group_count = rg_ceil_div(item_count, call->group_size));
}

static void sort_on_gpu(rg_call *call, const rg_key_grouping *g, const rg_group_params *params)
{
    const rg_address groups = rg_allocate_integers(call, g->key_count, g->group_count);
    const rg_address sorted_order = rg_allocate_integers(call, g->key_count, g->key_count);
    const rg_address ranges = rg_allocate_scratch(call, 16 * g->group_count);
    const rg_address padded_sizes = rg_allocate_scratch(call, 8 * g->group_count);
    RG_LAUNCH_GPU(call, normalize_group_keys, RG_BUFFERS(groups, g->inverse, g->keys),
                  .params = params, .argument_name = "keys",
                  .group_count = rg_ceil_div(g->key_count, call->group_size));
    rg_address sorted_groups;
    rg_sort(call, sorted_order, &sorted_groups,
            (rg_sort_keys){groups, g->key_count,
                           .varying = ~(u64)0 >> rg_leading_zeros((u64)g->group_count | 1)});
    RG_LAUNCH_GPU(call, find_sorted_groups, RG_BUFFERS(ranges, padded_sizes, sorted_groups),
                  .params = params, .group_count = rg_ceil_div(g->group_count, call->group_size));
    rg_prefix_sum(call, g->offsets, padded_sizes, g->group_count, "offsets");
    RG_LAUNCH_GPU(call, assign_sorted_slots,
                  RG_BUFFERS(g->order, g->inverse, g->offsets, ranges, sorted_order),
                  .params = params, .group_count = rg_ceil_div(g->slot_count, call->group_size));
}

void rg_group_keys(rg_call *call, const rg_key_grouping *grouping)
{
    rg_group_params params = {grouping->key_count, grouping->keys_per_row, grouping->group_count,
                              grouping->multiple_of, .slot_count = grouping->slot_count};
    if (!call->uses_gpu_kernels) {
        count_on_cpu(call, grouping, &params);
        return;
    }
    const int64_t tile_length = RG_GPU_GROUP_ITEM_COUNT * call->group_size;
    params.tile_count = rg_ceil_div(params.key_count, tile_length);
    if (params.group_count <= tile_length && params.tile_count <= RG_GPU_GROUP_MAX_TILES &&
        params.tile_count * params.group_count <= RG_GPU_GROUP_MAX_COUNTS)
        count_on_gpu(call, grouping, &params);
    else
        sort_on_gpu(call, grouping, &params);
}

/* Rows of two keys, which are below 4 or dropped, in groups that are padded to a multiple of 3. */
static void group_test_keys(rg_call *call, rg_validation *validation, rg_dtype dtype,
                            int64_t key_count, int64_t group_count)
{
    const rg_tensor *keys =
        rg_create_test_tensor(validation, RG_DATA_INDICES, dtype, 1, &key_count);
    const int size = rg_element_size(dtype);
    for (int64_t i = 0; i < key_count; i++)
        rg_store(keys->data, i, size, rg_load(keys->data, i, size) % 5 - 1);
    rg_key_grouping grouping = {.keys = rg_bind_input(call, keys),
                                .key_count = key_count,
                                .keys_per_row = 2,
                                .group_count = group_count,
                                .multiple_of = 3,
                                .slot_count = key_count + 2 * group_count};
    grouping.order = rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, grouping.slot_count);
    grouping.inverse = rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, key_count);
    grouping.offsets = rg_create_test_buffer(validation, RG_DATA_ZEROS, dtype, group_count + 1);
    rg_group_keys(call, &grouping);
}

/* One GPU tile, and several. */
static void validate_counting(rg_call *call, rg_validation *validation)
{
    const int64_t tile_length = RG_GPU_GROUP_ITEM_COUNT * validation->group_size;
    group_test_keys(call, validation, RG_INT32, rg_min(tile_length, 70), 4);
    group_test_keys(call, validation, RG_INT64, tile_length + 150, 4);
}

static void validate_sorting(rg_call *call, rg_validation *validation)
{
    for (rg_dtype dtype = RG_INT32; dtype <= RG_INT64; dtype++)
        group_test_keys(call, validation, dtype, 70,
                        RG_GPU_GROUP_ITEM_COUNT * validation->group_size + 1);
}
