/* layout_copy, lowered to copies between strided views. */
#include "base/overlap.h"
#include "layout/modes.h"
#include "primitives/strided_copy.h"

/* Reads a layout of at least one index as modes in bytes, if it stays within the tensor. */
static rg_status read_byte_modes(rg_modes *modes, const rg_tensor *tensor, const rg_layout *layout,
                                 const char *name, rg_error *err)
{
    rg_calc calc = {RG_OK, err};
    int64_t low = 0, high = 0;
    rg_modes_read(&calc, modes, rg_whole(layout), layout->order, false);
    for (int i = 0; i < modes->count; i++) {
        int64_t *end = modes->mode[i].stride < 0 ? &low : &high;
        *end = rg_calc_add(&calc, *end,
                           rg_calc_mul(&calc, modes->mode[i].extent - 1, modes->mode[i].stride));
    }
    RG_TRY(calc.status);
    if (low < 0 || high >= tensor->shape[0])
        return rg_fail(err, RG_ERROR_INDEX,
                       "%s_layout reaches offset %" PRId64 ", but %s has %" PRId64 " elements",
                       name, low < 0 ? low : high, name, tensor->shape[0]);
    RG_REQUIRE(err, modes->count <= RG_MAX_ITERATOR_RANK,
               "%s_layout coalesces to %d modes, over the limit of %d for a copy", name,
               modes->count, RG_MAX_ITERATOR_RANK);
    for (int i = 0; i < modes->count; i++)
        modes->mode[i].stride *= rg_get_byte_stride(tensor, 0);
    return RG_OK;
}

static bool has_duplicate_offsets(const rg_modes *modes)
{
    int64_t extents[RG_MAX_ITERATOR_RANK], strides[RG_MAX_ITERATOR_RANK];
    for (int i = 0; i < modes->count; i++) {
        extents[i] = modes->mode[i].extent;
        strides[i] = modes->mode[i].stride;
    }
    return modes->count > 0 && rg_strides_collide(modes->count, extents, strides);
}

/* Splits the modes of two layouts of one size until their extents match. Returns false if they
 * cannot. */
static bool match_modes(rg_strided_iterator *iterator, rg_modes destination, rg_modes source)
{
    rg_mode *a = destination.mode, *b = source.mode;
    iterator->rank = 0;
    while (a < destination.mode + destination.count && b < source.mode + source.count) {
        const int64_t extent = rg_min(a->extent, b->extent);
        if (a->extent % extent || b->extent % extent || iterator->rank == RG_MAX_ITERATOR_RANK)
            return false;
        rg_add_iterator_dimension(iterator, extent, a->stride, b->stride);
        *a = (rg_mode){a->extent / extent, a->stride * extent};
        *b = (rg_mode){b->extent / extent, b->stride * extent};
        a += a->extent == 1;
        b += b->extent == 1;
    }
    return true;
}

static void copy_modes(rg_call *call, int64_t size, int element_size, rg_address destination,
                       const rg_modes *destination_modes, rg_address source,
                       const rg_modes *source_modes)
{
    rg_strided_iterator iterator;
    if (match_modes(&iterator, *destination_modes, *source_modes)) {
        rg_copy_iterator(call, &iterator, element_size, destination, source);
        return;
    }
    /* A single mode matches any modes of the same size. */
    const rg_modes contiguous = {1, {{size, element_size}}};
    const rg_address scratch = rg_allocate_scratch(call, size * element_size);
    match_modes(&iterator, contiguous, *source_modes);
    rg_copy_iterator(call, &iterator, element_size, scratch, source);
    match_modes(&iterator, *destination_modes, contiguous);
    rg_copy_iterator(call, &iterator, element_size, destination, scratch);
}

rg_status rg_layout_copy(rg_context *ctx, const rg_tensor *dst, const rg_layout *dst_layout,
                         const rg_tensor *src, const rg_layout *src_layout, rg_error *err)
{
    rg_call call;
    int64_t size, src_size;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {dst, "dst", RG_WRITTEN | RG_INDEXED},
                         {src, "src", RG_INDEXED}));
    RG_TRY(rg_expect_rank(dst, "dst", 1, 1, err));
    RG_TRY(rg_expect_rank(src, "src", 1, 1, err));
    RG_TRY(rg_expect_type(dst, "dst", src->dtype, err));
    RG_TRY(rg_layout_check(dst_layout, "dst_layout", err));
    RG_TRY(rg_layout_check(src_layout, "src_layout", err));
    RG_TRY(rg_orders_check(dst_layout, src_layout, err));
    RG_TRY(rg_layout_product(&size, &dst_layout->shape, err));
    RG_TRY(rg_layout_product(&src_size, &src_layout->shape, err));
    RG_REQUIRE(err, size == src_size, "dst_layout has size %" PRId64 ", but src_layout %" PRId64,
               size, src_size);
    if (size == 0)
        return RG_OK;
    rg_modes destination, source;
    RG_TRY(read_byte_modes(&destination, dst, dst_layout, "dst", err));
    RG_TRY(read_byte_modes(&source, src, src_layout, "src", err));
    RG_REQUIRE(err, !has_duplicate_offsets(&destination),
               "dst_layout maps two indices to one offset, which would be written twice");
    while (rg_begin_attempt(&call)) {
        const rg_address input = rg_bind_view(&call, src, RG_BIND_READ);
        const rg_address output =
            rg_bind_view(&call, dst, size == dst->shape[0] ? RG_BIND_WRITE : RG_BIND_UPDATE);
        copy_modes(&call, size, rg_element_size(dst->dtype), output, &destination, input, &source);
    }
    return call.status;
}
