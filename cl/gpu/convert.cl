/* Conversion of contiguous elements between types. A vector is 16 bytes of the wider type. Build
 * option: SOURCE_TYPE. */
#include "cl/common/params/convert.h"
#include "cl/common/tuning.h"
#include "cl/gpu/index_map.h"

#define ITEM_COUNT RG_GPU_ELEMENTWISE_ITEM_COUNT
#define SOURCE_SIZE ((uint)rg_element_size(SOURCE_TYPE))

/* In a tile of single elements, a packet's other elements are zero, which always fits. */
RG_INLINE uint4 convert_packet(uint4 packet, int target_type, uint *is_invalid)
{
    const uint target_size = rg_element_size(target_type);
    uint4 result = 0;
    RG_EACH_ITEM (j, 16) {
        if (j * target_size < 16 && j * SOURCE_SIZE < 16)
            result = rg_insert_packet_element(
                result, j, target_size,
                rg_convert_checked(rg_get_packet_element(packet, j, SOURCE_SIZE), SOURCE_TYPE,
                                   target_type, is_invalid));
    }
    return result;
}

#define CONVERT_PACKETS(target_type)                                                               \
    case target_type:                                                                              \
        RG_EACH_ITEM (k, ITEM_COUNT)                                                               \
            packets[k] = convert_packet(packets[k], target_type, &is_invalid);                     \
        break;

RG_GPU_KERNEL convert_elements(RG_BUFFER(uchar, destination), RG_BUFFER(const uchar, source),
                               const rg_convert_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(destination);
    RG_BIND(source);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    const rg_vector_tile tile = rg_get_vector_tile(&params.plan, ITEM_COUNT);
    const uint target_size = rg_element_size(params.target_type);
    uint4 packets[ITEM_COUNT];
    uint is_invalid = 0;
    RG_WITH_PACKET_BYTES(tile.length * SOURCE_SIZE,
                         RG_EACH_ITEM (k, ITEM_COUNT) packets[k] = rg_load_packet(
                             source + rg_get_item_index(tile, k) * SOURCE_SIZE, packet_bytes);)
    switch (params.target_type) {
        RG_EACH_TARGET_TYPE(CONVERT_PACKETS)
    default: break;
    }
    RG_WITH_PACKET_BYTES(
        tile.length * target_size, RG_EACH_ITEM (k, ITEM_COUNT) {
            if (rg_has_item(tile, k))
                rg_store_packet(destination + rg_get_item_index(tile, k) * target_size,
                                packet_bytes, packets[k]);
        })
#pragma unroll 1
    for (uint k = 0; is_invalid && k < ITEM_COUNT; k++) {
        const long index = rg_get_item_index(tile, k);
        rg_report_unconvertible(&status, &params, source, SOURCE_TYPE, index, index + tile.length);
    }
}
