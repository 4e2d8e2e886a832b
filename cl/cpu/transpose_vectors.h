/* Transposition of a square of 16 bytes a side, in vector registers. */
#ifndef RG_CL_CPU_TRANSPOSE_VECTORS_H
#define RG_CL_CPU_TRANSPOSE_VECTORS_H

#include "cl/cpu/simd.h"

#if RG_NATIVE

typedef u8 rg_vector_16 __attribute__((vector_size(16)));
typedef u16 rg_vector_8 __attribute__((vector_size(16)));
typedef u32 rg_vector_4 __attribute__((vector_size(16)));
typedef u64 rg_vector_2 __attribute__((vector_size(16)));
typedef rg_vector_16 rg_unaligned_vector_16 __attribute__((aligned(1), may_alias));

/* Shuffle indices that alternate between two vectors of `count` lanes, from lane `first` of each.
 */
#define RG_ZIP_2(first, count) (first), (first) + (count)
#define RG_ZIP_4(first, count) RG_ZIP_2(first, count), RG_ZIP_2((first) + 1, count)
#define RG_ZIP_8(first, count) RG_ZIP_4(first, count), RG_ZIP_4((first) + 2, count)
#define RG_ZIP_16(first, count) RG_ZIP_8(first, count), RG_ZIP_8((first) + 4, count)

#ifdef __clang__
#define RG_ZIP(a, b, first, count)                                                                 \
    (rg_vector_16) __builtin_shufflevector((rg_vector_##count)(a), (rg_vector_##count)(b),         \
                                           RG_ZIP_##count(first, count))
#else
#define RG_ZIP(a, b, first, count)                                                                 \
    (rg_vector_16) __builtin_shuffle((rg_vector_##count)(a), (rg_vector_##count)(b),               \
                                     (rg_vector_##count){RG_ZIP_##count(first, count)})
#endif

/* Interleaves the elements of the lower or the upper halves of two vectors. */
RG_INLINE rg_vector_16 rg_interleave_halves(rg_vector_16 a, rg_vector_16 b, bool is_upper,
                                            int element_size)
{
    switch (element_size) {
    case 1: return is_upper ? RG_ZIP(a, b, 8, 16) : RG_ZIP(a, b, 0, 16);
    case 2: return is_upper ? RG_ZIP(a, b, 4, 8) : RG_ZIP(a, b, 0, 8);
    case 4: return is_upper ? RG_ZIP(a, b, 2, 4) : RG_ZIP(a, b, 0, 4);
    default: return is_upper ? RG_ZIP(a, b, 1, 2) : RG_ZIP(a, b, 0, 2);
    }
}

#endif

/* Interleaving the two halves of a square of side 2^k, k times, transposes it. */
RG_INLINE void rg_transpose_vectors(GLOBAL u8 *destination, i64 row_stride, const GLOBAL u8 *source,
                                    i64 column_stride, int element_size)
{
    const int side = 16 / element_size;
#if RG_NATIVE
    const int round_count = 4 - rg_popcount(element_size - 1);
    rg_vector_16 vectors[2][16];
    RG_UNROLLED
    for (int i = 0; i < side; i++)
        vectors[0][i] =
            *(const rg_unaligned_vector_16 *)RG_GENERIC_POINTER(source + i * column_stride);
    RG_UNROLLED
    for (int round = 0; round < round_count; round++) {
        RG_UNROLLED
        for (int i = 0; i < side; i++)
            vectors[~round & 1][i] = rg_interleave_halves(
                vectors[round & 1][i / 2], vectors[round & 1][(side + i) / 2], i % 2, element_size);
    }
    RG_UNROLLED
    for (int i = 0; i < side; i++)
        *(rg_unaligned_vector_16 *)RG_GENERIC_POINTER(destination + i * row_stride) =
            vectors[round_count & 1][i];
#else
    for (int i = 0; i < side * side; i++)
        rg_store(destination + i / side * row_stride, i % side, element_size,
                 rg_load(source + i % side * column_stride, i / side, element_size));
#endif
}

#endif
