/* A result that exceeds the cache is written with non-temporal stores of whole cache lines. Each
 * thread collects shorter writes in a write-combining buffer, so a kernel must not access what it
 * has written this way. For smaller results these functions write directly. */
#ifndef RG_CL_WRITE_COMBINING_H
#define RG_CL_WRITE_COMBINING_H

#include "cl/cpu/simd.h"
#include "cl/cpu/task.h"

#define RG_MAX_RESERVED_BYTES 4096 /* the limit of rg_reserve_output */
#define RG_CHUNK_LENGTH 256        /* elements in one iteration of RG_EACH_CHUNK */
#define RG_MIN_STREAMED_BYTES 256  /* shorter writes are buffered */

RG_INLINE bool rg_uses_streaming_stores(const rg_task *task)
{
    return RG_NATIVE && task->grid->uses_streaming_stores;
}

#if RG_NATIVE

/* Holds the bytes for addresses [begin, end), at the same offsets within a cache line. */
typedef struct rg_write_combining_buffer {
    u8 data[RG_MIN_STREAMED_BYTES + RG_MAX_RESERVED_BYTES + 2 * RG_CACHE_LINE]
        __attribute__((aligned(RG_CACHE_LINE)));
    size_t begin, end;
} rg_write_combining_buffer;

/* Copies or fills fewer than RG_VECTOR_BYTES. */
RG_INLINE void rg_write_short(GLOBAL u8 *destination, const GLOBAL u8 *source, rg_simd pattern,
                              i64 bytes, bool is_copy)
{
#if RG_VECTOR_BYTES == 64
    rg_store_partial(destination, is_copy ? rg_load_partial(source, bytes) : pattern, bytes);
#else
    /* Two overlapping writes of n bytes cover any length from n to 2n - 1. */
    const u8 *input = is_copy ? (const u8 *)RG_GENERIC_POINTER(source) : (const u8 *)&pattern;
    u8 *output = (u8 *)RG_GENERIC_POINTER(destination);
#define RG_WRITE_ENDS(chunk_bytes)                                                                 \
    if (bytes >= (chunk_bytes)) {                                                                  \
        const i64 last = (bytes - (chunk_bytes)) & ((chunk_bytes)-1);                              \
        __builtin_memcpy(output, input, chunk_bytes);                                              \
        __builtin_memcpy(output + last, input + (is_copy ? last : 0), chunk_bytes);                \
        return;                                                                                    \
    }
    RG_WRITE_ENDS(16)
    RG_WRITE_ENDS(8)
    RG_WRITE_ENDS(4)
    RG_WRITE_ENDS(2)
    RG_WRITE_ENDS(1)
#endif
}

RG_INLINE void rg_write_cached(GLOBAL u8 *destination, const GLOBAL u8 *source, rg_simd pattern,
                               i64 bytes, bool is_copy)
{
    if (bytes < RG_VECTOR_BYTES) {
        rg_write_short(destination, source, pattern, bytes, is_copy);
        return;
    }
    /* The first and last vectors overlap their neighbours, so that those between are aligned. */
    const i64 last = bytes - RG_VECTOR_BYTES;
    RG_VECTOR_AT(destination) = is_copy ? (rg_simd)RG_VECTOR_AT(source) : pattern;
    i64 offset = RG_VECTOR_BYTES - (i64)((size_t)destination % RG_VECTOR_BYTES);
    for (; offset < last; offset += RG_VECTOR_BYTES)
        RG_VECTOR_AT(destination + offset) =
            is_copy ? (rg_simd)RG_VECTOR_AT(source + offset) : pattern;
    RG_VECTOR_AT(destination + last) = is_copy ? (rg_simd)RG_VECTOR_AT(source + last) : pattern;
}

/* Writes the buffered bytes. Unless is_complete, a trailing partial line stays buffered. */
static __attribute__((noinline, unused)) void
rg_flush_write_buffer(rg_write_combining_buffer *buffer, bool is_complete)
{
    const i64 line_offset = (i64)(buffer->begin % RG_CACHE_LINE),
              end = line_offset + (i64)(buffer->end - buffer->begin);
    const i64 head = rg_min(line_offset + (i64)(-buffer->begin % RG_CACHE_LINE), end);
    const i64 tail = rg_max(end / RG_CACHE_LINE * RG_CACHE_LINE, head);
    GLOBAL u8 *destination = (GLOBAL u8 *)(buffer->begin - (size_t)line_offset);
    const GLOBAL u8 *data = (const GLOBAL u8 *)(size_t)buffer->data;
    if (line_offset < head)
        rg_write_cached(destination + line_offset, data + line_offset, rg_splat(0),
                        head - line_offset, true);
    for (i64 offset = head; offset < tail; offset += RG_VECTOR_BYTES)
        rg_store_streaming(destination + offset, RG_VECTOR_AT(data + offset));
    if (is_complete && tail < end)
        rg_write_cached(destination + tail, data + tail, rg_splat(0), end - tail, true);
    for (int offset = 0; !is_complete && offset < RG_CACHE_LINE; offset += RG_VECTOR_BYTES)
        RG_VECTOR_AT(buffer->data + offset) = RG_VECTOR_AT(data + tail + offset);
    buffer->begin = (size_t)(destination + (is_complete ? end : tail));
}

/* After a thread's last task. */
RG_INLINE void rg_close_write_buffer(rg_write_combining_buffer *buffer)
{
    if (buffer->begin != buffer->end)
        rg_flush_write_buffer(buffer, true);
    rg_fence_streaming_stores();
}

#endif

/* Returns where to write the `bytes` for `destination`. Write all of them before the next call. */
RG_INLINE GLOBAL u8 *rg_reserve_output(const rg_task *task, GLOBAL u8 *destination, i64 bytes)
{
#if RG_NATIVE
    rg_write_combining_buffer *buffer = task->write_buffer;
    if (!rg_uses_streaming_stores(task))
        return destination;
    const bool is_adjacent = (size_t)destination == buffer->end;
    if (buffer->end - buffer->begin > (is_adjacent ? RG_MIN_STREAMED_BYTES : 0))
        rg_flush_write_buffer(buffer, !is_adjacent);
    buffer->begin = is_adjacent ? buffer->begin : (size_t)destination;
    buffer->end = (size_t)destination + (size_t)bytes;
    return (GLOBAL u8 *)(size_t)(buffer->data + ((size_t)destination - buffer->begin +
                                                 buffer->begin % RG_CACHE_LINE));
#else
    return destination;
#endif
}

/* Splits a range into chunks [first, last) that fit rg_reserve_output. Without streaming stores
 * there is one chunk. */
#define RG_EACH_CHUNK(first, last, task, begin, end)                                               \
    for (i64 first = (begin), last;                                                                \
         first < (end) && (last = rg_get_chunk_end(task, first, end), true); first = last)

RG_INLINE i64 rg_get_chunk_end(const rg_task *task, i64 first, i64 end)
{
    return rg_uses_streaming_stores(task) ? rg_min(first + RG_CHUNK_LENGTH, end) : end;
}

/* Prefetches the chunk that is RG_PREFETCH_DISTANCE bytes after element `first` of `array`. */
RG_INLINE void rg_prefetch_chunk(const rg_task *task, const GLOBAL u8 *array, i64 first,
                                 int element_size)
{
    for (int offset = 0; rg_uses_streaming_stores(task) && offset < RG_CHUNK_LENGTH * element_size;
         offset += RG_CACHE_LINE)
        rg_prefetch(array + first * element_size + RG_PREFETCH_DISTANCE + offset);
}

#endif
