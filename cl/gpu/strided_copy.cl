/* Copies and fills of strided views. The access width is uniform in a work-group and is no build
 * option, so one program serves every type. */
#include "cl/common/params/strided_copy.h"
#include "cl/common/tuning.h"
#include "cl/gpu/index_map.h"

#define ITEM_COUNT RG_GPU_COPY_ITEM_COUNT

RG_GPU_KERNEL copy_strided(RG_BUFFER(uchar, destination), RG_BUFFER(const uchar, source),
                           RG_BUFFER(const rg_map_dimension, table),
                           const rg_gpu_copy_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(destination);
    RG_BIND(source);
    RG_BIND(table);
    if (rg_begin_kernel(status_buffer, &launch_info).is_skipped)
        return;
    const rg_vector_tile tile = rg_get_vector_tile(&params.plan, ITEM_COUNT);
    const uint element_size = (uint)params.element_size, bytes = tile.length * element_size;
    const bool is_broadcast = params.plan.broadcast_operands & 2;
    long2 offsets[ITEM_COUNT];
    uint4 packets[ITEM_COUNT];
    RG_EACH_ITEM (k, ITEM_COUNT)
        offsets[k] = rg_map_index(&params.map, table, rg_get_item_index(tile, k)).xy;

    if (source_view.is_null) {
        RG_EACH_ITEM (k, ITEM_COUNT)
            packets[k] = rg_make_packet(params.pattern).xyxy;
    } else {
        RG_WITH_PACKET_BYTES(is_broadcast ? element_size : bytes,
                             RG_EACH_ITEM (k, ITEM_COUNT) packets[k] =
                                 rg_load_packet(source + offsets[k].y, packet_bytes);)
        RG_EACH_ITEM (k, ITEM_COUNT) {
            if (is_broadcast)
                packets[k] = rg_broadcast_packet(packets[k], element_size);
        }
    }
    RG_WITH_PACKET_BYTES(
        bytes, RG_EACH_ITEM (k, ITEM_COUNT) {
            if (rg_has_item(tile, k))
                rg_store_packet(destination + offsets[k].x, packet_bytes, packets[k]);
        })
}
