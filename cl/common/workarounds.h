/* Workarounds for faults in OpenCL compilers. Included by base.h. */
#ifndef RG_CL_WORKAROUNDS_H
#define RG_CL_WORKAROUNDS_H

#if defined(__OPENCL_C_VERSION__) && !defined(__x86_64__)

/* Mesa 22 miscompiles the comparison of a sign-extended int with a constant. So the sign is
 * extended by shifts, and the minimum and maximum are the built-in ones. */
#define rg_sign_extend(value) ((i64)((u64)(u32)(value) << 32) >> 32)
#define rg_min(a, b) min((i64)(a), (i64)(b))
#define rg_max(a, b) max((i64)(a), (i64)(b))

#else

#define rg_sign_extend(value) ((i64)(i32)(value))

RG_INLINE i64 rg_min(i64 a, i64 b)
{
    return a < b ? a : b;
}

RG_INLINE i64 rg_max(i64 a, i64 b)
{
    return a > b ? a : b;
}

#endif

#ifdef __OPENCL_C_VERSION__

/* llvmpipe gives a work-item 65,535 loop iterations in all, and then runs every loop once. Returns
 * whether that has happened. `zero_or_one` must not be a constant, or Mesa unrolls the loop. */
RG_INLINE bool rg_is_loop_limit_reached(u32 zero_or_one)
{
#if RG_LOOPS_LIMITED
    const int expected = 2 + (int)zero_or_one;
    volatile int iteration_count = 0;
    for (int i = 0; i < expected; i++)
        iteration_count++;
    return iteration_count != expected;
#else
    return false;
#endif
}

/* RG_EACH_ITEM for the radix sort, which PoCL 7 miscompiles if its loops are unrolled. Other
 * kernels stay unrolled there, since PoCL takes minutes to build some of them otherwise. */
#if defined(__x86_64__) && __clang_major__ >= 16
#define RG_EACH_SORT_ITEM(k, item_count) for (uint k = 0; k < (item_count); k++)
#else
#define RG_EACH_SORT_ITEM(k, item_count) RG_EACH_ITEM (k, item_count)
#endif

/* llvmpipe's compiler crashes on a variable index into a kernel argument, but not into a copy. */
#if RG_LOOPS_LIMITED
#define RG_DECLARE_INDEXABLE(Type, pointer, argument)                                              \
    const Type pointer##_copy = argument, *pointer = &pointer##_copy
#else
#define RG_DECLARE_INDEXABLE(Type, pointer, argument) const Type *pointer = &argument
#endif

#endif

#endif
