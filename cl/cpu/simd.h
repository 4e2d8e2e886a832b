/* SIMD operations that auto-vectorisation does not generate. They use the built-ins that GCC and
 * Clang share, so an OpenCL CPU driver that compiles directly to x86 has them too. */
#ifndef RG_CL_SIMD_H
#define RG_CL_SIMD_H

#include "cl/common/base.h"

#if RG_NATIVE && defined(__AVX512BW__)
#define RG_VECTOR_BYTES 64
#elif RG_NATIVE && defined(__AVX2__)
#define RG_VECTOR_BYTES 32
#else
#define RG_VECTOR_BYTES 16
#endif

/* Before a loop over 32-bit values, for which Clang would use half of such a vector. */
#if RG_VECTOR_BYTES == 64 && defined(__clang__)
#define RG_FULL_VECTORS _Pragma("clang loop vectorize_width(16)")
#else
#define RG_FULL_VECTORS
#endif

#define RG_CACHE_LINE 64 /* bytes in a cache line */

#if RG_NATIVE

#ifdef __OPENCL_C_VERSION__
#define RG_GENERIC_POINTER(pointer) ((void *)(size_t)(pointer))
typedef long rg_simd __attribute__((vector_size(RG_VECTOR_BYTES)));
#undef rg_trailing_zeros
#define rg_trailing_zeros(word) __builtin_ctzl(word)
#else
#define RG_GENERIC_POINTER(pointer) ((void *)(pointer))
typedef long long rg_simd __attribute__((vector_size(RG_VECTOR_BYTES)));
#endif
typedef rg_simd rg_unaligned_simd __attribute__((aligned(1), may_alias));
typedef char rg_simd_i8 __attribute__((vector_size(RG_VECTOR_BYTES)));
typedef short rg_simd_i16 __attribute__((vector_size(RG_VECTOR_BYTES)));
typedef int rg_simd_i32 __attribute__((vector_size(RG_VECTOR_BYTES)));

#define RG_VECTOR_AT(pointer) (*(rg_unaligned_simd *)RG_GENERIC_POINTER(pointer))
/* Into the L2 cache, which allows more outstanding misses than L1. */
#define rg_prefetch(pointer) __builtin_prefetch(RG_GENERIC_POINTER(pointer), 0, 2)

RG_INLINE rg_simd rg_splat(u64 bits)
{
    rg_simd zero;
    __builtin_memset(&zero, 0, sizeof zero); /* OpenCL C does not take {0} */
    return zero + (i64)bits;
}

/* An aligned non-temporal store, which does not read its cache line first. */
RG_INLINE void rg_store_streaming(GLOBAL u8 *destination, rg_simd value)
{
#if defined(__x86_64__) && defined(__AVX__)
    __asm__("vmovntdq %1, %0" : "=m"(*(rg_simd *)RG_GENERIC_POINTER(destination)) : "v"(value));
#elif defined(__x86_64__)
    __asm__("movntdq %1, %0" : "=m"(*(rg_simd *)RG_GENERIC_POINTER(destination)) : "x"(value));
#else
    RG_VECTOR_AT(destination) = value;
#endif
}

#else
#define rg_prefetch(pointer) ((void)0)
#endif

/* Prefetches the first 1,024 bytes of a range; the hardware prefetcher continues from there. */
RG_INLINE void rg_prefetch_bytes(const GLOBAL u8 *source, i64 bytes)
{
    for (i64 offset = 0; RG_NATIVE && offset < rg_min(bytes, 1024); offset += RG_CACHE_LINE)
        rg_prefetch(source + offset);
}

/* In bytes, for sequential reads: the hardware prefetcher stops at each page boundary. */
#define RG_PREFETCH_DISTANCE 4096

/* Orders streamed stores before the end of a task. */
RG_INLINE void rg_fence_streaming_stores(void)
{
#if RG_NATIVE && defined(__x86_64__)
    __builtin_ia32_sfence();
#endif
}

#if RG_VECTOR_BYTES == 64

/* The first `bytes` of a vector, 0 to 64; the rest are not touched, and load as zero. */
RG_INLINE rg_simd rg_load_partial(const GLOBAL u8 *source, i64 bytes)
{
    const rg_simd_i8 zero = (rg_simd_i8)rg_splat(0);
    return (rg_simd)__builtin_ia32_loaddquqi512_mask(RG_GENERIC_POINTER(source), zero,
                                                     rg_low_bits(bytes));
}

RG_INLINE void rg_store_partial(GLOBAL u8 *destination, rg_simd value, i64 bytes)
{
    __builtin_ia32_storedquqi512_mask(RG_GENERIC_POINTER(destination), (rg_simd_i8)value,
                                      rg_low_bits(bytes));
}

#ifdef __AVX512VBMI2__
#define RG_MIN_COMPRESS_SIZE 1 /* the narrowest elements that rg_compress and rg_expand take */
#else
#define RG_MIN_COMPRESS_SIZE 4
#endif

#define RG_DEFINE_SHUFFLE(name, operation)                                                         \
    RG_INLINE rg_simd name(rg_simd vector, rg_simd fallback, u64 bits, int element_size)           \
    {                                                                                              \
        RG_NARROW_SHUFFLES(operation)                                                              \
        if (element_size == 4)                                                                     \
            return (rg_simd)__builtin_ia32_##operation##si512_mask(                                \
                (rg_simd_i32)vector, (rg_simd_i32)fallback, (u16)bits);                            \
        return __builtin_ia32_##operation##di512_mask(vector, fallback, (u8)bits);                 \
    }
#if RG_MIN_COMPRESS_SIZE == 1
#define RG_NARROW_SHUFFLES(operation)                                                              \
    if (element_size == 1)                                                                         \
        return (rg_simd)__builtin_ia32_##operation##qi512_mask((rg_simd_i8)vector,                 \
                                                               (rg_simd_i8)fallback, bits);        \
    if (element_size == 2)                                                                         \
        return (rg_simd)__builtin_ia32_##operation##hi512_mask((rg_simd_i16)vector,                \
                                                               (rg_simd_i16)fallback, (u32)bits);
#else
#define RG_NARROW_SHUFFLES(operation)
#endif

/* The elements of `vector` at set bits, packed; and the inverse. Other lanes are `fallback`'s. */
RG_DEFINE_SHUFFLE(rg_compress, compress)
RG_DEFINE_SHUFFLE(rg_expand, expand)

#elif RG_VECTOR_BYTES == 32

#define RG_MIN_COMPRESS_SIZE 4

/* For each byte, the indices of its set bits, 4 bits each. */
#define RG_PUSH(m, bit, higher) ((higher) << ((m) >> (bit)&1) * 4 | ((m) >> (bit)&1) * (bit))
#define RG_PUSH_4(m, bit, higher)                                                                  \
    RG_PUSH(m, bit, RG_PUSH(m, (bit) + 1, RG_PUSH(m, (bit) + 2, RG_PUSH(m, (bit) + 3, higher))))
#define RG_BIT_INDICES(m) RG_PUSH_4(m, 0, RG_PUSH_4(m, 4, 0U))
#define RG_BIT_INDICES_4(m)                                                                        \
    RG_BIT_INDICES(4 * (m)), RG_BIT_INDICES(4 * (m) + 1), RG_BIT_INDICES(4 * (m) + 2),             \
        RG_BIT_INDICES(4 * (m) + 3)
#define RG_BIT_INDICES_16(m)                                                                       \
    RG_BIT_INDICES_4(m), RG_BIT_INDICES_4((m) + 1), RG_BIT_INDICES_4((m) + 2),                     \
        RG_BIT_INDICES_4((m) + 3)
#define RG_BIT_INDICES_64(m)                                                                       \
    RG_BIT_INDICES_16(m), RG_BIT_INDICES_16((m) + 4), RG_BIT_INDICES_16((m) + 8),                  \
        RG_BIT_INDICES_16((m) + 12)
static CONSTANT u32 rg_bit_indices[256] __attribute__((unused)) = {
    RG_BIT_INDICES_64(0), RG_BIT_INDICES_64(16), RG_BIT_INDICES_64(32), RG_BIT_INDICES_64(48)};

/* The same where each of four bits selects two adjacent 32-bit lanes. */
#define RG_PAIRS_4(m)                                                                              \
    RG_BIT_INDICES(m), RG_BIT_INDICES((m) + 3), RG_BIT_INDICES((m) + 12), RG_BIT_INDICES((m) + 15)
static CONSTANT u32 rg_pair_indices[16]
    __attribute__((unused)) = {RG_PAIRS_4(0), RG_PAIRS_4(48), RG_PAIRS_4(192), RG_PAIRS_4(240)};

/* The elements of `vector` at set bits, packed and followed by unspecified values. */
RG_INLINE rg_simd rg_compress(rg_simd vector, rg_simd fallback, u64 bits, int element_size)
{
    const rg_simd_i32 shifts = {0, 4, 8, 12, 16, 20, 24, 28};
    (void)fallback;
    const rg_simd_i32 indices = (rg_simd_i32)rg_splat(0) +
                                (int)(element_size == 8 ? rg_pair_indices : rg_bit_indices)[bits];
    return (rg_simd)__builtin_ia32_permvarsi256((rg_simd_i32)vector, indices >> shifts);
}

#endif

/* The smallest element size that rg_store_masked accepts; 16 if there is no such instruction. */
#define RG_MIN_MASKED_STORE_SIZE (RG_VECTOR_BYTES == 64 ? 1 : RG_VECTOR_BYTES == 32 ? 4 : 16)

#if RG_VECTOR_BYTES > 16
/* Stores the elements of `value` at set bits, and does not access the others. */
RG_INLINE void rg_store_masked(GLOBAL u8 *destination, rg_simd value, u64 bits, int element_size)
{
#if RG_VECTOR_BYTES == 64
    if (element_size == 1)
        __builtin_ia32_storedquqi512_mask(RG_GENERIC_POINTER(destination), (rg_simd_i8)value, bits);
    else if (element_size == 2)
        __builtin_ia32_storedquhi512_mask(RG_GENERIC_POINTER(destination), (rg_simd_i16)value,
                                          (u32)bits);
    else if (element_size == 4)
        __builtin_ia32_storedqusi512_mask(RG_GENERIC_POINTER(destination), (rg_simd_i32)value,
                                          (u16)bits);
    else
        __builtin_ia32_storedqudi512_mask(RG_GENERIC_POINTER(destination), value, (u8)bits);
#else
    const rg_simd_i32 shifts_4 = {31, 30, 29, 28, 27, 26, 25, 24};
    const rg_simd_i32 shifts_8 = {31, 31, 30, 30, 29, 29, 28, 28};
    typedef unsigned unsigned_lanes __attribute__((vector_size(RG_VECTOR_BYTES)));
    const unsigned_lanes signs = ((unsigned_lanes)rg_splat(0) + (u32)bits)
                                 << (unsigned_lanes)(element_size == 8 ? shifts_8 : shifts_4);
    __builtin_ia32_maskstored256((rg_simd_i32 *)RG_GENERIC_POINTER(destination), (rg_simd_i32)signs,
                                 (rg_simd_i32)value);
#endif
}
#endif

/* Bit i says whether byte i of 8 is not zero. */
RG_INLINE u64 rg_pack_nonzero_8(u64 bytes)
{
    const u64 low = rg_repeat_element(0x7f, 1);
    return ((((bytes & low) + low) | bytes) & ~low) * (u64)0x0002040810204081 >> 56;
}

/* Bit i says whether byte i of 64 is not zero. Defined for global and for private memory. */
#if RG_VECTOR_BYTES == 64
#define RG_NONZERO_STEP 64
#define RG_NONZERO_AT(offset)                                                                      \
    __builtin_ia32_cmpb512_mask((rg_simd_i8)RG_VECTOR_AT(offset), (rg_simd_i8)rg_splat(0), 4,      \
                                ~(u64)0)
#elif RG_VECTOR_BYTES == 32
#define RG_NONZERO_STEP 32
#define RG_NONZERO_AT(offset)                                                                      \
    (u32) ~__builtin_ia32_pmovmskb256((rg_simd_i8)((rg_simd_i8)RG_VECTOR_AT(offset) == 0))
#elif RG_NATIVE && defined(__SSE2__)
#define RG_NONZERO_STEP 16
#define RG_NONZERO_AT(offset)                                                                      \
    (u16) ~__builtin_ia32_pmovmskb128((rg_simd_i8)((rg_simd_i8)RG_VECTOR_AT(offset) == 0))
#elif RG_NATIVE
typedef u64 rg_unaligned_u64 __attribute__((aligned(1), may_alias));
#define RG_NONZERO_STEP 8
#define RG_NONZERO_AT(offset) rg_pack_nonzero_8(*(const rg_unaligned_u64 *)(offset))
#else
#define RG_NONZERO_STEP 8
#define RG_NONZERO_AT(offset) rg_pack_nonzero_8(as_ulong(vload8(0, offset)))
#endif

#define RG_DEFINE_NONZERO(name, SPACE)                                                             \
    RG_INLINE u64 name(const SPACE u8 *bytes)                                                      \
    {                                                                                              \
        u64 bits = 0;                                                                              \
        RG_UNROLLED                                                                                \
        for (int i = 0; i < 64; i += RG_NONZERO_STEP)                                              \
            bits |= (u64)RG_NONZERO_AT(bytes + i) << i;                                            \
        return bits;                                                                               \
    }
RG_DEFINE_NONZERO(rg_pack_nonzero_64, GLOBAL)
RG_DEFINE_NONZERO(rg_pack_nonzero_64_private, RG_PRIVATE)

#endif
