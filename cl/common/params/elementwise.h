/* Parameters and element functions of the kernels that build and apply masks. Elements are compared
 * as integer keys, which is exact on devices that flush subnormals or have no float64. */
#ifndef RG_CL_PARAMS_ELEMENTWISE_H
#define RG_CL_PARAMS_ELEMENTWISE_H

#include "cl/common/params/index_map.h"

enum rg_elementwise_operand { RG_OPERAND_OUTPUT, RG_OPERAND_A, RG_OPERAND_B, RG_OPERAND_MASK };

enum rg_elementwise_op {
    RG_ELEMENTWISE_TEST_RANGE,    /* output = rg_is_in_key_range(a) */
    RG_ELEMENTWISE_COMPARE,       /* output = rg_compare_elements(a, b) */
    RG_ELEMENTWISE_CHOOSE,        /* output = mask ? a : b */
    RG_ELEMENTWISE_FILL_MASKED,   /* if (mask) output = a */
    RG_ELEMENTWISE_STORE_CHANGED, /* if (a != b) output = a */
};

/* The keys [first, first + span], modulo the element's width. A key is the element's bits, with
 * negative_flip toggled if the sign bit is set: floats then order as signed integers. */
typedef struct rg_key_range {
    u64 first, span, negative_flip;
    u64 is_inverted;
} rg_key_range;

/* The result, 0 or 1, for each relation of a to b. */
typedef struct rg_truth_table {
    u64 sign_flip; /* for integers: toggled in both, so that they order as signed integers */
    u64 infinity;  /* for floats: its bits */
    u32 if_less, if_equal, if_greater;
    u32 if_special; /* floats: either is NaN; bools: both are true */
    u64 is_integer; /* otherwise bools if the element size is 1, else floats */
} rg_truth_table;

typedef struct rg_elementwise_constants {
    u64 a, b; /* from rg_repeat_element, for an operand that is null */
    rg_key_range range;
    rg_truth_table truth_table;
} rg_elementwise_constants;

#define RG_MAX_ELEMENTWISE_RANK 16

typedef struct {
    rg_elementwise_constants constants;
    i64 rank; /* at least 2 */
    rg_operand_dimension dimensions[RG_MAX_ELEMENTWISE_RANK];
} rg_cpu_elementwise_params;

typedef struct {
    rg_elementwise_constants constants;
    rg_vector_plan plan;
    rg_index_map map;
} rg_gpu_elementwise_params;

/* Runs CODE with Unsigned and Signed as the integer types of `size` bytes, so that CPU loops are
 * vectorised at that width. */
#define RG_WORD_CASE(bits, CODE)                                                                   \
    {                                                                                              \
        typedef u##bits Unsigned __attribute__((unused));                                          \
        typedef i##bits Signed __attribute__((unused));                                            \
        CODE                                                                                       \
    }
#define RG_WITH_WORD_TYPES(size, CODE)                                                             \
    if ((size) == 1)                                                                               \
        RG_WORD_CASE(8, CODE)                                                                      \
    else if ((size) == 2)                                                                          \
        RG_WORD_CASE(16, CODE)                                                                     \
    else if ((size) == 4)                                                                          \
        RG_WORD_CASE(32, CODE)                                                                     \
    else                                                                                           \
        RG_WORD_CASE(64, CODE)

RG_INLINE u8 rg_is_in_key_range(u64 element, const rg_key_range *range, int size)
{
    RG_WITH_WORD_TYPES(size, {
        const Unsigned flip = size > 1 && (Signed)element < 0 ? (Unsigned)range->negative_flip : 0;
        const Unsigned distance = ((Unsigned)element ^ flip) - (Unsigned)range->first;
        return (u8)(distance <= (Unsigned)range->span) ^ (u8)range->is_inverted;
    });
}

/* `is_integer` is the table's, as a constant. Conditions are masks, so nothing branches. */
RG_INLINE u8 rg_compare_elements(u64 a, u64 b, const rg_truth_table *table, bool is_integer,
                                 int size)
{
    RG_WITH_WORD_TYPES(size, {
        Signed a_key = (Signed)a;
        Signed b_key = (Signed)b;
        Signed is_special = 0;
        if (is_integer) {
            a_key ^= (Signed)table->sign_flip;
            b_key ^= (Signed)table->sign_flip;
        } else if (size == 1) {
            a_key = (Signed)(a_key != 0);
            b_key = (Signed)(b_key != 0);
            is_special = a_key & b_key;
        } else {
            const Signed a_sign = a_key >> (8 * sizeof(Signed) - 1);
            const Signed b_sign = b_key >> (8 * sizeof(Signed) - 1);
            a_key &= (Signed)rg_low_bits(8 * size - 1);
            b_key &= (Signed)rg_low_bits(8 * size - 1);
            is_special = -(Signed)((a_key > b_key ? a_key : b_key) > (Signed)table->infinity);
            a_key = (a_key ^ a_sign) - a_sign;
            b_key = (b_key ^ b_sign) - b_sign;
        }
        const Signed is_less = -(Signed)(a_key < b_key);
        const Signed is_greater = -(Signed)(a_key > b_key);
        const Signed result = (Signed)table->if_equal ^
                              (is_less & (Signed)(table->if_less ^ table->if_equal)) ^
                              (is_greater & (Signed)(table->if_greater ^ table->if_equal));
        return (u8)(result ^ (is_special & (result ^ (Signed)table->if_special)));
    });
}

RG_INLINE int rg_get_elementwise_output_size(int op, int size)
{
    return op <= RG_ELEMENTWISE_COMPARE ? 1 : size;
}

RG_INLINE bool rg_is_conditional_store(int op)
{
    return op >= RG_ELEMENTWISE_FILL_MASKED;
}

/* Whether `op` stores an element. */
RG_INLINE bool rg_is_stored(int op, u64 a, u64 b, u8 mask)
{
    return op == RG_ELEMENTWISE_FILL_MASKED ? mask != 0
                                            : op != RG_ELEMENTWISE_STORE_CHANGED || a != b;
}

RG_INLINE u64 rg_compute_element(int op, const rg_elementwise_constants *constants, bool is_integer,
                                 u64 a, u64 b, u8 mask, int size)
{
    if (op == RG_ELEMENTWISE_TEST_RANGE)
        return rg_is_in_key_range(a, &constants->range, size);
    if (op == RG_ELEMENTWISE_COMPARE)
        return rg_compare_elements(a, b, &constants->truth_table, is_integer, size);
    if (op != RG_ELEMENTWISE_CHOOSE)
        return a;
    RG_WITH_WORD_TYPES(size, {
        /* Without a branch, so that both loads stay unconditional. */
        const Unsigned selector = -(Unsigned)(mask != 0);
        return (Unsigned)((Unsigned)b ^ (((Unsigned)a ^ (Unsigned)b) & selector));
    });
}

#endif
