/* Building masks, and choosing between values by a mask.
 *
 * Every input broadcasts to the shape of `out`, as in NumPy. An input mask may have any integer
 * type, and any non-zero element is true. A mask result is RG_BOOL, RG_UINT8 or RG_INT8. */
#ifndef RAGGED_ELEMENTWISE_H
#define RAGGED_ELEMENTWISE_H

#include "tensor.h"

RG_BEGIN_DECLS

typedef enum rg_comparison {
    RG_COMPARE_LESS,
    RG_COMPARE_LESS_EQUAL,
    RG_COMPARE_EQUAL,
    RG_COMPARE_NOT_EQUAL,
    RG_COMPARE_GREATER_EQUAL,
    RG_COMPARE_GREATER,
} rg_comparison;

/* out = x op other, where `other` has the type of `x`; or out = x op value, if `other` is NULL.
 *
 * The results are NumPy's. NaN satisfies only RG_COMPARE_NOT_EQUAL, and -0.0 equals 0.0. For a
 * float `x`, `value` is rounded to its type. For an integer `x`, `value` may be out of range or
 * fractional: an integer is compared exactly, and a float with the elements as float64. */
RG_API rg_status rg_compare(rg_context *ctx, const rg_tensor *out, const rg_tensor *x,
                            rg_comparison op, const rg_tensor *other, rg_scalar value,
                            rg_error *err);

typedef enum rg_mask_op { RG_MASK_AND, RG_MASK_OR, RG_MASK_XOR } rg_mask_op;

/* out = a op b. */
RG_API rg_status rg_combine_masks(rg_context *ctx, const rg_tensor *out, const rg_tensor *a,
                                  rg_mask_op op, const rg_tensor *b, rg_error *err);

/* out = not a. */
RG_API rg_status rg_invert_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *a,
                                rg_error *err);

/* out = mask ? a : b, bit for bit. `a` and `b` have the type of `out`. If one is NULL, a_value or
 * b_value is used instead, and is converted as a fill value. */
RG_API rg_status rg_where(rg_context *ctx, const rg_tensor *out, const rg_tensor *mask,
                          const rg_tensor *a, rg_scalar a_value, const rg_tensor *b,
                          rg_scalar b_value, rg_error *err);

RG_END_DECLS
#endif
