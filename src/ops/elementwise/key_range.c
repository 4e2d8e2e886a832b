#include "ops/elementwise/key_range.h"

#include "cl/common/convert.h"

/* Where a number lies among the keys of a type. Keys are 64 bits here, with their sign extended. */
typedef struct {
    enum { NUMBER_INSIDE, NUMBER_BELOW, NUMBER_ABOVE, NUMBER_UNORDERED } position;
    u64 min_key, max_key;
    /* If it is inside: the first key that is not less, and the last that is not greater. */
    u64 first_key, last_key;
} key_bounds;

/* The key of a negative float is ~magnitude, so -0.0 and 0.0 are the adjacent keys -1 and 0. */
static key_bounds find_float_bounds(rg_dtype dtype, rg_scalar value)
{
    const double number = value.kind == RG_SCALAR_FLOAT ? value.as.f
                          : value.kind == RG_SCALAR_INT ? (double)value.as.i
                                                        : (double)value.as.u;
    const u64 infinity = (u64)rg_get_infinity_bits(dtype);
    const u64 magnitude = rg_from_double(fabs(number), dtype),
              key = signbit(number) ? ~magnitude : magnitude;
    return (key_bounds){isnan(number) ? NUMBER_UNORDERED : NUMBER_INSIDE, ~infinity, infinity,
                        magnitude ? key : ~(u64)0, magnitude ? key : 0};
}

static double convert_key_to_double(u64 key, rg_dtype dtype)
{
    return rg_is_signed(dtype) ? (double)(i64)key : (double)key;
}

static void locate_double(key_bounds *bounds, rg_dtype dtype, double number)
{
    const double max_value = convert_key_to_double(bounds->max_key, dtype);
    bounds->position = isnan(number)                                            ? NUMBER_UNORDERED
                       : number < convert_key_to_double(bounds->min_key, dtype) ? NUMBER_BELOW
                       : number > max_value                                     ? NUMBER_ABOVE
                                                                                : NUMBER_INSIDE;
    if (bounds->position != NUMBER_INSIDE)
        return;
    /* The largest 64-bit integers round up to a float64 that the type cannot hold. */
    const u64 truncated =
        number == max_value
            ? bounds->max_key
            : rg_convert(as_ulong(number), RG_FLOAT64, rg_is_signed(dtype) ? RG_INT64 : RG_UINT64);
    bounds->first_key = truncated + (convert_key_to_double(truncated, dtype) < number);
    bounds->last_key = truncated - (convert_key_to_double(truncated, dtype) > number);
    /* From 2^53, up to 1,024 integers on each side round to the same float64. */
    for (u64 step = 1024; step > 0 && fabs(number) >= 0x1p53; step /= 2) {
        if (bounds->first_key - bounds->min_key >= step &&
            convert_key_to_double(bounds->first_key - step, dtype) == number)
            bounds->first_key -= step;
        if (bounds->max_key - bounds->last_key >= step &&
            convert_key_to_double(bounds->last_key + step, dtype) == number)
            bounds->last_key += step;
    }
}

static key_bounds find_integer_bounds(rg_dtype dtype, rg_scalar value)
{
    const u64 max_key = dtype == RG_BOOL ? 1 : rg_get_max_integer(dtype);
    key_bounds bounds = {NUMBER_INSIDE, rg_is_signed(dtype) ? ~max_key : 0, max_key, value.as.u,
                         value.as.u};
    if (value.kind == RG_SCALAR_FLOAT)
        locate_double(&bounds, dtype, value.as.f);
    else if (value.kind == RG_SCALAR_INT && value.as.i < 0)
        bounds.position = value.as.i < (i64)bounds.min_key ? NUMBER_BELOW : NUMBER_INSIDE;
    else if (value.as.u > max_key)
        bounds.position = NUMBER_ABOVE;
    if (dtype == RG_BOOL) { /* every non-zero byte is true */
        bounds.max_key = UINT8_MAX;
        bounds.last_key *= UINT8_MAX;
    }
    return bounds;
}

rg_key_range rg_find_key_range(rg_dtype dtype, rg_comparison op, rg_scalar value)
{
    const key_bounds bounds =
        rg_is_float(dtype) ? find_float_bounds(dtype, value) : find_integer_bounds(dtype, value);
    const bool accepts_less = op<RG_COMPARE_EQUAL, accepts_greater = op> RG_COMPARE_NOT_EQUAL;
    u64 first = bounds.first_key, last = bounds.last_key;
    bool is_empty = false;
    if (bounds.position != NUMBER_INSIDE) {
        first = bounds.min_key;
        last = bounds.max_key;
        is_empty = !(bounds.position == NUMBER_ABOVE && accepts_less) &&
                   !(bounds.position == NUMBER_BELOW && accepts_greater);
    } else if (accepts_less) {
        is_empty = op == RG_COMPARE_LESS && first == bounds.min_key;
        last = op == RG_COMPARE_LESS ? first - 1 : last;
        first = bounds.min_key;
    } else if (accepts_greater) {
        is_empty = op == RG_COMPARE_GREATER && last == bounds.max_key;
        first = op == RG_COMPARE_GREATER ? last + 1 : first;
        last = bounds.max_key;
    } else {
        is_empty = first == last + 1;
    }
    /* An empty range is the inverse of the range of all keys. */
    return (rg_key_range){first, is_empty ? ~(u64)0 : last - first,
                          rg_is_float(dtype) ? rg_low_bits(8 * rg_element_size(dtype) - 1) : 0,
                          is_empty != (op == RG_COMPARE_NOT_EQUAL)};
}
