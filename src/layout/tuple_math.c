/* Products, quotients and compact strides of IntTuples. */
#include "tuple.h"

#include <string.h>

int rg_layout_signum(int64_t value)
{
    return (value > 0) - (value < 0);
}

int64_t rg_node_product(rg_calc *c, rg_node n)
{
    const int64_t *end = rg_node_next(n).leaf;
    for (const int64_t *leaf = n.leaf; leaf < end; leaf++)
        if (*leaf == 0)
            return 0; /* even if the other factors overflow */
    int64_t product = 1;
    for (; n.leaf < end; n.leaf++)
        product = rg_calc_mul(c, product, *n.leaf);
    return product;
}

rg_status rg_layout_product(int64_t *out, const rg_tuple *t, rg_error *err)
{
    RG_TRY(rg_tuple_check_ints(t, "a", err));
    rg_calc c = {RG_OK, err};
    return rg_calc_finish(&c, out, rg_node_product(&c, rg_root(t)));
}

rg_status rg_layout_inner_product(int64_t *out, const rg_tuple *a, const rg_tuple *b, rg_error *err)
{
    RG_TRY(rg_tuple_check_congruent(a, "a", b, "b", err));
    rg_calc c = {RG_OK, err};
    int64_t sum = 0;
    for (int i = 0; i < a->leaves; i++)
        sum = rg_calc_add(&c, sum, rg_calc_mul(&c, a->leaf[i], b->leaf[i]));
    return rg_calc_finish(&c, out, sum);
}

rg_status rg_layout_tuple_max(int64_t *out, const rg_tuple *t, rg_error *err)
{
    RG_TRY(rg_tuple_check_ints(t, "a", err));
    RG_REQUIRE(err, !strstr(t->form, "()"), "a holds an empty tuple, which has no maximum");
    RG_REQUIRE(err, out, "out is NULL");
    int64_t largest = t->leaf[0];
    for (int i = 1; i < t->leaves; i++)
        largest = t->leaf[i] > largest ? t->leaf[i] : largest;
    *out = largest;
    return RG_OK;
}

/* What an operation does once `a` and `b` are no longer both tuples. */
typedef void leaf_operation(rg_builder *out, rg_node a, rg_node b);

static void combine_nodes(rg_builder *out, rg_node a, rg_node b, leaf_operation *operation)
{
    if (!rg_node_is_tuple(a) || !rg_node_is_tuple(b)) {
        operation(out, a, b);
    } else if (rg_node_expect_same_rank(out->calc, a, "the first argument", b, "the second")) {
        rg_build_open(out);
        for (int i = 0, rank = rg_node_rank(a); i < rank; i++)
            combine_nodes(out, rg_node_mode(a, i), rg_node_mode(b, i), operation);
        rg_build_close(out);
    }
}

static rg_status combine_tuples(rg_tuple *out, const rg_tuple *a, const rg_tuple *b,
                                leaf_operation *operation, rg_error *err)
{
    RG_TRY(rg_tuple_check_ints(a, "the first argument", err));
    RG_TRY(rg_tuple_check_ints(b, "the second argument", err));
    rg_calc c = {RG_OK, err};
    rg_builder result;
    rg_build_start(&result, &c);
    combine_nodes(&result, rg_root(a), rg_root(b), operation);
    return rg_build_finish(&result, out);
}

static void scale_leaf(rg_builder *out, rg_node a, rg_node b)
{
    rg_calc *c = out->calc;
    if (rg_expect(c, !rg_node_is_tuple(a), "a has a tuple where b has the integer %" PRId64,
                  *b.leaf))
        rg_build_int(out, rg_calc_mul(c, *a.leaf, rg_node_product(c, b)));
}

rg_status rg_layout_elem_scale(rg_tuple *out, const rg_tuple *a, const rg_tuple *b, rg_error *err)
{
    return combine_tuples(out, a, b, scale_leaf, err);
}

static int64_t divide_extents(rg_calc *c, int64_t a, int64_t b)
{
    if (!rg_expect(c, rg_calc_mod(c, a, b) == 0 || rg_calc_mod(c, b, a) == 0,
                   "neither of %" PRId64 " and %" PRId64 " divides the other", a, b))
        return 0;
    return rg_calc_add(c, rg_calc_div(c, rg_calc_add(c, a, -1), b), 1);
}

static void divide_out(rg_builder *out, rg_node a, int64_t divisor)
{
    if (!rg_node_is_tuple(a)) {
        rg_build_int(out, divide_extents(out->calc, *a.leaf, divisor));
        return;
    }
    rg_build_open(out);
    for (a = rg_node_first(a); rg_node_exists(a); a = rg_node_next(a)) {
        divide_out(out, a, divisor);
        divisor = divide_extents(out->calc, divisor, rg_node_product(out->calc, a));
    }
    rg_build_close(out);
}

static void divide_leaf(rg_builder *out, rg_node a, rg_node b)
{
    divide_out(out, a, rg_node_product(out->calc, b));
}

rg_status rg_layout_shape_div(rg_tuple *out, const rg_tuple *a, const rg_tuple *b, rg_error *err)
{
    return combine_tuples(out, a, b, divide_leaf, err);
}

static void write_compact_strides(rg_builder *out, rg_node shape, rg_node init, rg_order order)
{
    rg_calc *c = out->calc;
    const int first = out->tuple.leaves;
    rg_build_node(out, shape);
    if (!rg_expect(c, !rg_node_is_tuple(init), "init has a tuple where the shape has none"))
        return;
    const int count = out->tuple.leaves - first;
    int64_t stride = *init.leaf;
    for (int i = 0; i < count; i++) {
        const int index = order == RG_LEX ? count - 1 - i : i;
        out->tuple.leaf[first + index] = stride;
        if (i + 1 < count)
            stride = rg_calc_mul(c, stride, shape.leaf[index]);
    }
}

static void write_lex_strides(rg_builder *out, rg_node shape, rg_node init)
{
    write_compact_strides(out, shape, init, RG_LEX);
}

static void write_colex_strides(rg_builder *out, rg_node shape, rg_node init)
{
    write_compact_strides(out, shape, init, RG_COLEX);
}

static const rg_tuple unit_stride = {1, {1}, "i"};

rg_status rg_layout_suffix_product(rg_tuple *out, const rg_tuple *shape, const rg_tuple *init,
                                   rg_error *err)
{
    return combine_tuples(out, shape, init ? init : &unit_stride, write_lex_strides, err);
}

rg_status rg_layout_prefix_product(rg_tuple *out, const rg_tuple *shape, const rg_tuple *init,
                                   rg_error *err)
{
    return combine_tuples(out, shape, init ? init : &unit_stride, write_colex_strides, err);
}
