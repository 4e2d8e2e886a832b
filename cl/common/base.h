/* Types and functions that are valid both as C11 and as OpenCL C 1.2.
 *
 * The OpenCL back end expands each #include "..." once, whatever conditional surrounds it, so such
 * includes are unconditional. Variadic macros are not part of OpenCL C 1.2. */
#ifndef RG_CL_BASE_H
#define RG_CL_BASE_H

#ifdef __OPENCL_C_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#if RG_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
#define GLOBAL __global
#define CONSTANT __constant
#define RG_I64_MAX LONG_MAX
#define rg_popcount(word) ((int)popcount((u64)(word)))
#define rg_leading_zeros(word) ((int)clz((u64)(word)))
#define rg_trailing_zeros(word) (63 - rg_leading_zeros((word) & -(word)))
#define rg_mul_hi(a, b) mul_hi((u64)(a), (u64)(b))

/* The public rg_dtype and rg_reduction. Validation fails if the values differ. */
/* clang-format off */
enum { RG_BOOL, RG_INT8, RG_INT16, RG_INT32, RG_INT64, RG_UINT8, RG_UINT16, RG_UINT32, RG_UINT64,
       RG_FLOAT16, RG_BFLOAT16, RG_FLOAT32, RG_FLOAT64 };
enum { RG_REDUCE_SUM, RG_REDUCE_MIN, RG_REDUCE_MAX, RG_REDUCE_MEAN, RG_REDUCE_FIRST,
       RG_REDUCE_LAST };
/* clang-format on */

#else

#include <math.h>
#include <ragged/packed.h>
#include <string.h>

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
#define GLOBAL
#define CONSTANT const
#define RG_GPU_PROGRAM 0
#define RG_FP64 1
#define RG_EXACT_DIVIDE 1
#define RG_I64_MAX INT64_MAX
#define rg_popcount(word) __builtin_popcountll(word)
#define rg_leading_zeros(word) __builtin_clzll(word)
#define rg_trailing_zeros(word) __builtin_ctzll(word)

#ifdef __SIZEOF_INT128__
#define rg_mul_hi(a, b) ((u64)((unsigned __int128)(u64)(a) * (u64)(b) >> 64))
#else
static inline u64 rg_mul_hi(u64 a, u64 b)
{
    const u64 middle = (a >> 32) * (u32)b + ((u64)(u32)a * (u32)b >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (((u32)a * (b >> 32) + (u32)middle) >> 32);
}
#endif

#endif

/* 1 where x86 or host built-ins are available: in C, and in CPU kernels that Clang compiles to x86.
 */
#if !defined(__OPENCL_C_VERSION__) || (!RG_GPU_PROGRAM && defined(__clang__) && defined(__x86_64__))
#define RG_NATIVE 1
#else
#define RG_NATIVE 0
#endif

/* Types, element sizes and modes are passed as ordinary arguments. They are constants at the top of
 * each kernel, so inlining folds their switches away and one function serves as a template. In GPU
 * kernels no parameter is `restrict`: inlining it leaves an intrinsic that Oclgrind lacks. */
#define RG_INLINE static inline __attribute__((always_inline, unused))

/* Loop hints are only hints, which Clang cannot follow at every optimisation level. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* Before a loop of a few constant iterations, which a compiler would keep, or unroll too late. */
#if defined(__GNUC__) && !defined(__clang__)
#define RG_UNROLLED _Pragma("GCC unroll 16")
#elif defined(__clang__) && !RG_GPU_PROGRAM
#define RG_UNROLLED _Pragma("unroll 16")
#else
#define RG_UNROLLED
#endif

#include "cl/common/workarounds.h"

RG_INLINE i64 rg_clamp(i64 value, i64 low, i64 high)
{
    return rg_min(rg_max(value, low), high);
}

/* a / b rounded up, for a >= 0 and b > 0. */
RG_INLINE i64 rg_ceil_div(i64 a, i64 b)
{
    return a / b + (a % b != 0);
}

/* The lowest `count` bits, for a count of 0 to 64. */
RG_INLINE u64 rg_low_bits(i64 count)
{
    return (u64)count >= 64 ? ~(u64)0 : ((u64)1 << count) - 1;
}

/* Element i of an array of `size`-byte elements, as bits. OpenCL C 1.2 has no generic pointers, so
 * global and private memory each get a pair. */
#define RG_DEFINE_ACCESS(load, store, SPACE)                                                       \
    RG_INLINE u64 load(const SPACE void *array, i64 i, int size)                                   \
    {                                                                                              \
        switch (size) {                                                                            \
        case 1: return ((const SPACE u8 *)array)[i];                                               \
        case 2: return ((const SPACE u16 *)array)[i];                                              \
        case 4: return ((const SPACE u32 *)array)[i];                                              \
        default: return ((const SPACE u64 *)array)[i];                                             \
        }                                                                                          \
    }                                                                                              \
    RG_INLINE void store(SPACE void *array, i64 i, int size, u64 bits)                             \
    {                                                                                              \
        switch (size) {                                                                            \
        case 1: ((SPACE u8 *)array)[i] = (u8)bits; break;                                          \
        case 2: ((SPACE u16 *)array)[i] = (u16)bits; break;                                        \
        case 4: ((SPACE u32 *)array)[i] = (u32)bits; break;                                        \
        default: ((SPACE u64 *)array)[i] = bits; break;                                            \
        }                                                                                          \
    }

#define RG_I32_MAX 0x7fffffff

#define RG_PRIVATE
RG_DEFINE_ACCESS(rg_load, rg_store, GLOBAL)
RG_DEFINE_ACCESS(rg_load_private, rg_store_private, RG_PRIVATE)

/* An element's bits, repeated to fill 8 bytes. */
RG_INLINE u64 rg_repeat_element(u64 bits, int size)
{
    const u64 element = rg_low_bits(8 * (i64)size);
    return (bits & element) * (~(u64)0 / element);
}

#endif
