#include "generate.h"

#include <math.h>

enum { SMALL_SIZE = 140, ROUND_ELEMENTS = 20000 };

static uint64_t state;
static bool every_type, small_sizes;

void seed_generator(uint64_t seed, bool all_types, bool small)
{
    state = seed;
    every_type = all_types;
    small_sizes = small;
}

uint64_t random_bits(void)
{
    /* SplitMix64 */
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

int64_t random_between(int64_t low, int64_t high)
{
    const uint64_t span = (uint64_t)high - (uint64_t)low + 1;
    return (int64_t)((uint64_t)low + (span ? random_bits() % span : random_bits()));
}

bool one_in(int n)
{
    return random_between(1, n) == 1;
}

double random_fraction(void)
{
    return (double)(random_bits() >> 11) * 0x1p-53;
}

rg_dtype random_type(void)
{
    return (rg_dtype)(every_type ? random_between(0, RG_DTYPE_COUNT - 1)
                                 : ONE_OF(RG_UINT8, RG_FLOAT16, RG_FLOAT32, RG_INT64));
}

rg_dtype random_float_type(void)
{
    return (rg_dtype)(every_type ? random_between(RG_FLOAT16, RG_FLOAT64)
                                 : ONE_OF(RG_FLOAT16, RG_FLOAT32));
}

rg_dtype random_integer_type(void)
{
    if (every_type && one_in(2))
        return (rg_dtype)random_between(RG_INT8, RG_UINT64);
    return one_in(8) ? RG_UINT8 : random_index_type();
}

rg_dtype random_index_type(void)
{
    return one_in(2) ? RG_INT32 : RG_INT64;
}

rg_dtype random_mask_type(void)
{
    return (rg_dtype)ONE_OF(RG_BOOL, RG_BOOL, RG_UINT8, RG_INT8);
}

int64_t random_size(int64_t limit)
{
    if (small_sizes && limit > SMALL_SIZE)
        limit = SMALL_SIZE;
    if (limit < 1 || one_in(24))
        return 0;
    const int64_t power = (int64_t)1 << random_between(0, ilogb((double)limit));
    const int64_t size =
        one_in(2) ? power + random_between(power > 1 ? -1 : 0, 1) : random_between(1, limit);
    return size < limit ? size : limit;
}

shape random_shape(int rank, int64_t limit)
{
    shape s = {rank, {0}};
    if (small_sizes && limit > 2 * SMALL_SIZE)
        limit = 2 * SMALL_SIZE;
    const int first = (int)random_between(0, RG_MAX_RANK);
    for (int left = rank; left > 0; left--) {
        const int64_t dimension_limit = (int64_t)pow((double)limit, 1.5 / (left + 0.5));
        int64_t size = random_size(dimension_limit);
        if (size == 0 && !one_in(rank))
            size = 1;
        s.dims[(first + left) % rank] = size;
        limit /= size ? size : 1;
    }
    return s;
}

shape random_row_shape(void)
{
    if (one_in(2))
        return SCALAR;
    if (one_in(5))
        return random_shape(2, 24);
    return SHAPE(ONE_OF(1, 2, 3, 4, 7, 8, 16, 17, 32, 64, 67, 128, 260));
}

int64_t get_row_limit(shape rest)
{
    const int64_t limit = small_sizes ? 4 * SMALL_SIZE : ROUND_ELEMENTS;
    return 4 + limit / (count_elements(rest) + 1);
}

shape random_broadcast_shape(shape s)
{
    if (one_in(2))
        return s;
    s = slice_shape(s, (int)random_between(0, s.rank), s.rank);
    for (int d = 0; d < s.rank; d++)
        if (one_in(3))
            s.dims[d] = 1;
    return s;
}

/* Sometimes repeats one slice along an axis, which lets a view of it have a zero stride. */
static array *maybe_repeat_slice(array *a)
{
    if (a->shape.rank == 0 || a->n == 0 || a->n > 10 * ROUND_ELEMENTS || !one_in(16))
        return a;
    shape slice = a->shape;
    slice.dims[random_between(0, slice.rank - 1)] = 1;
    const array *source = clone_array(a);
    for (int64_t i = 0; i < a->n; i++)
        set_bits(a, i, get_bits(source, get_broadcast_index(slice, a->shape, i)));
    return a;
}

array *random_array(rg_dtype type, shape s)
{
    array *a = zeros(type, s);
    for (int64_t i = 0; i < a->n; i++)
        set_bits(a, i, type == RG_BOOL ? random_bits() & 1 : random_bits());
    return maybe_repeat_slice(a);
}

array *random_numbers(rg_dtype type, shape s, bool special)
{
    if (!is_float(type))
        return random_array(type, s);
    static const double specials[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, -0.0};
    const int rarity = (int)ONE_OF(2, 10, 300);
    array *a = zeros(type, s);
    for (int64_t i = 0; i < a->n; i++) {
        const double plain = (random_fraction() - 0.5) * (double)(1 << random_between(0, 8));
        const bool use_special = special && one_in(rarity);
        set_number(a, i, use_special ? specials[random_between(0, COUNT_OF(specials) - 1)] : plain);
    }
    return maybe_repeat_slice(a);
}

array *random_fill_value(rg_dtype type)
{
    array *value = random_array(type, SCALAR);
    if (one_in(4) || isnan(get_number(value, 0)))
        set_bits(value, 0, 0);
    return value;
}

array *random_mask(shape s)
{
    array *mask = zeros(random_mask_type(), s);
    const int64_t percent = ONE_OF(0, 1, 10, 50, 50, 50, 90, 99, 100);
    const int run = (int)ONE_OF(1, 1, 1, 40, 700);
    const bool only_ones = one_in(2);
    bool on = false;
    for (int64_t i = 0; i < mask->n; i++) {
        if (i == 0 || one_in(run))
            on = random_between(0, 99) < percent;
        if (on)
            mask->bytes[i] = only_ones ? 1 : (unsigned char)ONE_OF(1, 2, 0x7f, 0x80, 0xff);
    }
    return maybe_repeat_slice(mask);
}

array *random_ints(shape s, int64_t low, int64_t high)
{
    array *a = zeros(RG_INT64, s);
    const int64_t mode = random_between(low, high);
    const bool skewed = one_in(4);
    for (int64_t i = 0; i < a->n; i++)
        a->ints[i] = skewed && !one_in(10) ? mode : random_between(low, high);
    return maybe_repeat_slice(a);
}

array *random_lengths(int64_t total)
{
    total = random_size(total);
    const int64_t batch = random_size(one_in(2) ? 8 : total + 1);
    array *lengths = zeros(RG_INT64, SHAPE(batch));
    const bool skewed = one_in(4);
    const int empty_rarity = (int)ONE_OF(2, 8, 1000);
    for (int64_t b = 0; b < batch; b++)
        lengths->ints[b] =
            one_in(empty_rarity) ? 0 : random_between(0, skewed ? 2 : 2 * total / batch);
    if (batch > 0 && skewed)
        lengths->ints[random_between(0, batch - 1)] = total;
    if (batch > 2 && one_in(3))
        lengths->ints[0] = lengths->ints[batch / 2] = lengths->ints[batch - 1] = 0;
    return lengths;
}

array *compute_offsets(const array *lengths, int64_t first)
{
    array *offsets = zeros(RG_INT64, SHAPE(lengths->n + 1));
    offsets->ints[0] = first;
    for (int64_t b = 0; b < lengths->n; b++)
        offsets->ints[b + 1] = offsets->ints[b] + lengths->ints[b];
    return offsets;
}

array *random_offsets(int64_t total)
{
    const int64_t first = one_in(2) ? 0 : random_between(1, 70);
    return compute_offsets(random_lengths(total), first);
}

array *to_random_integer_type(const array *ints)
{
    const rg_dtype type = random_integer_type();
    for (int64_t i = 0; i < ints->n; i++)
        if (!can_represent(type, ints->ints[i]))
            return clone_array(ints);
    return convert_array(ints, type);
}
