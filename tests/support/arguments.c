/* Arguments for one round: outputs that start as arbitrary bytes and must end as an oracle's
 * result, and objects that are destroyed with the round. */
#include "harness.h"

static const rg_tensor *expect_with_spare(const array *expected, int64_t spare, bool repeat_last)
{
    shape s = expected->shape;
    s.dims[0] += spare;
    array *out = zeros(expected->type, s);
    memset(out->bytes, (int)random_between(2, 255), (size_t)(out->n * get_element_size(out->type)));
    const rg_tensor *t = make_output(out);
    copy_row(out, 0, expected, 0, expected->n);
    for (int64_t i = expected->n; repeat_last && i < out->n; i++)
        copy_row(out, i, expected, expected->n - 1, 1);
    out->any_nan = expected->any_nan;
    out->tolerance = expected->tolerance;
    return t;
}

static int64_t random_spare_count(void)
{
    return ONE_OF(0, 0, 1, 3, 70);
}

const rg_tensor *expect_output(const array *expected)
{
    return expect_with_spare(expected, 0, false);
}

const rg_tensor *expect_rows(const array *expected)
{
    return expect_with_spare(expected, random_spare_count(), false);
}

const rg_tensor *expect_offsets(const array *expected)
{
    return expect_with_spare(to_random_index_type(expected), random_spare_count(), true);
}

array *to_random_index_type(const array *expected)
{
    return convert_array(expected, random_index_type());
}

const rg_tensor *expect_count(int64_t expected)
{
    array *count =
        convert_array(reshape_array(INTS(-7), one_in(2) ? SCALAR : SHAPE(1)), random_index_type());
    const rg_tensor *t = one_in(3) ? make_host_output(count) : make_output(count);
    set_bits(count, 0, (uint64_t)expected);
    return t;
}

static void destroy_state(void *state)
{
    rg_mask_state_destroy(state);
}

rg_mask_state *create_mask_state(const rg_tensor *mask)
{
    rg_mask_state *state = NULL;
    RUN(rg_mask_state_create, &state, mask);
    defer_release(destroy_state, state);
    return state;
}

static void destroy_context(void *context)
{
    rg_context_destroy(context);
}

rg_context *create_context(rg_context_options options)
{
    rg_context *context = NULL;
    options.size = sizeof options;
    expect_ok(rg_context_create(&context, &options, &last_error), "rg_context_create");
    defer_release(destroy_context, context);
    return context;
}
