/* Properties and validation of views. */
#include "base/tensor.h"

int rg_dtype_size(rg_dtype dtype)
{
    return (unsigned)dtype < RG_DTYPE_COUNT ? rg_element_size(dtype) : 0;
}

const char *rg_dtype_name(rg_dtype dtype)
{
    static const char *const names[RG_DTYPE_COUNT] = {
        "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
        "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};
    return (unsigned)dtype < RG_DTYPE_COUNT ? names[dtype] : "unknown";
}

void rg_tensor_describe(rg_tensor *t, rg_dtype dtype, int rank, const int64_t *shape)
{
    *t = (rg_tensor){.dtype = dtype, .rank = rank};
    if (rank < 0 || rank > RG_MAX_RANK)
        return;
    if (rank > 0 && !shape) {
        t->rank = -1;
        return;
    }
    uint64_t stride = 1; /* a shape that wraps this is rejected by rg_tensor_check */
    for (int d = rank - 1; d >= 0; d--) {
        t->shape[d] = shape[d];
        t->strides[d] = (int64_t)stride;
        stride *= (uint64_t)rg_max(shape[d], 1);
    }
}

int64_t rg_tensor_elements(const rg_tensor *t)
{
    uint64_t product = t->rank >= 0 && t->rank <= RG_MAX_RANK;
    for (int d = 0; product && d < t->rank; d++)
        product *= (uint64_t)t->shape[d];
    return (int64_t)product;
}

bool rg_tensor_is_contiguous(const rg_tensor *t)
{
    uint64_t stride = 1;
    bool contiguous = t->rank >= 0 && t->rank <= RG_MAX_RANK;
    for (int d = contiguous ? t->rank - 1 : -1; d >= 0; d--) {
        contiguous &= t->shape[d] == 1 || (uint64_t)t->strides[d] == stride;
        stride *= (uint64_t)t->shape[d];
    }
    return contiguous || stride == 0;
}

bool rg_tensor_on_device(const rg_tensor *t)
{
    return t->buffer && t->buffer->memory;
}

/* Returns false if the sizes exceed RG_MAX_BYTES. */
static inline bool compute_extent(const rg_tensor *t, rg_extent *extent)
{
    const int64_t element_size = rg_element_size(t->dtype), max_elements = RG_MAX_BYTES / 8;
    int64_t elements = 1, low = 0, high = 0;
    bool is_empty = false;
    for (int d = 0; d < t->rank; d++) {
        int64_t span;
        is_empty |= t->shape[d] == 0;
        if (t->shape[d] <= 1)
            continue;
        if (__builtin_mul_overflow(elements, t->shape[d], &elements) || elements > max_elements ||
            __builtin_mul_overflow(t->shape[d] - 1, t->strides[d], &span) || span > max_elements ||
            span < -max_elements)
            return false;
        low += rg_min(span, 0);
        high += rg_max(span, 0);
    }
    if (high - low > max_elements)
        return false;
    *extent =
        is_empty ? (rg_extent){0, 0} : (rg_extent){low * element_size, (high + 1) * element_size};
    return true;
}

rg_extent rg_tensor_extent(const rg_tensor *t)
{
    rg_extent extent = {0, 0};
    compute_extent(t, &extent);
    return extent;
}

rg_status rg_tensor_check(const rg_tensor *t, const char *name, rg_extent *extent, rg_error *err)
{
    RG_REQUIRE(err, t, "%s is NULL", name);
    if (t->rank < 0) {
        rg_describe_invalid_view(t, name, err);
        return RG_ERROR_VALUE;
    }
    RG_REQUIRE(err, t->rank <= RG_MAX_RANK, "%s has rank %d, over the limit of %d", name, t->rank,
               RG_MAX_RANK);
    if ((unsigned)t->dtype >= RG_DTYPE_COUNT)
        return rg_fail(err, RG_ERROR_TYPE, "%s has the unknown type %d", name, (int)t->dtype);
    for (int d = 0; d < t->rank; d++)
        RG_REQUIRE(err, t->shape[d] >= 0, "%s has the negative size %" PRId64 " in dimension %d",
                   name, t->shape[d], d);
    RG_REQUIRE(err,
               compute_extent(t, extent) && t->offset > -RG_MAX_BYTES && t->offset < RG_MAX_BYTES,
               "%s, of shape %s, spans more than the limit of 2^57 elements", name, RG_SHAPE(t));
    if (extent->low == extent->high)
        return RG_OK;
    RG_REQUIRE(err, t->data || rg_tensor_on_device(t), "%s has elements but no data", name);
    RG_REQUIRE(
        err, (((uintptr_t)t->data + (uintptr_t)t->offset) & (rg_element_size(t->dtype) - 1U)) == 0,
        "%s is not aligned to its %d-byte elements", name, rg_element_size(t->dtype));
    if (t->buffer) {
        RG_REQUIRE(err, !t->data || !t->buffer->memory, "%s has both host data and a device buffer",
                   name);
        const int64_t start = t->offset + (t->data ? (char *)t->data - (char *)t->buffer->host : 0);
        RG_REQUIRE(err, start + extent->low >= 0 && start + extent->high <= t->buffer->bytes,
                   "%s spans bytes %" PRId64 " to %" PRId64 " of a buffer of %" PRId64, name,
                   start + extent->low, start + extent->high, t->buffer->bytes);
    }
    return RG_OK;
}
