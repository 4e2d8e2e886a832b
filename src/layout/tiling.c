/* The operations that can work mode by mode: coalesce, composition, divides and products. */
#include "modes.h"

typedef void operation(rg_writer *w, rg_part a, rg_part b);

static const rg_tuple scalar_profile = {1, {1}, "i"};

static void apply_by_mode(rg_writer *w, operation *op, rg_part a, rg_part b, rg_node profile)
{
    if (rg_node_is_none(profile)) {
        rg_write_part(w, a);
        return;
    }
    if (!rg_node_is_tuple(profile)) {
        op(w, a, b);
        return;
    }
    const int rank = rg_node_rank(a.shape), tiled_count = rg_node_rank(profile);
    if (!rg_expect(w->calc, tiled_count <= rank && tiled_count <= rg_node_rank(b.shape),
                   "the tiler or profile has a tuple of %d modes where a layout has %d",
                   tiled_count, tiled_count > rank ? rank : rg_node_rank(b.shape)))
        return;
    rg_write_open(w);
    for (int i = 0; i < tiled_count; i++)
        apply_by_mode(w, op, rg_part_mode(a, i), rg_part_mode(b, i), rg_node_mode(profile, i));
    for (int i = tiled_count; i < rank; i++)
        rg_write_part(w, rg_part_mode(a, i));
    rg_write_close(w);
}

static rg_status apply_operation(rg_layout *out, operation *op, const rg_layout *a,
                                 const rg_layout *b, const rg_tuple *profile, rg_error *err)
{
    profile = profile ? profile : &scalar_profile;
    RG_TRY(rg_tuple_check(profile, "profile", err));
    rg_calc c = {RG_OK, err};
    rg_writer w;
    rg_write_start(&w, &c, a->order);
    apply_by_mode(&w, op, rg_whole(a), rg_whole(b), rg_root(profile));
    return rg_write_finish(&w, out);
}

static rg_status apply_binary_operation(rg_layout *out, operation *op, const rg_layout *a,
                                        const rg_layout *b, const rg_tuple *profile, rg_error *err)
{
    RG_TRY(rg_operand_check(a, "a", err));
    RG_TRY(rg_operand_check(b, "b", err));
    RG_TRY(rg_orders_check(a, b, err));
    return apply_operation(out, op, a, b, profile, err);
}

static void coalesce_part(rg_writer *w, rg_part a, rg_part unused)
{
    (void)unused;
    rg_modes m = {1, {{0, 0}}};
    if (rg_node_product(w->calc, a.shape) > 0)
        rg_modes_read(w->calc, &m, a, w->order, false);
    rg_write_modes(w, &m);
}

rg_status rg_layout_coalesce(rg_layout *out, const rg_layout *a, const rg_tuple *profile,
                             rg_error *err)
{
    RG_TRY(rg_layout_check(a, "layout", err));
    return apply_operation(out, coalesce_part, a, a, profile, err);
}

rg_status rg_layout_composition(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                const rg_tuple *profile, rg_error *err)
{
    return apply_binary_operation(out, rg_write_composition, a, b, profile, err);
}

static void divide_part(rg_writer *w, rg_part a, rg_part tile)
{
    rg_writer tiles;
    rg_write_start(&tiles, w->calc, w->order);
    rg_write_open(&tiles);
    rg_write_part(&tiles, tile);
    rg_write_complement(&tiles, tile, rg_node_product(w->calc, a.shape));
    rg_write_close(&tiles);
    if (w->calc->status == RG_OK)
        rg_write_composition(w, a, rg_writer_get_part(&tiles));
}

rg_status rg_layout_logical_divide(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                   const rg_tuple *profile, rg_error *err)
{
    return apply_binary_operation(out, divide_part, a, b, profile, err);
}

enum half { TILE, REST };

/* One half of every (tile, rest) in `divided`. An undivided mode belongs to the rest. */
static void gather_half(rg_writer *w, enum half half, rg_part divided, rg_node profile)
{
    if (rg_node_is_tuple(profile)) {
        const int tiled_count = rg_node_rank(profile), rank = rg_node_rank(divided.shape);
        rg_write_open(w);
        for (int i = 0; i < tiled_count; i++)
            gather_half(w, half, rg_part_mode(divided, i), rg_node_mode(profile, i));
        for (int i = tiled_count; i < rank && half == REST; i++)
            rg_write_part(w, rg_part_mode(divided, i));
        rg_write_close(w);
    } else if (!rg_node_is_none(profile)) {
        rg_write_part(w, rg_part_mode(divided, (int)half));
    } else if (half == TILE) {
        rg_write_mode(w, (rg_mode){1, 0});
    } else {
        rg_write_part(w, divided);
    }
}

rg_status rg_layout_zipped_divide(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                  const rg_tuple *profile, rg_error *err)
{
    rg_layout divided;
    RG_TRY(rg_layout_logical_divide(&divided, a, b, profile, err));
    const rg_node profile_root = rg_root(profile ? profile : &scalar_profile);
    rg_calc c = {RG_OK, err};
    rg_writer w;
    rg_write_start(&w, &c, a->order);
    rg_write_open(&w);
    gather_half(&w, TILE, rg_whole(&divided), profile_root);
    gather_half(&w, REST, rg_whole(&divided), profile_root);
    rg_write_close(&w);
    return rg_write_finish(&w, out);
}

static void multiply_part(rg_writer *w, rg_part a, rg_part b)
{
    rg_calc *c = w->calc;
    rg_writer complement;
    rg_write_start(&complement, c, w->order);
    rg_write_complement(&complement, a,
                        rg_calc_mul(c, rg_node_product(c, a.shape), rg_part_cosize(c, b)));
    if (c->status != RG_OK)
        return;
    rg_write_open(w);
    rg_write_part(w, a);
    rg_write_composition(w, rg_writer_get_part(&complement), b);
    rg_write_close(w);
}

rg_status rg_layout_logical_product(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                    const rg_tuple *profile, rg_error *err)
{
    return apply_binary_operation(out, multiply_part, a, b, profile, err);
}
