/* Sorting integer keys. */
#include "support/harness.h"

typedef struct sort_entry {
    uint64_t key;
    int64_t position;
} sort_entry;

static int compare_entries(const void *left, const void *right)
{
    const sort_entry *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static array *naive_argsort(const array *keys, bool descending)
{
    sort_entry *entries = allocate_scratch(keys->n * (int64_t)sizeof *entries);
    for (int64_t i = 0; i < keys->n; i++) {
        const uint64_t key = (uint64_t)get_int(keys, i) + ((uint64_t)is_signed(keys->type) << 63);
        entries[i] = (sort_entry){descending ? ~key : key, i};
    }
    qsort(entries, (size_t)keys->n, sizeof *entries, compare_entries);
    array *order = zeros(RG_INT64, keys->shape);
    for (int64_t i = 0; i < keys->n; i++)
        order->ints[i] = entries[i].position;
    return order;
}

static void check_argsort(rg_dtype type, int64_t key_count)
{
    array *keys = random_array(type, SHAPE(key_count));
    const uint64_t varying_bits = (uint64_t)ONE_OF(-1, -1, 0, 3, 0xfff, 0xff00, INT64_MIN + 1);
    const bool descending = one_in(2);
    for (int64_t i = 0; i < keys->n; i++)
        set_bits(keys, i, get_bits(keys, i) & varying_bits);
    RUN(rg_argsort, expect_output(to_random_index_type(naive_argsort(keys, descending))),
        make_input(keys), descending);
    verify_tensors();
}

static void argsort(void)
{
    check_argsort(random_integer_type(), random_size(get_row_limit(SCALAR)));
}

/* Around 64 GPU tiles, past which a launch of its own scans the digit counts. */
static void argsort_of_many_tiles(void)
{
    check_argsort(RG_INT16, 131072);
    check_argsort(RG_INT32, 131073);
}

static void argsort_launch_counts(void)
{
    const array *few = random_array(RG_INT64, SHAPE(1024)),
                *many = random_array(RG_INT32, SHAPE(1025));
    const rg_tensor *out = expect_output(naive_argsort(few, false));
    EXPECT_LAUNCHES(1, 0, rg_argsort, out, make_input(few), false);
    out = expect_output(naive_argsort(many, false));
    EXPECT_LAUNCHES(8, 0, rg_argsort, out, make_input(many), false);
    verify_tensors();
}

/* clang-format off */
TEST_MAIN(TEST(argsort, 100, 0),
          TEST(argsort_of_many_tiles, 2, LARGE),
          TEST(argsort_launch_counts, 1, COUNTS_LAUNCHES | LARGE))
/* clang-format on */
