#include "primitives/index_map.h"

rg_address rg_build_index_map(rg_call *call, rg_index_map *map,
                              const rg_operand_dimension *dimensions, int rank)
{
    *map = (rg_index_map){.divided_rank = rank - 1};
    memcpy(map->slowest_strides, dimensions[rank - 1].strides, sizeof map->slowest_strides);
    const int64_t table_length = map->divided_rank - RG_MAP_INLINE_RANK;
    rg_address address = RG_NULL_ADDRESS;
    rg_map_dimension *table =
        table_length > 0 ? rg_allocate_table(call, &address, table_length * (int64_t)sizeof *table)
                         : NULL;
    for (int d = 0; d < map->divided_rank && (d < RG_MAP_INLINE_RANK || table); d++) {
        rg_map_dimension *entry =
            d < RG_MAP_INLINE_RANK ? &map->dimensions[d] : &table[d - RG_MAP_INLINE_RANK];
        entry->size = rg_make_divisor_64((u64)dimensions[d].size);
        memcpy(entry->strides, dimensions[d].strides, sizeof entry->strides);
    }
    return address;
}

bool rg_allows_vectors(const rg_call *call, const rg_vector_operands *operands,
                       const rg_operand_dimension *dimensions, int rank, int length)
{
    if (rank > 1 && dimensions[0].size % length != 0)
        return false;
    for (int i = 0; i < RG_MAP_OPERAND_COUNT; i++) {
        const int64_t stride = dimensions[0].strides[i], bytes = stride * length;
        if (operands->element_sizes[i] == 0 || (i > 0 && stride == 0))
            continue;
        if (stride != operands->element_sizes[i] ||
            rg_get_alignment(call, operands->addresses[i]) < bytes)
            return false;
        for (int d = 1; d < rank; d++) {
            if (dimensions[d].strides[i] % bytes != 0)
                return false;
        }
    }
    return true;
}

int64_t rg_plan_vectors(const rg_call *call, rg_vector_plan *plan,
                        const rg_operand_dimension *dimensions, int rank, int length,
                        int item_count)
{
    *plan = (rg_vector_plan){.element_count = 1, .vector_length = (u32)length};
    for (int d = 0; d < rank; d++)
        plan->element_count *= dimensions[d].size;
    for (int i = 0; i < RG_MAP_OPERAND_COUNT; i++)
        plan->broadcast_operands |= (u32)(dimensions[0].strides[i] == 0) << i;
    const int64_t tile_items = item_count * call->group_size;
    plan->vector_end = length > 1 ? plan->element_count / length * length : 0;
    const int64_t vector_group_count = rg_ceil_div(plan->vector_end / length, tile_items);
    plan->vector_group_count = (u32)vector_group_count;
    return vector_group_count + rg_ceil_div(plan->element_count - plan->vector_end, tile_items);
}
