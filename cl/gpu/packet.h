/* A packet is 1, 2, 4, 8 or 16 aligned bytes in a uint4, zero-extended. Its elements are accessed
 * with shifts, which for a constant index need no private array. */
#ifndef RG_CL_GPU_PACKET_H
#define RG_CL_GPU_PACKET_H

#include "cl/gpu/kernel.h"

RG_INLINE uint4 rg_make_packet(ulong bits)
{
    return (uint4)((uint)bits, (uint)(bits >> 32), 0, 0);
}

RG_INLINE uint4 rg_load_packet(__global const uchar *source, uint bytes)
{
    return bytes == 16 ? *(__global const uint4 *)source
                       : rg_make_packet(rg_load(source, 0, bytes));
}

RG_INLINE void rg_store_packet(__global uchar *destination, uint bytes, uint4 packet)
{
    if (bytes == 16)
        *(__global uint4 *)destination = packet;
    else
        rg_store(destination, 0, bytes, upsample(packet.y, packet.x));
}

/* Repeats the only element of `packet` to fill 16 bytes. */
RG_INLINE uint4 rg_broadcast_packet(uint4 packet, uint element_size)
{
    const uint low = packet.x * (element_size == 1   ? 0x01010101U
                                 : element_size == 2 ? 0x10001U
                                                     : 1U);
    const uint high = element_size == 8 ? packet.y : low;
    return (uint4)(low, high, low, high);
}

RG_INLINE ulong rg_get_packet_element(uint4 packet, uint index, uint element_size)
{
    const uint word_index = index * element_size / 4, shift = index * element_size % 4 * 8;
    if (element_size == 8)
        return index == 0 ? upsample(packet.y, packet.x) : upsample(packet.w, packet.z);
    const uint word = word_index == 0   ? packet.x
                      : word_index == 1 ? packet.y
                      : word_index == 2 ? packet.z
                                        : packet.w;
    return word >> shift & (uint)rg_low_bits(8 * element_size);
}

/* Returns `packet` with element `index`, which must be zero, set to the low bytes of `bits`. */
RG_INLINE uint4 rg_insert_packet_element(uint4 packet, uint index, uint element_size, ulong bits)
{
    const uint word_index = index * element_size / 4, shift = index * element_size % 4 * 8;
    const uint low = ((uint)bits & (uint)rg_low_bits(8 * element_size)) << shift;
    const uint high = element_size == 8 ? (uint)(bits >> 32) : 0;
    packet.x |= word_index == 0 ? low : 0;
    packet.y |= word_index == 1 ? low : word_index == 0 ? high : 0;
    packet.z |= word_index == 2 ? low : 0;
    packet.w |= word_index == 3 ? low : word_index == 2 ? high : 0;
    return packet;
}

/* Runs CODE with `packet_bytes` as a constant, so that the accesses in it are issued together. */
#define RG_PACKET_CASE(bytes, CODE)                                                                \
    {                                                                                              \
        const uint packet_bytes = bytes;                                                           \
        CODE                                                                                       \
    }
#define RG_WITH_PACKET_BYTES(bytes, CODE)                                                          \
    if ((bytes) == 16)                                                                             \
        RG_PACKET_CASE(16, CODE)                                                                   \
    else if ((bytes) == 8)                                                                         \
        RG_PACKET_CASE(8, CODE)                                                                    \
    else if ((bytes) == 4)                                                                         \
        RG_PACKET_CASE(4, CODE)                                                                    \
    else if ((bytes) == 2)                                                                         \
        RG_PACKET_CASE(2, CODE)                                                                    \
    else                                                                                           \
        RG_PACKET_CASE(1, CODE)

#endif
