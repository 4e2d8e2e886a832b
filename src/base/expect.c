/* Checks of arguments against what an operation needs. */
#include "base/tensor.h"

#include "cl/common/convert.h"

rg_shape_text rg_shape_format(int rank, const int64_t *shape)
{
    rg_shape_text out = {"("};
    size_t used = 1;
    for (int d = 0; d < rank && used < sizeof out.text - 26; d++)
        used += (size_t)snprintf(out.text + used, 24, "%s%" PRId64, d ? ", " : "", shape[d]);
    snprintf(out.text + used, 3, "%s", rank == 1 ? ",)" : ")");
    return out;
}

rg_status rg_expect_rank(const rg_tensor *t, const char *name, int min_rank, int max_rank,
                         rg_error *err)
{
    if (!t || (t->rank >= min_rank && t->rank <= max_rank))
        return RG_OK;
    return rg_fail(err, RG_ERROR_VALUE, "%s must have rank %s%d, but has shape %s", name,
                   min_rank == max_rank ? ""
                   : t->rank < min_rank ? "at least "
                                        : "at most ",
                   t->rank < min_rank ? min_rank : max_rank, RG_SHAPE(t));
}

rg_status rg_expect_type(const rg_tensor *t, const char *name, rg_dtype dtype, rg_error *err)
{
    if (!t || t->dtype == dtype)
        return RG_OK;
    return rg_fail(err, RG_ERROR_TYPE, "%s must be %s, but is %s", name, rg_dtype_name(dtype),
                   rg_dtype_name(t->dtype));
}

static bool are_sizes_equal(const int64_t *a, const int64_t *b, int count)
{
    bool same = true;
    for (int d = 0; d < count; d++)
        same &= a[d] == b[d];
    return same;
}

rg_status rg_expect_shape(const rg_tensor *t, const char *name, int rank, const int64_t *shape,
                          rg_error *err)
{
    RG_REQUIRE(err, !t || (t->rank == rank && are_sizes_equal(t->shape, shape, rank)),
               "%s must have shape %s, but has %s", name, rg_shape_format(rank, shape).text,
               RG_SHAPE(t));
    return RG_OK;
}

rg_status rg_expect_vector(const rg_tensor *t, const char *name, int64_t length, rg_error *err)
{
    return rg_expect_shape(t, name, 1, &length, err);
}

rg_status rg_expect_offsets(const rg_tensor *t, const char *name, rg_error *err)
{
    RG_REQUIRE(err, !t || (t->rank == 1 && t->shape[0] > 0),
               "%s must have one dimension and at least one entry, but has shape %s", name,
               RG_SHAPE(t));
    return RG_OK;
}

rg_status rg_expect_slices(const rg_tensor *slices, rg_error *err)
{
    RG_REQUIRE(err, !slices || (slices->rank == 2 && slices->shape[1] == 2),
               "slices must have shape (blocks, 2), but has %s", RG_SHAPE(slices));
    return RG_OK;
}

rg_status rg_expect_batch(const rg_tensor *t, const char *name, int64_t sequence_count,
                          rg_error *err)
{
    RG_REQUIRE(err, !t || t->shape[0] == sequence_count,
               "%s has %" PRId64 " rows, but there are %" PRId64 " sequences", name, t->shape[0],
               sequence_count);
    return RG_OK;
}

rg_status rg_expect_side(rg_side side, rg_error *err)
{
    RG_REQUIRE(err, (unsigned)side <= RG_SIDE_LEFT, "side is %d, not an rg_side", (int)side);
    return RG_OK;
}

rg_status rg_expect_rows(const rg_tensor *t, const char *name, int leading_rank,
                         const rg_tensor *like, int first, rg_error *err)
{
    const int trailing_rank = like->rank - first;
    RG_TRY(rg_expect_type(t, name, like->dtype, err));
    RG_REQUIRE(err,
               !t || (t->rank == leading_rank + trailing_rank &&
                      are_sizes_equal(t->shape + leading_rank, like->shape + first, trailing_rank)),
               "%s must have %d leading dimension%s and then shape %s, but has shape %s", name,
               leading_rank, leading_rank == 1 ? "" : "s",
               rg_shape_format(trailing_rank, like->shape + first).text, RG_SHAPE(t));
    return RG_OK;
}

rg_status rg_broadcast(int64_t *strides, const rg_tensor *t, const char *name, int rank,
                       const int64_t *shape, rg_error *err)
{
    for (int d = 0; d < rank - t->rank; d++)
        strides[d] = 0;
    for (int source_axis = 0; source_axis < t->rank; source_axis++) {
        const int d = source_axis + rank - t->rank;
        RG_REQUIRE(err, t->shape[source_axis] == 1 || (d >= 0 && t->shape[source_axis] == shape[d]),
                   "%s has shape %s, which does not broadcast to %s", name, RG_SHAPE(t),
                   rg_shape_format(rank, shape).text);
        if (d >= 0)
            strides[d] = t->shape[source_axis] == 1 ? 0 : t->strides[source_axis];
    }
    return RG_OK;
}

rg_scalar rg_int(int64_t value)
{
    return (rg_scalar){RG_SCALAR_INT, {.i = value}};
}

rg_scalar rg_uint(uint64_t value)
{
    return (rg_scalar){RG_SCALAR_UINT, {.u = value}};
}

rg_scalar rg_float(double value)
{
    return (rg_scalar){RG_SCALAR_FLOAT, {.f = value}};
}

rg_status rg_scalar_pattern(uint64_t *pattern, rg_scalar value, const char *name, rg_dtype dtype,
                            rg_error *err)
{
    RG_REQUIRE(err, (unsigned)value.kind <= RG_SCALAR_FLOAT, "%s has the unknown kind %d", name,
               (int)value.kind);
    const rg_dtype from = (rg_dtype[]){RG_INT64, RG_UINT64, RG_FLOAT64}[value.kind];
    const u64 bits = value.as.u;
    *pattern = 0;
    if (bits == 0)
        return RG_OK;
    if (rg_is_convertible(bits, from, dtype)) {
        const u64 element = rg_convert(bits, from, dtype) & rg_low_bits(8 * rg_element_size(dtype));
        *pattern = rg_repeat_element(element, rg_element_size(dtype));
        /* Floats round, but not from a finite number to infinity. Other types must round-trip.
         */
        if (rg_is_float(dtype)
                ? !isinf(rg_to_double(element, dtype)) || (from == RG_FLOAT64 && isinf(value.as.f))
            : from == RG_FLOAT64 ? as_double(rg_convert(element, dtype, from)) == value.as.f
                                 : rg_convert(element, dtype, from) == bits)
            return RG_OK;
    }
    return rg_fail(err, RG_ERROR_VALUE, "%s is %s, which %s cannot hold", name,
                   rg_element_format(bits, from).text, rg_dtype_name(dtype));
}

rg_element_text rg_element_format(uint64_t bits, rg_dtype dtype)
{
    rg_element_text out;
    if (rg_is_float(dtype))
        snprintf(out.text, sizeof out.text, "%.15g", rg_to_double(bits, dtype));
    else if (dtype == RG_UINT64)
        snprintf(out.text, sizeof out.text, "%" PRIu64, bits);
    else
        snprintf(out.text, sizeof out.text, "%" PRId64, rg_to_integer(bits, dtype));
    return out;
}

rg_status rg_options_read(void *defaults, const void *options, rg_error *err)
{
    if (!options)
        return RG_OK;
    const size_t known_size = *(const size_t *)defaults, size = *(const size_t *)options;
    RG_REQUIRE(err, size > sizeof size && size <= known_size,
               "options record a size of %zu, not %zu: start from their RG_..._DEFAULTS", size,
               known_size);
    memcpy(defaults, options, size);
    return RG_OK;
}
