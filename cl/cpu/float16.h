/* Conversions between float16 and float32 with F16C, AVX-512 or NEON instructions, on the host.
 *
 * Each converts a prefix of whole vectors, and returns its length. The instructions give the bits
 * of rg_convert except for NaN payloads, so a prefix that holds a NaN has length 0. */
#ifndef RG_CL_CPU_FLOAT16_H
#define RG_CL_CPU_FLOAT16_H

#include "cl/cpu/simd.h"

#if !defined(__OPENCL_C_VERSION__) && RG_VECTOR_BYTES == 64
#include <immintrin.h>
#define RG_WIDEN_HALVES(halves) _mm512_cvtph_ps((__m256i)(halves))
#define RG_NARROW_FLOATS(floats) _mm512_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT)
#elif !defined(__OPENCL_C_VERSION__) && RG_VECTOR_BYTES == 32 && defined(__F16C__)
#include <immintrin.h>
#define RG_WIDEN_HALVES(halves) _mm256_cvtph_ps((__m128i)(halves))
#define RG_NARROW_FLOATS(floats) _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT)
#elif !defined(__OPENCL_C_VERSION__) && defined(__aarch64__)
#include <arm_neon.h>
#define RG_WIDEN_HALVES(halves) vcvt_f32_f16((float16x4_t)(halves))
#define RG_NARROW_FLOATS(floats) vcvt_f16_f32((float32x4_t)(floats))
#endif

#ifdef RG_WIDEN_HALVES

typedef float rg_float_vector __attribute__((vector_size(RG_VECTOR_BYTES)));
typedef short rg_half_vector __attribute__((vector_size(RG_VECTOR_BYTES / 2)));

RG_INLINE i64 rg_convert_float16_vectors(u8 *destination, const u8 *source, i64 count,
                                         bool is_widening)
{
    const i64 lane_count = RG_VECTOR_BYTES / 4, end = count / lane_count * lane_count;
    rg_simd nan_lanes = rg_splat(0);
    for (i64 i = 0; i < end; i += lane_count) {
        rg_half_vector halves;
        rg_float_vector floats;
        if (is_widening) {
            memcpy(&halves, source + 2 * i, sizeof halves);
            floats = (rg_float_vector)RG_WIDEN_HALVES(halves);
            RG_VECTOR_AT(destination + 4 * i) = (rg_simd)floats;
        } else {
            floats = (rg_float_vector)RG_VECTOR_AT(source + 4 * i);
            halves = (rg_half_vector)RG_NARROW_FLOATS(floats);
            memcpy(destination + 2 * i, &halves, sizeof halves);
        }
        nan_lanes |= (rg_simd)(floats != floats); /* NOLINT(misc-redundant-expression) */
    }
    i64 has_nan = 0;
    for (int i = 0; i < RG_VECTOR_BYTES / 8; i++)
        has_nan |= nan_lanes[i];
    return has_nan ? 0 : end;
}

#else
#define rg_convert_float16_vectors(destination, source, count, is_widening) 0
#endif

#endif
