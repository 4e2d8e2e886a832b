#include "rejections.h"

const char *format_words(const char *argument_name, int64_t first, int64_t second)
{
    enum { CAPACITY = 100 };
    char *words = allocate_scratch(CAPACITY);
    snprintf(words, CAPACITY, "%s %" PRId64 " %" PRId64, argument_name, first, second);
    return words;
}

array *random_short_lengths(void)
{
    return random_ints(SHAPE(2 + random_size(600)), 1, 6);
}

bad_input make_unordered_offsets(void)
{
    array *offsets = compute_offsets(random_short_lengths(), 2);
    const int64_t total = get_last(offsets),
                  index = one_in(4) ? 0 : random_between(1, offsets->n - 1);
    offsets->ints[index] = index ? offsets->ints[index - 1] - 1 : ONE_OF(-1, INT64_MIN);
    return (bad_input){offsets, index, total, format_words("offsets", index, offsets->ints[index])};
}

bad_input make_overrunning_offsets(void)
{
    array *offsets = compute_offsets(random_short_lengths(), 0);
    const int64_t total = get_last(offsets), index = offsets->n - 1;
    offsets->ints[index] = ONE_OF(total + 1, INT32_MAX, ((int64_t)1 << 32) + total, INT64_MAX);
    return (bad_input){offsets, index, total, format_words("offsets", offsets->ints[index], total)};
}

bad_input make_bad_lengths(void)
{
    array *lengths = random_short_lengths();
    const int64_t index = random_between(0, lengths->n - 1);
    lengths->ints[index] = ONE_OF(-1, INT64_MIN, 7, ((int64_t)1 << 32) + 1, INT64_MAX);
    return (bad_input){lengths, index, 0, format_words("lengths", index, lengths->ints[index])};
}

bad_input make_bad_indices(int64_t size, int64_t count)
{
    array *indices = random_ints(SHAPE(count), -size, size - 1);
    const int64_t index = random_between(0, count - 1);
    indices->ints[index] = ONE_OF(size, -size - 1, (int64_t)1 << 32, INT64_MAX, INT64_MIN);
    /* The host reports the first of several invalid indices, with any number of threads. */
    if (index < count - 1 && current->placement == ON_HOST && one_in(2))
        indices->ints[count - 1] = size + 7;
    return (bad_input){indices, index, 0, format_words("", indices->ints[index], index)};
}

const bad_fill bad_fills[] = {
    {RG_UINT8, {RG_SCALAR_INT, {.i = -100}}, "-100 uint8"},
    {RG_INT8, {RG_SCALAR_INT, {.i = 128}}, "128 int8"},
    {RG_BOOL, {RG_SCALAR_INT, {.i = 2}}, "2 bool"},
    {RG_INT32, {RG_SCALAR_FLOAT, {.f = 0.5}}, "0.5 int32"},
    {RG_INT32, {RG_SCALAR_FLOAT, {.f = NAN}}, "int32"},
    {RG_INT64, {RG_SCALAR_FLOAT, {.f = 0x1p63}}, "int64"},
    {RG_INT64, {RG_SCALAR_UINT, {.u = UINT64_MAX}}, "18446744073709551615 int64"},
    {RG_UINT64, {RG_SCALAR_INT, {.i = -1}}, "-1 uint64"},
    {RG_UINT64, {RG_SCALAR_FLOAT, {.f = INFINITY}}, "uint64"},
    {.words = NULL},
};
