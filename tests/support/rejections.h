/* Arguments for the tests of bad input.
 *
 * A call rejects bad types, shapes, options and overlaps before it launches anything. Only a kernel
 * can detect bad tensor contents, so with device tensors those are reported at the next wait. */
#ifndef TESTS_REJECTIONS_H
#define TESTS_REJECTIONS_H

#include "harness.h"

#define VALUE RG_ERROR_VALUE
#define TYPE RG_ERROR_TYPE
#define INDEX RG_ERROR_INDEX

/* Tensors of which only the type and shape matter. */
#define OUT_OF(type, ...) make_output(zeros(type, SHAPE(__VA_ARGS__)))
#define IN_OF(type, ...) make_input(zeros(type, SHAPE(__VA_ARGS__)))
#define FLOATS_OUT(...) OUT_OF(RG_FLOAT32, __VA_ARGS__)
#define INTS_OUT(...) OUT_OF(RG_INT64, __VA_ARGS__)
#define MASK_OUT(...) OUT_OF(RG_BOOL, __VA_ARGS__)
#define FLOATS_IN(...) make_input(random_array(RG_FLOAT32, SHAPE(__VA_ARGS__)))
#define INTS_IN(...) IN_OF(RG_INT64, __VA_ARGS__)
#define MASK_IN(...) IN_OF(RG_BOOL, __VA_ARGS__)
#define TARGET(...) make_in_place(random_array(RG_FLOAT32, SHAPE(__VA_ARGS__)))

/* The words for REJECTED: an argument's name and two numbers. */
const char *format_words(const char *argument_name, int64_t first, int64_t second);

/* At least two lengths in [1, 6]. */
array *random_short_lengths(void);

/* Valid int64 values with one invalid value at a random index. */
typedef struct bad_input {
    const array *values;
    int64_t index;     /* of the invalid value */
    int64_t total;     /* for offsets: the row count of the packed values */
    const char *words; /* that the error message must contain */
} bad_input;

/* Offsets that decrease or are negative. */
bad_input make_unordered_offsets(void);
/* Offsets whose last entry exceeds `total`. */
bad_input make_overrunning_offsets(void);
/* Lengths of which one is negative or exceeds 6. */
bad_input make_bad_lengths(void);
/* `count` indices of which one is out of range for a dimension of `size`. */
bad_input make_bad_indices(int64_t size, int64_t count);

/* A fill value that `type` cannot represent. */
typedef struct bad_fill {
    rg_dtype type;
    rg_scalar value;
    const char *words;
} bad_fill;

/* Ends with NULL `words`. */
extern const bad_fill bad_fills[];

#endif
