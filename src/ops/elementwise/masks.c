/* Comparisons, logical operations on masks, where and masked_fill. */
#include "ops/elementwise/key_range.h"
#include "primitives/dense.h"
#include "primitives/elementwise.h"

#include <ragged/select.h>

#define ANY_MASK (RG_MASK | RG_INTEGERS)

/* An optional input, with the strides that broadcast it to the output. */
typedef struct {
    const rg_tensor *tensor, *out;
    int64_t strides[RG_MAX_RANK];
} broadcast_input;

static rg_status broadcast_to_output(broadcast_input *input, const rg_tensor *tensor,
                                     const char *name, const rg_tensor *out, rg_error *err)
{
    input->tensor = tensor;
    input->out = out;
    return tensor ? rg_broadcast(input->strides, tensor, name, out->rank, out->shape, err) : RG_OK;
}

static rg_elementwise_view bind_input(rg_call *call, const broadcast_input *input)
{
    return rg_bind_elementwise(call, input->tensor, input->strides, RG_BIND_READ);
}

static rg_elementwise_view bind_output(rg_call *call, const rg_tensor *out)
{
    return rg_bind_elementwise(call, out, out->strides, RG_BIND_WRITE);
}

/* A wider mask is converted to bytes before it is broadcast. `dense_strides` is storage. */
static rg_elementwise_view bind_mask(rg_call *call, const broadcast_input *mask,
                                     int64_t *dense_strides)
{
    if (rg_element_size(mask->tensor->dtype) == 1 || rg_row_elements(mask->out, 0) == 0)
        return bind_input(call, mask);
    const rg_tensor dense = rg_tensor_host(NULL, RG_BOOL, mask->tensor->rank, mask->tensor->shape);
    rg_broadcast(dense_strides, &dense, "mask", mask->out->rank, mask->out->shape, NULL);
    return (rg_elementwise_view){true, rg_bind_byte_mask(call, mask->tensor), dense_strides};
}

static rg_truth_table make_truth_table(rg_dtype dtype, rg_comparison op)
{
    const bool if_equal =
        op == RG_COMPARE_LESS_EQUAL || op == RG_COMPARE_EQUAL || op == RG_COMPARE_GREATER_EQUAL;
    return (rg_truth_table){
        .sign_flip = rg_is_signed(dtype) ? 0 : (u64)1 << (8 * rg_element_size(dtype) - 1),
        .infinity = (u64)rg_get_infinity_bits(dtype),
        .if_less = op < RG_COMPARE_EQUAL || op == RG_COMPARE_NOT_EQUAL,
        .if_equal = if_equal,
        .if_greater = op >= RG_COMPARE_NOT_EQUAL,
        .if_special = dtype == RG_BOOL ? if_equal : op == RG_COMPARE_NOT_EQUAL,
        .is_integer = dtype != RG_BOOL && !rg_is_float(dtype),
    };
}

rg_status rg_compare(rg_context *ctx, const rg_tensor *out, const rg_tensor *x, rg_comparison op,
                     const rg_tensor *other, rg_scalar value, rg_error *err)
{
    rg_call call;
    broadcast_input a, b;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_MASK}, {x, "x", RG_READ},
                         {other, "other", RG_OPTIONAL}));
    RG_REQUIRE(err, (unsigned)op <= RG_COMPARE_GREATER, "op is %d, but an rg_comparison is 0 to %d",
               (int)op, RG_COMPARE_GREATER);
    RG_REQUIRE(err, other || (unsigned)value.kind <= RG_SCALAR_FLOAT,
               "value has the unknown kind %d", (int)value.kind);
    RG_TRY(rg_expect_type(other, "other", x->dtype, err));
    RG_TRY(broadcast_to_output(&a, x, "x", out, err));
    RG_TRY(broadcast_to_output(&b, other, "other", out, err));
    rg_elementwise_constants constants = {0};
    if (other)
        constants.truth_table = make_truth_table(x->dtype, op);
    else
        constants.range = rg_find_key_range(x->dtype, op, value);
    while (rg_begin_attempt(&call))
        rg_launch_elementwise(
            &call, &(rg_elementwise){
                       other ? RG_ELEMENTWISE_COMPARE : RG_ELEMENTWISE_TEST_RANGE,
                       rg_element_size(x->dtype),
                       out,
                       {bind_output(&call, out), bind_input(&call, &a), bind_input(&call, &b)},
                       constants});
    return call.status;
}

rg_status rg_combine_masks(rg_context *ctx, const rg_tensor *out, const rg_tensor *a, rg_mask_op op,
                           const rg_tensor *b, rg_error *err)
{
    rg_call call;
    broadcast_input left, right;
    int64_t left_strides[RG_MAX_RANK], right_strides[RG_MAX_RANK];
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_MASK}, {a, "a", ANY_MASK},
                         {b, "b", ANY_MASK}));
    RG_REQUIRE(err, (unsigned)op <= RG_MASK_XOR, "op is %d, but an rg_mask_op is 0 to %d", (int)op,
               RG_MASK_XOR);
    RG_TRY(broadcast_to_output(&left, a, "a", out, err));
    RG_TRY(broadcast_to_output(&right, b, "b", out, err));
    const rg_truth_table table = {.if_less = op != RG_MASK_AND,
                                  .if_greater = op != RG_MASK_AND,
                                  .if_special = op != RG_MASK_XOR};
    while (rg_begin_attempt(&call))
        rg_launch_elementwise(&call, &(rg_elementwise){RG_ELEMENTWISE_COMPARE,
                                                       1,
                                                       out,
                                                       {bind_output(&call, out),
                                                        bind_mask(&call, &left, left_strides),
                                                        bind_mask(&call, &right, right_strides)},
                                                       {.truth_table = table}});
    return call.status;
}

rg_status rg_invert_mask(rg_context *ctx, const rg_tensor *out, const rg_tensor *a, rg_error *err)
{
    rg_call call;
    broadcast_input input;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN | RG_MASK}, {a, "a", ANY_MASK}));
    RG_TRY(broadcast_to_output(&input, a, "a", out, err));
    /* A zeroed range holds the key 0 alone. */
    while (rg_begin_attempt(&call))
        rg_launch_elementwise(
            &call,
            &(rg_elementwise){RG_ELEMENTWISE_TEST_RANGE, rg_element_size(a->dtype), out,
                              .views = {bind_output(&call, out), bind_input(&call, &input)}});
    return call.status;
}

rg_status rg_where(rg_context *ctx, const rg_tensor *out, const rg_tensor *mask, const rg_tensor *a,
                   rg_scalar a_value, const rg_tensor *b, rg_scalar b_value, rg_error *err)
{
    rg_call call;
    broadcast_input condition, if_true, if_false;
    int64_t mask_strides[RG_MAX_RANK];
    rg_elementwise_constants constants = {0};
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_WRITTEN}, {mask, "mask", ANY_MASK},
                         {a, "a", RG_OPTIONAL}, {b, "b", RG_OPTIONAL}));
    RG_TRY(a ? rg_expect_type(a, "a", out->dtype, err)
             : rg_scalar_pattern(&constants.a, a_value, "a", out->dtype, err));
    RG_TRY(b ? rg_expect_type(b, "b", out->dtype, err)
             : rg_scalar_pattern(&constants.b, b_value, "b", out->dtype, err));
    RG_TRY(broadcast_to_output(&condition, mask, "mask", out, err));
    RG_TRY(broadcast_to_output(&if_true, a, "a", out, err));
    RG_TRY(broadcast_to_output(&if_false, b, "b", out, err));
    while (rg_begin_attempt(&call))
        rg_launch_elementwise(
            &call, &(rg_elementwise){RG_ELEMENTWISE_CHOOSE,
                                     rg_element_size(out->dtype),
                                     out,
                                     {bind_output(&call, out), bind_input(&call, &if_true),
                                      bind_input(&call, &if_false),
                                      bind_mask(&call, &condition, mask_strides)},
                                     constants});
    return call.status;
}

rg_status rg_masked_fill(rg_context *ctx, const rg_tensor *x, const rg_tensor *mask,
                         rg_scalar value, rg_error *err)
{
    rg_call call;
    broadcast_input condition;
    int64_t mask_strides[RG_MAX_RANK];
    uint64_t pattern;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {x, "x", RG_WRITTEN | RG_INDEXED},
                         {mask, "mask", ANY_MASK}));
    RG_TRY(broadcast_to_output(&condition, mask, "mask", x, err));
    RG_TRY(rg_scalar_pattern(&pattern, value, "value", x->dtype, err));
    while (rg_begin_attempt(&call))
        rg_launch_elementwise(
            &call,
            &(rg_elementwise){
                RG_ELEMENTWISE_FILL_MASKED,
                rg_element_size(x->dtype),
                x,
                {[RG_OPERAND_OUTPUT] = rg_bind_elementwise(&call, x, x->strides, RG_BIND_UPDATE),
                 [RG_OPERAND_MASK] = bind_mask(&call, &condition, mask_strides)},
                {.a = pattern}});
    return call.status;
}
