/* Kernels that build and apply masks, on broadcast and strided operands. A vector is 16 bytes of
 * elements. Build option: ELEMENT_SIZE. */
#include "cl/common/params/elementwise.h"
#include "cl/common/tuning.h"
#include "cl/gpu/index_map.h"

#define ITEM_COUNT RG_GPU_ELEMENTWISE_ITEM_COUNT
#define VECTOR_LENGTH (16 / ELEMENT_SIZE)

typedef struct {
    __global uchar *output;
    __global const uchar *a, *b, *mask; /* a and b may be null */
    __global const rg_map_dimension *table;
} operand_buffers;

/* Loads the items of an input. Its elements are not used here, so all loads are in flight at once.
 */
#define LOAD_INPUT(packets, data, operand, component, element_size)                                \
    if (length > 1 && (params->plan.broadcast_operands >> (operand)&1)) {                          \
        RG_EACH_ITEM (k, ITEM_COUNT)                                                               \
            packets[k] = rg_broadcast_packet(                                                      \
                rg_load_packet(data + offsets[k].component, element_size), element_size);          \
    } else {                                                                                       \
        RG_EACH_ITEM (k, ITEM_COUNT)                                                               \
            packets[k] = rg_load_packet(data + offsets[k].component, length * (element_size));     \
    }

/* 1 in each byte that is not zero, and 0 in the others. */
RG_INLINE uint4 normalize_bools(uint4 bytes)
{
    return (((bytes & 0x7f7f7f7fU) + 0x7f7f7f7fU) | bytes) >> 7 & 0x01010101U;
}

/* Four bools to an instruction: a byte's result is that of whichever of the four cases it is in. */
RG_INLINE uint4 compare_bools(const rg_truth_table *table, uint4 a, uint4 b)
{
    const uint4 a_true = normalize_bools(a), b_true = normalize_bools(b);
    uint4 result = 0;
    RG_EACH_ITEM (i, 4) {
        const uint4 matches = (i / 2 ? a_true : ~a_true) & (i % 2 ? b_true : ~b_true) & 0x01010101U;
        result |= matches * (uint)rg_compare_elements(i / 2, i % 2, table, false, 1);
    }
    return result;
}

RG_INLINE uint4 compute_packet(int op, const rg_elementwise_constants *constants, bool is_integer,
                               uint4 a, uint4 b, uint4 mask, uint length)
{
    if (op == RG_ELEMENTWISE_COMPARE && !is_integer && VECTOR_LENGTH == 16)
        return compare_bools(&constants->truth_table, a, b);
    uint4 result = 0;
    RG_EACH_ITEM (j, VECTOR_LENGTH) {
        if (j < length)
            result = rg_insert_packet_element(
                result, j, rg_get_elementwise_output_size(op, ELEMENT_SIZE),
                rg_compute_element(op, constants, is_integer,
                                   rg_get_packet_element(a, j, ELEMENT_SIZE),
                                   rg_get_packet_element(b, j, ELEMENT_SIZE),
                                   (uchar)rg_get_packet_element(mask, j, 1), ELEMENT_SIZE));
    }
    return result;
}

/* Stores the selected elements of `a`: as one vector if all are selected. */
RG_INLINE void store_selected(int op, __global uchar *output, uint4 a, uint4 b, uint4 mask,
                              uint length)
{
    uint selected = 0;
    RG_EACH_ITEM (j, VECTOR_LENGTH) {
        if (j < length)
            selected |= (uint)rg_is_stored(op, rg_get_packet_element(a, j, ELEMENT_SIZE),
                                           rg_get_packet_element(b, j, ELEMENT_SIZE),
                                           (uchar)rg_get_packet_element(mask, j, 1))
                        << j;
    }
    if (selected == (1U << length) - 1) {
        rg_store_packet(output, length * ELEMENT_SIZE, a);
    } else if (length > 1) {
        RG_EACH_ITEM (j, VECTOR_LENGTH) {
            if (selected >> j & 1)
                rg_store(output, j, ELEMENT_SIZE, rg_get_packet_element(a, j, ELEMENT_SIZE));
        }
    }
}

/* `length` is the tile's, as a constant. */
RG_INLINE void compute_tile(int op, const rg_gpu_elementwise_params *params,
                            const operand_buffers *buffers, const long4 *offsets,
                            rg_vector_tile tile, uint length)
{
    const rg_elementwise_constants *constants = &params->constants;
    const bool is_choice = op == RG_ELEMENTWISE_CHOOSE, is_fill = op == RG_ELEMENTWISE_FILL_MASKED;
    uint4 a[ITEM_COUNT], b[ITEM_COUNT], mask[ITEM_COUNT];
    RG_EACH_ITEM (k, ITEM_COUNT) {
        a[k] = rg_make_packet(constants->a).xyxy;
        b[k] = rg_make_packet(constants->b).xyxy;
        mask[k] = 0;
    }
    if (is_choice ? buffers->a != 0 : !is_fill) {
        LOAD_INPUT(a, buffers->a, RG_OPERAND_A, y, ELEMENT_SIZE)
    }
    if (is_choice ? buffers->b != 0 : !is_fill && op != RG_ELEMENTWISE_TEST_RANGE) {
        LOAD_INPUT(b, buffers->b, RG_OPERAND_B, z, ELEMENT_SIZE)
    }
    if (is_choice || is_fill) {
        LOAD_INPUT(mask, buffers->mask, RG_OPERAND_MASK, w, 1)
    }
    RG_EACH_ITEM (k, ITEM_COUNT) {
        if (!rg_has_item(tile, k))
            continue;
        __global uchar *output = buffers->output + offsets[k].x;
        const uint bytes = length * rg_get_elementwise_output_size(op, ELEMENT_SIZE);
        if (rg_is_conditional_store(op))
            store_selected(op, output, a[k], b[k], mask[k], length);
        else if (op == RG_ELEMENTWISE_COMPARE && constants->truth_table.is_integer)
            rg_store_packet(output, bytes,
                            compute_packet(op, constants, true, a[k], b[k], mask[k], length));
        else
            rg_store_packet(output, bytes,
                            compute_packet(op, constants, false, a[k], b[k], mask[k], length));
    }
}

RG_INLINE void compute_group(int op, const rg_gpu_elementwise_params *params,
                             const operand_buffers *buffers)
{
    const rg_vector_tile tile = rg_get_vector_tile(&params->plan, ITEM_COUNT);
    long4 offsets[ITEM_COUNT];
    RG_EACH_ITEM (k, ITEM_COUNT)
        offsets[k] = rg_map_index(&params->map, buffers->table, rg_get_item_index(tile, k));
    if (tile.length > 1)
        compute_tile(op, params, buffers, offsets, tile, VECTOR_LENGTH);
    else
        compute_tile(op, params, buffers, offsets, tile, 1);
}

#define DEFINE_KERNEL(name, op)                                                                    \
    RG_GPU_KERNEL name(RG_BUFFER(uchar, output), RG_BUFFER(const uchar, a),                        \
                       RG_BUFFER(const uchar, b), RG_BUFFER(const uchar, mask),                    \
                       RG_BUFFER(const rg_map_dimension, table),                                   \
                       const rg_gpu_elementwise_params params, RG_STATUS_PARAMETERS)               \
    {                                                                                              \
        RG_BIND(output);                                                                           \
        RG_BIND_OPTIONAL(a);                                                                       \
        RG_BIND_OPTIONAL(b);                                                                       \
        RG_BIND(mask);                                                                             \
        RG_BIND(table);                                                                            \
        const operand_buffers buffers = {output, a, b, mask, table};                               \
        if (!rg_begin_kernel(status_buffer, &launch_info).is_skipped)                              \
            compute_group(op, &params, &buffers);                                                  \
    }

DEFINE_KERNEL(test_key_range, RG_ELEMENTWISE_TEST_RANGE)
DEFINE_KERNEL(compare_elements, RG_ELEMENTWISE_COMPARE)
DEFINE_KERNEL(choose_elements, RG_ELEMENTWISE_CHOOSE)
DEFINE_KERNEL(fill_masked, RG_ELEMENTWISE_FILL_MASKED)
DEFINE_KERNEL(store_changed, RG_ELEMENTWISE_STORE_CHANGED)
