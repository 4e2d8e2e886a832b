/* Transposes square tiles through local memory, so that both global accesses are coalesced. Columns
 * are contiguous in the destination and rows in the source. Build option: ELEMENT_SIZE. */
#include "cl/common/params/strided_copy.h"
#include "cl/common/tuning.h"
#include "cl/gpu/index_map.h"

#define SIDE RG_GPU_TRANSPOSE_SIDE(ELEMENT_SIZE)
#define VECTOR_LENGTH (16 / ELEMENT_SIZE)
#define SIDE_VECTORS (SIDE / VECTOR_LENGTH)
#define TILE_VECTORS (SIDE * SIDE_VECTORS)
#define ITEM_COUNT (TILE_VECTORS / 256)
#define PADDING_WORDS (ELEMENT_SIZE == 8 ? 2 : 1)

typedef RG_WORD_TYPE(ELEMENT_SIZE) element;

/* The 32-bit word at which a column starts in local memory. The padding and the skew spread columns
 * that are VECTOR_LENGTH apart over all banks. */
#define COLUMN_START(column) ((column) * (4 * SIDE_VECTORS + PADDING_WORDS) + (column) / 32 * 2)

RG_INLINE __local element *get_column(__local uint *tile, uint column)
{
    return (__local element *)(tile + COLUMN_START(column));
}

RG_INLINE void load_vectors(__local uint *tile, __global const uchar *source, long column_stride,
                            uint column_count, uint row_count)
{
    for (uint first = LOCAL_ID; first < TILE_VECTORS; first += ITEM_COUNT * GROUP_SIZE) {
        uint4 packets[ITEM_COUNT];
        RG_EACH_ITEM (k, ITEM_COUNT) {
            const uint index = first + k * GROUP_SIZE, column = index / SIDE_VECTORS,
                       row = index % SIDE_VECTORS * VECTOR_LENGTH;
            const bool is_inside = column < column_count && row < row_count;
            packets[k] = rg_load_packet(
                source + (is_inside ? column * column_stride + row * ELEMENT_SIZE : 0), 16);
        }
        RG_EACH_ITEM (k, ITEM_COUNT) {
            const uint index = first + k * GROUP_SIZE;
            vstore4(packets[k], index % SIDE_VECTORS, tile + COLUMN_START(index / SIDE_VECTORS));
        }
    }
}

RG_INLINE void store_vectors(__global uchar *destination, long row_stride, __local uint *tile,
                             uint column_count, uint row_count)
{
    for (uint index = LOCAL_ID; index < row_count * SIDE_VECTORS; index += GROUP_SIZE) {
        const uint row = index / SIDE_VECTORS, column = index % SIDE_VECTORS * VECTOR_LENGTH;
        uint4 packet = 0;
        RG_EACH_ITEM (j, VECTOR_LENGTH)
            packet = rg_insert_packet_element(packet, j, ELEMENT_SIZE,
                                              get_column(tile, column + j)[row]);
        if (column < column_count)
            rg_store_packet(destination + row * row_stride + column * ELEMENT_SIZE, 16, packet);
    }
}

RG_INLINE void load_elements(__local uint *tile, __global const uchar *source, long column_stride,
                             uint column_count, uint row_count)
{
    for (uint first = LOCAL_ID; first < column_count * SIDE; first += 4 * GROUP_SIZE) {
        element values[4];
        RG_EACH_ITEM (k, 4) {
            const uint index = first + k * GROUP_SIZE, column = index / SIDE, row = index % SIDE;
            const bool is_inside = column < column_count && row < row_count;
            values[k] = *(__global const element *)(source + (is_inside ? column * column_stride +
                                                                              row * ELEMENT_SIZE
                                                                        : 0));
        }
        RG_EACH_ITEM (k, 4) {
            const uint index = first + k * GROUP_SIZE;
            get_column(tile, index / SIDE)[index % SIDE] = values[k];
        }
    }
}

RG_INLINE void store_elements(__global uchar *destination, long row_stride, __local uint *tile,
                              uint column_count, uint row_count)
{
    for (uint index = LOCAL_ID; index < row_count * SIDE; index += GROUP_SIZE) {
        const uint row = index / SIDE, column = index % SIDE;
        if (column < column_count)
            ((__global element *)(destination + row * row_stride))[column] =
                get_column(tile, column)[row];
    }
}

RG_GPU_KERNEL transpose_tiles(RG_BUFFER(uchar, destination), RG_BUFFER(const uchar, source),
                              RG_BUFFER(const rg_map_dimension, table),
                              const rg_gpu_transpose_params params, RG_STATUS_PARAMETERS)
{
    __local uint tile[COLUMN_START(SIDE)] __attribute__((aligned(8)));
    RG_BIND(destination);
    RG_BIND(source);
    RG_BIND(table);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long4 origin = rg_map_index(&params.map, table, GROUP_ID);
    const uint column_count =
        status.is_skipped ? 0 : (uint)rg_min(params.column_count - origin.z, SIDE);
    const uint row_count = (uint)rg_min(params.row_count - origin.w, SIDE);
    if (params.is_aligned)
        load_vectors(tile, source + origin.y, params.source_column_stride, column_count, row_count);
    else
        load_elements(tile, source + origin.y, params.source_column_stride, column_count,
                      row_count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (params.is_aligned)
        store_vectors(destination + origin.x, params.destination_row_stride, tile, column_count,
                      row_count);
    else
        store_elements(destination + origin.x, params.destination_row_stride, tile, column_count,
                       row_count);
    rg_end_kernel(&status);
}
