/* Layouts: construction, size, evaluation and slicing. */
#include "modes.h"

static rg_status check_extents(const rg_tuple *shape, rg_error *err)
{
    for (int i = 0; i < shape->leaves; i++)
        RG_REQUIRE(err, shape->leaf[i] >= 0, "shape holds the extent %" PRId64 ", which is below 0",
                   shape->leaf[i]);
    return RG_OK;
}

rg_status rg_layout_make(rg_layout *out, const rg_tuple *shape, const rg_tuple *stride,
                         rg_order order, rg_error *err)
{
    rg_layout made;
    RG_TRY(rg_stride_resolve(&made.stride, shape, stride, order, err));
    RG_TRY(check_extents(shape, err));
    RG_REQUIRE(err, out, "out is NULL");
    made.shape = *shape;
    made.order = order;
    *out = made;
    return RG_OK;
}

rg_status rg_layout_check(const rg_layout *layout, const char *name, rg_error *err)
{
    rg_tuple stride;
    RG_REQUIRE(err, layout, "%s is NULL", name);
    RG_TRY(rg_stride_resolve(&stride, &layout->shape, &layout->stride, layout->order, err));
    return check_extents(&layout->shape, err);
}

rg_status rg_layout_size(int64_t *out, const rg_layout *layout, rg_error *err)
{
    RG_TRY(rg_layout_check(layout, "layout", err));
    return rg_layout_product(out, &layout->shape, err);
}

int64_t rg_part_cosize(rg_calc *c, rg_part p)
{
    const int64_t *extent = p.shape.leaf, *stride = p.stride.leaf;
    const ptrdiff_t leaves = rg_node_next(p.shape).leaf - extent;
    for (int i = 0; i < leaves; i++)
        if (extent[i] == 0)
            return 0;
    int64_t cosize = 1;
    for (int i = 0; i < leaves; i++) {
        const int64_t steps = (extent[i] - 1) * rg_layout_signum(stride[i]);
        cosize = rg_calc_add(c, cosize, rg_calc_mul(c, steps, stride[i]));
    }
    return cosize;
}

rg_status rg_layout_cosize(int64_t *out, const rg_layout *layout, rg_error *err)
{
    RG_TRY(rg_layout_check(layout, "layout", err));
    rg_calc c = {RG_OK, err};
    return rg_calc_finish(&c, out, rg_part_cosize(&c, rg_whole(layout)));
}

rg_status rg_layout_at(int64_t *out, const rg_layout *layout, int64_t index, rg_error *err)
{
    RG_TRY(rg_layout_check(layout, "layout", err));
    rg_calc c = {RG_OK, err};
    const rg_node shape = rg_root(&layout->shape), stride = rg_root(&layout->stride);
    return rg_calc_finish(&c, out, rg_node_offset(&c, index, shape, stride, layout->order));
}

rg_status rg_layout_slice_and_offset(rg_layout *out, int64_t *offset, const rg_tuple *coord,
                                     const rg_layout *a, rg_error *err)
{
    rg_tuple shape, stride;
    RG_TRY(rg_layout_check(a, "layout", err));
    RG_TRY(rg_layout_slice(&shape, coord, &a->shape, err));
    RG_TRY(rg_layout_slice(&stride, coord, &a->stride, err));
    RG_TRY(rg_layout_crd2idx(offset, coord, &a->shape, &a->stride, a->order, err));
    return rg_layout_make(out, &shape, &stride, a->order, err);
}
