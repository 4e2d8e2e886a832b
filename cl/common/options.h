/* Sets of values of a build option, with one bit for each value. */
#ifndef RG_CL_OPTIONS_H
#define RG_CL_OPTIONS_H

#define RG_FIRST_VALUES(count) ((1U << (count)) - 1)
#define RG_ELEMENT_SIZES (1U << 1 | 1U << 2 | 1U << 4 | 1U << 8)
#define RG_ALL_TYPES RG_FIRST_VALUES(RG_FLOAT64 + 1)
#define RG_REAL_TYPES (1U << RG_FLOAT32 | 1U << RG_FLOAT64)
#define RG_FLOAT_TYPES (1U << RG_FLOAT16 | 1U << RG_BFLOAT16 | RG_REAL_TYPES)
#define RG_SIGNED_TYPES (1U << RG_INT8 | 1U << RG_INT16 | 1U << RG_INT32 | 1U << RG_INT64)

#endif
