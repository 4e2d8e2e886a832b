/* The notation of the cases_TOPIC.c files. Inside DEFINE_CASE, `c` is the rg_test_case and `err`
 * the rg_error. test_case.h explains the shape strings. */
#ifndef RG_SELFTEST_CASE_MACROS_H
#define RG_SELFTEST_CASE_MACROS_H

#include "selftest/catalog.h"

/* clang-format off */
#define DEFINE_CASE(name) static rg_status run_##name(rg_test_case *c, rg_error *err)
#define CALL(name, ...) rg_##name(c->ctx, __VA_ARGS__, err)
/* A case with one variant. */
#define DEFINE_CALL(name, ...) DEFINE_CASE(name) { return CALL(name, __VA_ARGS__); }

/* ENTRY(take, ANY_TYPE, .variant_count = 2) */
#define ENTRY(operation, ...) {.name = #operation, .run = run_##operation, .types = __VA_ARGS__}
/* WORKLOAD("take/rows", take, 0, RG_FLOAT32, .row_count = 50257) */
#define WORKLOAD_OPTIONS(name, variant_index, type, ...) \
    {.size = sizeof(rg_test_case_options), .operation = #name, .variant = (variant_index), \
     .dtype = (type), .index_type = RG_INT64, .result_type = RG_INT64, .dimensions = {__VA_ARGS__}}
#define WORKLOAD(label, ...) {label, WORKLOAD_OPTIONS(__VA_ARGS__), false}
#define HOST_WORKLOAD(label, ...) {label, WORKLOAD_OPTIONS(__VA_ARGS__), true}
/* clang-format on */

#define MEBI (INT64_C(1) << 20)
#define EXTENT(letter) rg_case_get_extent(c, letter)

/* Tensors of a given type. */
#define INPUT_AS(type, shape) rg_case_add_tensor(c, RG_CASE_INPUT, type, shape, NULL, 0)
#define OUTPUT_AS(type, shape) rg_case_add_tensor(c, RG_CASE_OUTPUT, type, shape, NULL, 0)
#define MASK_AS(type, shape)                                                                       \
    rg_case_add_tensor(c, RG_CASE_INPUT, type, shape, rg_case_generate_mask, 0)

/* Tensors of the case's dtype. */
#define INPUT(shape) INPUT_AS(c->dtype, shape)
#define OUTPUT(shape) OUTPUT_AS(c->dtype, shape)
#define TARGET(shape) rg_case_add_tensor(c, RG_CASE_TARGET, c->dtype, shape, NULL, 0)

#define MASK(shape) MASK_AS(RG_BOOL, shape)
#define MASK_OUTPUT(shape) OUTPUT_AS(RG_BOOL, shape)

/* Tensors of the case's index types. */
#define INTEGERS(shape, generator, argument)                                                       \
    rg_case_add_tensor(c, RG_CASE_INPUT, RG_CASE_INDEX_TYPE, shape, generator, argument)
#define INDICES(shape, bound) INTEGERS(shape, rg_case_generate_index, bound)
#define LENGTHS INTEGERS("b", rg_case_generate_length, 0)
#define OFFSETS INTEGERS("B", rg_case_generate_offset, 0)
#define SLICES INTEGERS("b2", rg_case_generate_slice, 0)
#define INTEGER_OUTPUT(shape) OUTPUT_AS(RG_CASE_INDEX_TYPE, shape)
#define COUNT INTEGER_OUTPUT("")

/* For a workload's traffic: only part of `tensor` is accessed. */
#define GATHERED(tensor, access_count, item_length)                                                \
    rg_case_mark_gathered(c, tensor, access_count, item_length)
#define MASKED(tensor) rg_case_mark_masked(c, tensor)

/* Values of rg_catalog_entry.types. */
enum {
    ANY_TYPE = (1 << RG_DTYPE_COUNT) - 1,
    BLAS_TYPES = 1 << RG_FLOAT32 | 1 << RG_FLOAT64,
    FLOAT_TYPES = 1 << RG_FLOAT16 | 1 << RG_BFLOAT16 | BLAS_TYPES,
    INTEGER_TYPES = ANY_TYPE & ~FLOAT_TYPES & ~(1 << RG_BOOL),
    INDEX_TYPES = 1 << RG_INT32 | 1 << RG_INT64,
};

#endif
