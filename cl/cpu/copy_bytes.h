/* Copying and filling ranges of bytes in CPU kernels. */
#ifndef RG_CL_COPY_BYTES_H
#define RG_CL_COPY_BYTES_H

#include "cl/cpu/write_combining.h"

#if RG_NATIVE

/* Streams whole cache lines; the partial lines at each end use the write-combining buffer. */
static __attribute__((noinline, unused)) void rg_write_streamed(const rg_task *task,
                                                                GLOBAL u8 *destination,
                                                                const GLOBAL u8 *source, u64 bits,
                                                                i64 bytes, bool is_copy)
{
    const rg_simd pattern = rg_splat(bits);
    const i64 head =
        bytes < RG_MIN_STREAMED_BYTES ? bytes : (i64)(-(size_t)destination % RG_CACHE_LINE);
    const i64 tail = head + (bytes - head) / RG_CACHE_LINE * RG_CACHE_LINE;
    if (head > 0)
        rg_write_cached(rg_reserve_output(task, destination, head), source, pattern, head, is_copy);
    for (i64 offset = head; offset < tail; offset += RG_VECTOR_BYTES)
        rg_store_streaming(destination + offset,
                           is_copy ? (rg_simd)RG_VECTOR_AT(source + offset) : pattern);
    if (tail < bytes)
        rg_write_cached(rg_reserve_output(task, destination + tail, bytes - tail), source + tail,
                        pattern, bytes - tail, is_copy);
}

RG_INLINE void rg_write_bytes(const rg_task *task, GLOBAL u8 *destination, const GLOBAL u8 *source,
                              u64 bits, i64 bytes, bool is_copy)
{
    if (bytes >= RG_CACHE_LINE && rg_uses_streaming_stores(task))
        rg_write_streamed(task, destination, source, bits, bytes, is_copy);
    else if (bytes > 0 || RG_VECTOR_BYTES == 64) /* an empty mask costs less than a branch */
        rg_write_cached(destination, source, rg_splat(bits), bytes, is_copy);
}

#else

RG_INLINE void rg_write_bytes(const rg_task *task, GLOBAL u8 *destination, const GLOBAL u8 *source,
                              u64 bits, i64 bytes, bool is_copy)
{
    const uchar16 pattern = as_uchar16((ulong2)(bits));
    for (i64 i = 0; i < bytes / 16; i++)
        vstore16(is_copy ? vload16(i, source) : pattern, i, destination);
    for (i64 i = bytes / 16 * 16; i < bytes; i++)
        destination[i] = is_copy ? source[i] : (u8)(bits >> 8 * (i & 7));
}

#endif

RG_INLINE void rg_copy_bytes(const rg_task *task, GLOBAL u8 *destination, const GLOBAL u8 *source,
                             i64 bytes)
{
    rg_write_bytes(task, destination, source, 0, bytes, true);
}

/* `pattern` is from rg_repeat_element; `destination` and `bytes` are multiples of its element size.
 */
RG_INLINE void rg_fill_bytes(const rg_task *task, GLOBAL u8 *destination, u64 pattern, i64 bytes)
{
    rg_write_bytes(task, destination, destination, pattern, bytes, false);
}

#endif
