/* Reading layouts into flat lists of modes, and writing them back. */
#include "modes.h"

static bool is_contiguous_with(rg_mode last, int64_t stride)
{
    int64_t end;
    return !__builtin_mul_overflow(last.extent, last.stride, &end) && end == stride;
}

static void append_mode(rg_calc *c, rg_modes *m, rg_mode next)
{
    if (m->count > 0 && is_contiguous_with(m->mode[m->count - 1], next.stride))
        m->mode[m->count - 1].extent = rg_calc_mul(c, m->mode[m->count - 1].extent, next.extent);
    else
        m->mode[m->count++] = next;
}

void rg_modes_add(rg_calc *c, rg_modes *m, int64_t extent, int64_t stride)
{
    if (extent != 1)
        append_mode(c, m, (rg_mode){extent, stride});
}

void rg_modes_read(rg_calc *c, rg_modes *m, rg_part p, rg_order order, bool keep_slowest_mode)
{
    rg_mode leaves[RG_TUPLE_MAX_LEAVES];
    int count = 0;
    for (const char *cursor = p.shape.form, *end = rg_node_next(p.shape).form; cursor < end;
         cursor++) {
        if (*cursor == 'i')
            leaves[count++] = (rg_mode){*p.shape.leaf++, *p.stride.leaf++};
        else if (cursor[0] == '(' && cursor[1] == ')')
            leaves[count++] = (rg_mode){1, 0};
    }
    m->count = 0;
    for (int i = 0; i < count; i++) {
        const rg_mode next = leaves[order == RG_LEX ? count - 1 - i : i];
        if (next.extent != 1 || (keep_slowest_mode && i + 1 == count))
            append_mode(c, m, next);
    }
}

void rg_write_start(rg_writer *w, rg_calc *c, rg_order order)
{
    w->calc = c;
    w->order = order;
    rg_build_start(&w->shape, c);
    rg_build_start(&w->stride, c);
}

void rg_write_open(rg_writer *w)
{
    rg_build_open(&w->shape);
    rg_build_open(&w->stride);
}

void rg_write_close(rg_writer *w)
{
    rg_build_close(&w->shape);
    rg_build_close(&w->stride);
}

void rg_write_part(rg_writer *w, rg_part p)
{
    rg_build_node(&w->shape, p.shape);
    rg_build_node(&w->stride, p.stride);
}

void rg_write_mode(rg_writer *w, rg_mode mode)
{
    rg_build_int(&w->shape, mode.extent);
    rg_build_int(&w->stride, mode.stride);
}

void rg_write_modes(rg_writer *w, const rg_modes *m)
{
    if (m->count <= 1) {
        rg_write_mode(w, m->count ? m->mode[0] : (rg_mode){1, 0});
        return;
    }
    rg_write_open(w);
    for (int i = 0; i < m->count; i++)
        rg_write_mode(w, m->mode[w->order == RG_LEX ? m->count - 1 - i : i]);
    rg_write_close(w);
}

rg_status rg_write_finish(rg_writer *w, rg_layout *out)
{
    rg_tuple shape, stride;
    RG_TRY(rg_build_finish(&w->shape, &shape));
    RG_TRY(rg_build_finish(&w->stride, &stride));
    return rg_layout_make(out, &shape, &stride, w->order, w->calc->err);
}

rg_status rg_operand_check(const rg_layout *layout, const char *name, rg_error *err)
{
    int64_t size;
    RG_TRY(rg_layout_check(layout, name, err));
    RG_TRY(rg_layout_product(&size, &layout->shape, err));
    RG_REQUIRE(err, size > 0, "%s has an extent of 0; this operation needs at least 1", name);
    return RG_OK;
}

rg_status rg_orders_check(const rg_layout *a, const rg_layout *b, rg_error *err)
{
    RG_REQUIRE(err, a->order == b->order,
               "the first layout has order %s, but the second has order %s",
               a->order == RG_LEX ? "lex" : "colex", b->order == RG_LEX ? "lex" : "colex");
    return RG_OK;
}
