/* Grouping by integer keys. */
#include "support/rejections.h"

typedef struct grouping {
    array *order, *inverse, *offsets;
} grouping;

static grouping naive_group(const array *keys, int64_t group_count, int64_t multiple_of)
{
    int64_t slot_count = keys->n + group_count * (multiple_of - 1), slot = 0;
    while (slot_count % multiple_of != 0)
        slot_count++;
    const grouping result = {make_unset_positions(SHAPE(slot_count)),
                             make_unset_positions(keys->shape),
                             zeros(RG_INT64, SHAPE(group_count + 1))};
    for (int64_t group = 0; group < group_count; group++) {
        for (int64_t i = 0; i < keys->n; i++) {
            if (keys->ints[i] == group) {
                result.order->ints[slot] = i / keys->row;
                result.inverse->ints[i] = slot++;
            }
        }
        while (slot % multiple_of != 0)
            slot++;
        result.offsets->ints[group + 1] = slot;
    }
    return result;
}

static void check_grouping(shape key_shape, int64_t group_count, int64_t multiple_of)
{
    const array *keys =
        random_ints(key_shape, group_count == 0 || one_in(2) ? -2 : 0, group_count - 1);
    const grouping expected = naive_group(keys, group_count, multiple_of);
    RUN(rg_group_by_key, expect_output(to_random_index_type(expected.order)),
        MAYBE(expect_output(to_random_index_type(expected.inverse))),
        expect_output(to_random_index_type(expected.offsets)), make_integer_input(keys),
        group_count, multiple_of);
    verify_tensors();
}

static void group_by_key(void)
{
    const int64_t row_count = random_size(1500),
                  group_count = ONE_OF(0, 1, 8, 8, 60, 256, 1024, 1025);
    check_grouping(one_in(2) ? SHAPE(row_count) : SHAPE(row_count, ONE_OF(0, 1, 2, 3)), group_count,
                   group_count > 60 ? ONE_OF(1, 3) : ONE_OF(1, 1, 2, 16, 100));
}

/* Around the most keys that GPU kernels count without a sort. */
static void group_many_keys(void)
{
    check_grouping(SHAPE(16384, 8), 64, 16);
    check_grouping(SHAPE(131073), 8, 1);
}

static void known_answer(void)
{
    RUN(rg_group_by_key, expect_output(INTS(0, 1, 0, 1, 2, -1, -1, -1, -1, -1)),
        expect_output(reshape_array(INTS(2, 0, 1, 3, -1, 4), SHAPE(3, 2))),
        expect_output(INTS(0, 2, 2, 6)),
        make_input(reshape_array(INTS(2, 0, 0, 2, -1, 2), SHAPE(3, 2))), 3, 2);
    verify_tensors();
}

static void rejects_bad_arguments(void)
{
    const rg_tensor *keys = INTS_IN(4), *order = INTS_OUT(4), *offsets = INTS_OUT(3);
    REJECTED(TYPE, "keys float32", rg_group_by_key, order, NULL, offsets, FLOATS_IN(4), 2, 1);
    REJECTED(VALUE, "keys", rg_group_by_key, order, NULL, offsets, INTS_IN(1, 2, 2), 2, 1);
    REJECTED(VALUE, "group_count -1", rg_group_by_key, order, NULL, offsets, keys, -1, 1);
    REJECTED(VALUE, "multiple_of 0", rg_group_by_key, order, NULL, offsets, keys, 2, 0);
    REJECTED(VALUE, "multiple_of", rg_group_by_key, order, NULL, offsets, keys, 2, INT64_MAX);
    REJECTED(VALUE, "order 4 6", rg_group_by_key, order, NULL, offsets, keys, 2, 2);
    REJECTED(VALUE, "offsets 3 4", rg_group_by_key, order, NULL, offsets, keys, 3, 1);
    REJECTED(VALUE, "inverse 4 5", rg_group_by_key, order, INTS_OUT(5), offsets, keys, 2, 1);
}

static void rejects_a_key_of_group_count(void)
{
    const int64_t group_count = ONE_OF(7, 1100);
    array *keys = random_ints(SHAPE(1 + random_size(3000)), -1, group_count - 1);
    const int64_t index = random_between(0, keys->n - 1);
    keys->ints[index] = group_count;
    REJECTED(INDEX, format_words("keys", index, group_count), rg_group_by_key, INTS_OUT(keys->n),
             INTS_OUT(keys->n), INTS_OUT(group_count + 1), make_integer_input(keys), group_count,
             1);
}

static void launch_counts(void)
{
    for (int launch_count = 1; launch_count <= 2; launch_count++) {
        const array *keys = random_ints(SHAPE(128 * launch_count, 8), -1, 255);
        const grouping expected = naive_group(keys, 256, 16);
        const rg_tensor *order = expect_output(expected.order),
                        *inverse = expect_output(expected.inverse);
        const rg_tensor *offsets = expect_output(expected.offsets);
        EXPECT_LAUNCHES(launch_count, 0, rg_group_by_key, order, inverse, offsets, make_input(keys),
                        256, 16);
        verify_tensors();
    }
}

/* clang-format off */
TEST_MAIN(TEST(group_by_key, 120, 0),
          TEST(group_many_keys, 1, LARGE),
          TEST(known_answer, 1, 0),
          TEST(rejects_bad_arguments, 1, NO_KERNELS),
          TEST(rejects_a_key_of_group_count, 16, 0),
          TEST(launch_counts, 1, COUNTS_LAUNCHES | LARGE))
/* clang-format on */
