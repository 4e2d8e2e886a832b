/* Packing, splitting and batching. */
#include "dynamic_output.h"

/* Tries every bin for every item. Fills `order`, and returns the offsets. */
static array *naive_pack(array *order, const array *lengths, int64_t capacity)
{
    const int64_t n = lengths->n;
    int64_t *free_space = allocate_scratch(n * 8), *item = allocate_scratch(n * 8),
            *bin_of = allocate_scratch(n * 8), bin_count = 0;
    for (int64_t i = 0, index; i < n; item[index] = i++)
        for (index = i; index > 0 && lengths->ints[item[index - 1]] < lengths->ints[i]; index--)
            item[index] = item[index - 1];
    for (int64_t i = 0; i < n; i++) {
        const int64_t length = lengths->ints[item[i]];
        int64_t best = bin_count;
        for (int64_t bin = 0; bin < bin_count; bin++)
            if (free_space[bin] >= length &&
                (best == bin_count || free_space[bin] < free_space[best]))
                best = bin;
        if (best == bin_count)
            free_space[bin_count++] = capacity;
        free_space[best] -= length;
        bin_of[i] = best;
    }
    array *offsets = zeros(RG_INT64, SHAPE(bin_count + 1));
    for (int64_t bin = 0, index = 0; bin < bin_count; offsets->ints[++bin] = index)
        for (int64_t i = 0; i < n; i++)
            if (bin_of[i] == bin)
                set_bits(order, index++, (uint64_t)item[i]);
    return offsets;
}

static void pack(void)
{
    const int64_t capacity = ONE_OF(1, 2, 7, 16, 50, 257, 4097, INT64_C(1) << 61);
    const array *lengths = random_ints(SHAPE(random_size(600)), random_between(0, 1),
                                       capacity / ONE_OF(1, 1, 2, 9) | 1);
    for (int64_t i = 0; i < lengths->n; i++)
        lengths->ints[i] -= lengths->ints[i] > capacity;
    array *order = random_array(random_index_type(), lengths->shape);
    const rg_tensor *order_output = one_in(8) ? NULL : make_output(order);
    const dynamic_output result = expect_dynamic_output(naive_pack(order, lengths, capacity));
    RUN(rg_pack, order_output, result.out, result.count, make_integer_input(lengths), capacity);
    verify_dynamic_output(&result);
}

static void pack_with_a_capacity_just_over_a_power_of_two(void)
{
    array *order = random_array(RG_INT64, SHAPE(5));
    const dynamic_output result = expect_dynamic_output(INTS(0, 1, 3, 5));
    RUN(rg_pack, make_output(order), result.out, result.count,
        make_input(INTS(1500, 2900, 1197, 2597, 4097)), 4097);
    copy_row(order, 0, INTS(4, 1, 2, 3, 0), 0, 5);
    verify_dynamic_output(&result);
}

static void split_sequences(void)
{
    const array *offsets = random_offsets(5000);
    const int64_t max_length = one_in(10) ? INT64_MAX : 1 + random_size(300);
    array *boundaries = zeros(RG_INT64, SHAPE(offsets->n + offsets->ints[offsets->n - 1]));
    int64_t count = 0;
    for (int64_t i = 0; i < offsets->n; i++) {
        boundaries->ints[count++] = offsets->ints[i];
        for (int64_t k = 1; i + 1 < offsets->n && offsets->ints[i] + k < offsets->ints[i + 1]; k++)
            if (k % max_length == 0)
                boundaries->ints[count++] = offsets->ints[i] + k;
    }
    const dynamic_output result = expect_dynamic_output(slice_prefix(boundaries, count));
    RUN(rg_split_sequences, result.out, result.count, make_integer_input(offsets), max_length);
    verify_dynamic_output(&result);
}

static void counting_chunks_takes_constant_time(void)
{
    array *count = random_array(RG_INT64, SCALAR);
    RUN(rg_split_sequences, NULL, make_output(count), make_input(INTS(0, 0x1p60)), 2);
    count->ints[0] = INT64_C(1) << 59;
    verify_tensors();
}

static bool is_within_limits(const int64_t *lengths, int64_t count, int64_t tokens,
                             int64_t sequences)
{
    for (int64_t i = 0; i < count; i++)
        if (tokens && lengths[i] > tokens / count)
            return false;
    return !sequences || count <= sequences;
}

static void batch_by_size(void)
{
    const int64_t max_length = ONE_OF(1, 30, INT64_C(1) << 59), multiple = ONE_OF(1, 1, 2, 8, 1000);
    const int64_t tokens = one_in(6) ? 0 : random_between(max_length, max_length * 15),
                  sequences = ONE_OF(0, 0, 1, 11);
    const array *lengths = random_ints(SHAPE(random_size(300)), 0, max_length);
    array *boundaries = zeros(RG_INT64, SHAPE(lengths->n + 1));
    int64_t batch_count = 0;
    for (int64_t first = 0; first < lengths->n; boundaries->ints[++batch_count] = first) {
        int64_t count = 1;
        while (first + count < lengths->n &&
               is_within_limits(lengths->ints + first, count + 1, tokens, sequences))
            count++;
        first += count >= multiple ? count / multiple * multiple : count;
    }
    const dynamic_output result = expect_dynamic_output(slice_prefix(boundaries, batch_count + 1));
    RUN(rg_batch_by_size, result.out, result.count, make_integer_input(lengths), tokens, sequences,
        multiple);
    verify_dynamic_output(&result);
}

static void short_last_batch_is_kept(void)
{
    const dynamic_output result = expect_dynamic_output(INTS(0, 4, 8, 11));
    RUN(rg_batch_by_size, result.out, result.count,
        make_input(INTS(5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5)), 30, 0, 4);
    verify_dynamic_output(&result);
}

static void rejects_bad_arguments(void)
{
    const array *out = random_array(RG_INT32, SHAPE(2)), *lengths = INTS(5, 9);
    REJECTED(RG_ERROR_VALUE, "lengths[1] 9 8", rg_pack, NULL, make_output(out), NULL,
             make_input(lengths), 8);
    REJECTED(RG_ERROR_VALUE, "lengths[0] -1", rg_pack, NULL, make_output(out), NULL,
             make_input(INTS(-1)), 8);
    REJECTED(RG_ERROR_VALUE, "capacity 0", rg_pack, NULL, make_output(out), NULL,
             make_input(lengths), 0);
    REJECTED(RG_ERROR_VALUE, "bin_offsets 1 2", rg_pack, NULL, make_output(out), NULL,
             make_input(lengths), 9);
    REJECTED(RG_ERROR_VALUE, "order", rg_pack, make_output(out), NULL, NULL, make_input(INTS(1)),
             9);
    REJECTED(RG_ERROR_VALUE, "max_length 0", rg_split_sequences, make_output(out), NULL,
             make_input(lengths), 0);
    REJECTED(RG_ERROR_VALUE, "offsets 9 5", rg_split_sequences, make_output(out), NULL,
             make_input(INTS(9, 5)), 3);
    REJECTED(RG_ERROR_VALUE, "out 1 4", rg_split_sequences, make_output(out), NULL,
             make_input(lengths), 1);
    REJECTED(RG_ERROR_VALUE, "int32", rg_split_sequences, make_output(out), NULL,
             make_input(INTS(0, 0x1p31)), INT64_MAX);
    REJECTED(RG_ERROR_VALUE, "count int32", rg_split_sequences, NULL,
             make_output(random_array(RG_INT32, SCALAR)), make_input(INTS(0, 0x1p31)), 1);
    REJECTED(RG_ERROR_VALUE, "lengths[1] 9 8", rg_batch_by_size, make_output(out), NULL,
             make_input(lengths), 8, 0, 1);
    REJECTED(RG_ERROR_VALUE, "max_tokens -1", rg_batch_by_size, make_output(out), NULL,
             make_input(lengths), -1, 0, 1);
    REJECTED(RG_ERROR_VALUE, "max_sequences -1", rg_batch_by_size, make_output(out), NULL,
             make_input(lengths), 0, -1, 1);
    REJECTED(RG_ERROR_VALUE, "multiple_of 0", rg_batch_by_size, make_output(out), NULL,
             make_input(lengths), 0, 0, 0);
}

TEST_MAIN(TEST(pack, 100, NO_KERNELS),
          TEST(pack_with_a_capacity_just_over_a_power_of_two, 1, NO_KERNELS),
          TEST(split_sequences, 40, NO_KERNELS),
          TEST(counting_chunks_takes_constant_time, 1, NO_KERNELS),
          TEST(batch_by_size, 60, NO_KERNELS), TEST(short_last_batch_is_kept, 1, NO_KERNELS),
          TEST(rejects_bad_arguments, 1, NO_KERNELS))
