/* Conversion between one index and one coordinate. */
#include "tuple.h"

rg_status rg_stride_resolve(rg_tuple *out, const rg_tuple *shape, const rg_tuple *stride,
                            rg_order order, rg_error *err)
{
    RG_REQUIRE(err, order == RG_LEX || order == RG_COLEX,
               "order is %d, which is neither RG_LEX nor RG_COLEX", (int)order);
    RG_TRY(rg_tuple_check_ints(shape, "shape", err));
    if (!stride)
        return order == RG_LEX ? rg_layout_suffix_product(out, shape, NULL, err)
                               : rg_layout_prefix_product(out, shape, NULL, err);
    RG_TRY(rg_tuple_check_congruent(shape, "shape", stride, "stride", err));
    *out = *stride;
    return RG_OK;
}

static void compute_coordinate(rg_builder *out, rg_node index, rg_node shape, rg_node stride)
{
    rg_calc *c = out->calc;
    const bool by_mode = rg_node_is_tuple(index);
    if (by_mode && !rg_node_expect_same_rank(c, index, "index", shape, "shape"))
        return;
    if (!rg_node_is_tuple(shape)) {
        const int64_t quotient = *stride.leaf ? rg_calc_div(c, *index.leaf, *stride.leaf) : 0;
        rg_build_int(out, rg_calc_mod(c, quotient, *shape.leaf));
        return;
    }
    rg_build_open(out);
    for (int i = 0, rank = rg_node_rank(shape); i < rank; i++)
        compute_coordinate(out, by_mode ? rg_node_mode(index, i) : index, rg_node_mode(shape, i),
                           rg_node_mode(stride, i));
    rg_build_close(out);
}

rg_status rg_layout_idx2crd(rg_tuple *out, const rg_tuple *index, const rg_tuple *shape,
                            const rg_tuple *stride, rg_order order, rg_error *err)
{
    rg_tuple resolved;
    RG_TRY(rg_tuple_check_ints(index, "index", err));
    RG_TRY(rg_stride_resolve(&resolved, shape, stride, order, err));
    rg_calc c = {RG_OK, err};
    rg_builder b;
    rg_build_start(&b, &c);
    compute_coordinate(&b, rg_root(index), rg_root(shape), rg_root(&resolved));
    return rg_build_finish(&b, out);
}

int64_t rg_node_offset(rg_calc *c, int64_t index, rg_node shape, rg_node stride, rg_order order)
{
    if (!rg_node_is_tuple(shape))
        return rg_calc_mul(c, index, *stride.leaf);
    int64_t offset = 0;
    for (int i = 0, rank = rg_node_rank(shape); i < rank; i++) {
        const int mode_index = order == RG_LEX ? rank - 1 - i : i;
        const rg_node mode = rg_node_mode(shape, mode_index);
        int64_t part = index; /* the slowest mode takes the whole quotient */
        if (i + 1 < rank) {
            const int64_t size = rg_node_product(c, mode);
            part = rg_calc_mod(c, index, size);
            index = rg_calc_div(c, index, size);
        }
        offset = rg_calc_add(
            c, offset, rg_node_offset(c, part, mode, rg_node_mode(stride, mode_index), order));
    }
    return offset;
}

static int64_t compute_offset(rg_calc *c, rg_node coord, rg_node shape, rg_node stride,
                              rg_order order)
{
    if (!rg_node_is_tuple(coord))
        return rg_node_offset(c, *coord.leaf, shape, stride, order);
    int64_t offset = 0;
    if (rg_node_expect_same_rank(c, coord, "coord", shape, "shape"))
        for (int i = 0, rank = rg_node_rank(coord); i < rank; i++)
            offset = rg_calc_add(c, offset,
                                 compute_offset(c, rg_node_mode(coord, i), rg_node_mode(shape, i),
                                                rg_node_mode(stride, i), order));
    return offset;
}

rg_status rg_layout_crd2idx(int64_t *out, const rg_tuple *coord, const rg_tuple *shape,
                            const rg_tuple *stride, rg_order order, rg_error *err)
{
    rg_tuple resolved;
    RG_TRY(rg_tuple_check(coord, "coord", err));
    RG_TRY(rg_stride_resolve(&resolved, shape, stride, order, err));
    rg_calc c = {RG_OK, err};
    return rg_calc_finish(
        &c, out, compute_offset(&c, rg_root(coord), rg_root(shape), rg_root(&resolved), order));
}

static rg_status convert_coordinate(rg_builder *out, const rg_tuple *coord,
                                    const rg_tuple *dst_shape, const rg_tuple *src_shape,
                                    rg_order order)
{
    rg_calc *c = out->calc;
    const bool is_nested = rg_node_is_tuple(rg_root(coord));
    if (is_nested && rg_node_is_tuple(rg_root(dst_shape))) {
        if (!rg_node_expect_same_rank(c, rg_root(coord), "coord", rg_root(dst_shape), "dst_shape"))
            return c->status;
        rg_build_open(out);
        for (int i = 0, rank = rg_tuple_rank(coord); i < rank; i++) {
            const rg_tuple part = rg_tuple_mode(coord, i), mode = rg_tuple_mode(dst_shape, i);
            RG_TRY(convert_coordinate(out, &part, &mode, NULL, order));
        }
        rg_build_close(out);
    } else if (is_nested) {
        int64_t index;
        RG_REQUIRE(c->err, src_shape,
                   "coord has a tuple where dst_shape has the integer %" PRId64
                   ": only a whole coordinate can be merged, and only with src_shape",
                   dst_shape->leaf[0]);
        RG_TRY(rg_layout_crd2idx(&index, coord, src_shape, NULL, order, c->err));
        rg_build_int(out, index);
    } else {
        rg_tuple part = *coord;
        RG_TRY(rg_tuple_check_ints(coord, "coord", c->err));
        if (rg_node_is_tuple(rg_root(dst_shape)))
            RG_TRY(rg_layout_idx2crd(&part, coord, dst_shape, NULL, order, c->err));
        else
            RG_REQUIRE(c->err, coord->leaf[0] < dst_shape->leaf[0],
                       "coord holds %" PRId64 ", which is not below the extent %" PRId64,
                       coord->leaf[0], dst_shape->leaf[0]);
        rg_build_node(out, rg_root(&part));
    }
    return c->status;
}

rg_status rg_layout_crd2crd(rg_tuple *out, const rg_tuple *coord, const rg_tuple *dst_shape,
                            const rg_tuple *src_shape, rg_order order, rg_error *err)
{
    RG_TRY(rg_tuple_check(coord, "coord", err));
    RG_TRY(rg_tuple_check_ints(dst_shape, "dst_shape", err));
    rg_calc c = {RG_OK, err};
    rg_builder b;
    rg_build_start(&b, &c);
    RG_TRY(convert_coordinate(&b, coord, dst_shape, src_shape, order));
    return rg_build_finish(&b, out);
}
