/* Complement and inverses: the operations that read a layout's modes in order of stride. */
#include "modes.h"

typedef struct indexed_mode {
    int64_t extent, stride;
    int64_t index_step; /* the mode's stride in the layout's index space */
} indexed_mode;

static int sort_modes_by_stride(rg_calc *c, indexed_mode *sorted, rg_part a, rg_order order)
{
    rg_modes m;
    rg_modes_read(c, &m, a, order, false);
    int64_t index_step = 1;
    for (int i = 0; i < m.count; i++) {
        int position = i;
        for (; position > 0 && sorted[position - 1].stride > m.mode[i].stride; position--)
            sorted[position] = sorted[position - 1];
        sorted[position] = (indexed_mode){m.mode[i].extent, m.mode[i].stride, index_step};
        index_step = rg_calc_mul(c, index_step, m.mode[i].extent);
    }
    return m.count;
}

void rg_write_complement(rg_writer *w, rg_part a, int64_t size)
{
    rg_calc *c = w->calc;
    indexed_mode sorted[RG_TUPLE_MAX_LEAVES];
    const int count = sort_modes_by_stride(c, sorted, a, w->order);
    rg_modes gaps = {0};
    int64_t span = 1;
    for (int i = 0; i < count && c->status == RG_OK; i++) {
        const int64_t stride = sorted[i].stride;
        if (stride != 0 &&
            rg_expect(c, stride > 0 && rg_calc_mod(c, stride, span) == 0,
                      "the layout has no complement: its stride %" PRId64
                      " is not a positive multiple of %" PRId64 ", the span of the smaller ones",
                      stride, span)) {
            rg_modes_add(c, &gaps, rg_calc_div(c, stride, span), span);
            span = rg_calc_mul(c, sorted[i].extent, stride);
        }
    }
    rg_modes_add(c, &gaps, rg_calc_div(c, size - 1, span) + 1, span);
    rg_write_modes(w, &gaps);
}

rg_status rg_layout_complement(rg_layout *out, const rg_layout *a, int64_t size, rg_error *err)
{
    RG_TRY(rg_operand_check(a, "layout", err));
    RG_REQUIRE(err, size >= 1, "size is %" PRId64 ", but must be at least 1", size);
    rg_calc c = {RG_OK, err};
    rg_writer w;
    rg_write_start(&w, &c, a->order);
    rg_write_complement(&w, rg_whole(a), size);
    return rg_write_finish(&w, out);
}

typedef void inversion(rg_calc *c, rg_modes *inverse, const indexed_mode *sorted, int count);

/* Selects the modes whose offsets form the contiguous range 0, 1, 2, ... */
static void invert_right(rg_calc *c, rg_modes *inverse, const indexed_mode *sorted, int count)
{
    int64_t span = 1;
    for (int i = 0; i < count; i++) {
        if (sorted[i].stride == span) {
            rg_modes_add(c, inverse, sorted[i].extent, sorted[i].index_step);
            span = rg_calc_mul(c, span, sorted[i].extent);
        }
    }
}

/* Decomposes an offset into mixed-radix digits whose weights are the strides. */
static void invert_left(rg_calc *c, rg_modes *inverse, const indexed_mode *sorted, int count)
{
    indexed_mode previous = {1, 1, 0};
    for (int i = 0; i < count; previous = sorted[i++]) {
        const int64_t stride = sorted[i].stride;
        if (!rg_expect(c,
                       stride % previous.stride == 0 && stride / previous.stride >= previous.extent,
                       "a left inverse needs each stride to be a multiple of the next smaller and "
                       "at least that mode's span, but the stride %" PRId64 " follows %" PRId64
                       ":%" PRId64,
                       stride, previous.extent, previous.stride))
            return;
        rg_modes_add(c, inverse, stride / previous.stride, previous.index_step);
    }
    rg_modes_add(c, inverse, previous.extent, previous.index_step);
}

static rg_status compute_inverse(rg_layout *out, const rg_layout *a, inversion *method,
                                 rg_error *err)
{
    RG_TRY(rg_operand_check(a, "layout", err));
    rg_calc c = {RG_OK, err};
    indexed_mode sorted[RG_TUPLE_MAX_LEAVES];
    rg_modes inverse = {0};
    const int count = sort_modes_by_stride(&c, sorted, rg_whole(a), a->order);
    method(&c, &inverse, sorted, count);
    rg_writer w;
    rg_write_start(&w, &c, a->order);
    rg_write_modes(&w, &inverse);
    return rg_write_finish(&w, out);
}

rg_status rg_layout_right_inverse(rg_layout *out, const rg_layout *a, rg_error *err)
{
    return compute_inverse(out, a, invert_right, err);
}

rg_status rg_layout_left_inverse(rg_layout *out, const rg_layout *a, rg_error *err)
{
    return compute_inverse(out, a, invert_left, err);
}
