#include "oracles.h"

#include <math.h>

array *make_unset_positions(shape s)
{
    array *positions = zeros(RG_INT64, s);
    fill_array(positions, INTS(-1));
    return positions;
}

array *make_range(int64_t count)
{
    array *range = zeros(RG_INT64, SHAPE(count));
    for (int64_t i = 0; i < count; i++)
        range->ints[i] = i;
    return range;
}

array *make_prefix_mask(const array *lengths, int64_t width)
{
    array *mask = zeros(RG_BOOL, SHAPE(lengths->n, width));
    for (int64_t i = 0; i < mask->n; i++)
        mask->bytes[i] = i % width < lengths->ints[i / width];
    return mask;
}

array *slice_prefix(const array *a, int64_t n)
{
    return reshape_array(a, SHAPE(n));
}

int64_t get_last(const array *ints)
{
    return ints->ints[ints->n - 1];
}

array *compute_lengths(const array *offsets)
{
    array *lengths = zeros(RG_INT64, SHAPE(offsets->n - 1));
    for (int64_t b = 0; b < lengths->n; b++)
        lengths->ints[b] = offsets->ints[b + 1] - offsets->ints[b];
    return lengths;
}

int64_t get_maximum(const array *ints)
{
    int64_t largest = 0;
    for (int64_t i = 0; i < ints->n; i++)
        if (ints->ints[i] > largest)
            largest = ints->ints[i];
    return largest;
}

array *find_true_positions(const array *mask, bool invert)
{
    array *positions = zeros(RG_INT64, SHAPE(mask->n));
    int64_t count = 0;
    for (int64_t i = 0; i < mask->n; i++)
        if ((get_bits(mask, i) != 0) != invert)
            positions->ints[count++] = i;
    return slice_prefix(positions, count);
}

array *take_rows(const array *x, int lead, const array *positions, const array *fill)
{
    const shape rest = slice_shape(x->shape, lead, x->shape.rank);
    const int64_t size = count_elements(rest);
    array *out = zeros(x->type, concat_shapes(positions->shape, rest));
    if (fill)
        fill_array(out, fill);
    for (int64_t i = 0; i < positions->n; i++)
        if (positions->ints[i] >= 0)
            copy_row(out, i, x, positions->ints[i], size);
    return out;
}

array *compute_padded_positions(const array *starts, const array *lengths, int64_t width,
                                rg_side side, rg_overflow overflow)
{
    array *positions = make_unset_positions(SHAPE(lengths->n, width));
    for (int64_t b = 0; b < lengths->n; b++) {
        const int64_t length = lengths->ints[b], kept = length < width ? length : width;
        const int64_t from =
            starts->ints[b] + (overflow == RG_OVERFLOW_KEEP_END ? length - kept : 0);
        const int64_t to = b * width + (side == RG_SIDE_LEFT ? width - kept : 0);
        for (int64_t i = 0; i < kept; i++)
            positions->ints[to + i] = from + i;
    }
    return positions;
}

static bool is_less(const array *a, int64_t i, const array *b, int64_t j)
{
    if (is_float(a->type))
        return get_number(a, i) < get_number(b, j);
    return is_signed(a->type) ? get_int(a, i) < get_int(b, j) : get_bits(a, i) < get_bits(b, j);
}

void reduce_element(rg_reduction op, array *to, int64_t i, const array *from, int64_t j)
{
    const bool replace = op == RG_REDUCE_MIN   ? is_less(from, j, to, i)
                         : op == RG_REDUCE_MAX ? is_less(to, i, from, j)
                                               : op == RG_REDUCE_LAST;
    to->any_nan = op != RG_REDUCE_LAST;
    /* A double is wide enough that rounding its sum again gives the narrower type's own sum. */
    if (op == RG_REDUCE_SUM && is_float(to->type))
        set_number(to, i, get_number(to, i) + get_number(from, j));
    else if (op == RG_REDUCE_SUM && to->type == RG_BOOL)
        set_bits(to, i, get_bits(to, i) || get_bits(from, j));
    else if (op == RG_REDUCE_SUM)
        set_bits(to, i, get_bits(to, i) + get_bits(from, j));
    else if (replace || isnan(get_number(from, j)))
        set_bits(to, i, get_bits(from, j));
}
