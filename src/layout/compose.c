/* Composition.
 *
 * A layout `a` expands an index into mixed-radix digits, one for each mode, and multiplies each by
 * its stride. So a(x + y) == a(x) + a(y) if adding x and y produces no carry. Each leaf of `b` is
 * split into runs that end before their first carry. If the sum of all runs cannot carry either,
 * then a(b(i)) is linear in each run, which is a layout.
 *
 * A carry breaks that identity unless the errors of several carries cancel. Only evaluation
 * detects that, so a small composition that fails is retried index by index. */
#include "modes.h"

enum { EVALUATION_LIMIT = 1 << 16 };

typedef struct composer {
    rg_writer *out;
    rg_modes a;                                  /* the last mode is unbounded */
    int64_t digit_capacity[RG_TUPLE_MAX_LEAVES]; /* the largest addend that does not carry */
    bool uses_evaluation;
    bool failed;
} composer;

static int64_t evaluate_modes(rg_calc *c, const rg_modes *m, int64_t index)
{
    int64_t offset = 0;
    for (int i = 0; i < m->count; i++) {
        const rg_mode mode = m->mode[i];
        const int64_t digit = i + 1 < m->count ? rg_calc_mod(c, index, mode.extent) : index;
        offset = rg_calc_add(c, offset, rg_calc_mul(c, digit, mode.stride));
        index = rg_calc_div(c, index, mode.extent);
    }
    return offset;
}

/* How many multiples of `step`, at most `limit`, come before the first carry. */
static int64_t measure_run_by_digits(composer *s, int64_t step, int64_t limit)
{
    rg_calc *c = s->out->calc;
    int64_t digits[RG_TUPLE_MAX_LEAVES], length = limit;
    const int bounded_count = s->a.count - 1;
    for (int i = 0; i < bounded_count; i++) {
        const int64_t extent = s->a.mode[i].extent;
        digits[i] = rg_calc_mod(c, step, extent);
        step = rg_calc_div(c, step, extent);
        if (digits[i] > 0 && (extent - 1) / digits[i] + 1 < length)
            length = (extent - 1) / digits[i] + 1;
    }
    for (int i = 0; i < bounded_count && !s->failed; i++) {
        s->digit_capacity[i] -= (length - 1) * digits[i];
        s->failed = s->digit_capacity[i] < 0;
    }
    return length;
}

/* How many multiples of `step`, at most `limit`, `a` maps to multiples of a(step). */
static int64_t measure_run_by_values(composer *s, int64_t step, int64_t limit)
{
    rg_calc *c = s->out->calc;
    const int64_t stride = evaluate_modes(c, &s->a, step);
    int64_t length = 2;
    while (length < limit &&
           evaluate_modes(c, &s->a, rg_calc_mul(c, length, step)) == rg_calc_mul(c, length, stride))
        length++;
    return length;
}

static void compose_leaf(composer *s, int64_t extent, int64_t step)
{
    rg_calc *c = s->out->calc;
    if (extent == 1) {
        rg_write_mode(s->out, (rg_mode){1, evaluate_modes(c, &s->a, step)});
        return;
    }
    rg_modes runs;
    runs.count = 0;
    while (extent > 1 && !s->failed) {
        const int64_t length = s->uses_evaluation ? measure_run_by_values(s, step, extent)
                                                  : measure_run_by_digits(s, step, extent);
        s->failed |= extent % length != 0;
        rg_modes_add(c, &runs, length, evaluate_modes(c, &s->a, step));
        extent /= length;
        if (extent > 1)
            step = rg_calc_mul(c, step, length);
    }
    rg_write_modes(s->out, &runs);
}

static void compose_part(composer *s, rg_part b)
{
    if (!rg_node_is_tuple(b.shape)) {
        compose_leaf(s, *b.shape.leaf, *b.stride.leaf);
        return;
    }
    rg_write_open(s->out);
    for (int i = 0, rank = rg_node_rank(b.shape); i < rank; i++)
        compose_part(s, rg_part_mode(b, i));
    rg_write_close(s->out);
}

static bool verify_composition(composer *s, rg_part b, int64_t size)
{
    rg_calc *c = s->out->calc;
    rg_modes inner, result;
    rg_modes_read(c, &inner, b, s->out->order, false);
    rg_modes_read(c, &result, rg_writer_get_part(s->out), s->out->order, false);
    for (int64_t i = 0; i < size; i++)
        if (evaluate_modes(c, &result, i) != evaluate_modes(c, &s->a, evaluate_modes(c, &inner, i)))
            return false;
    return true;
}

void rg_write_composition(rg_writer *w, rg_part a, rg_part b)
{
    rg_calc *c = w->calc;
    rg_writer candidate;
    composer s = {.out = &candidate};
    const int64_t size = rg_node_product(c, b.shape);
    rg_modes_read(c, &s.a, a, w->order, true);
    if (c->status != RG_OK)
        return;
    for (int i = 0; i < s.a.count; i++)
        s.digit_capacity[i] = s.a.mode[i].extent - 1;
    rg_write_start(&candidate, c, w->order);
    compose_part(&s, b);
    if (s.failed && size <= EVALUATION_LIMIT) {
        s.uses_evaluation = true;
        s.failed = false;
        rg_write_start(&candidate, c, w->order);
        compose_part(&s, b);
        s.failed = s.failed || c->status != RG_OK || !verify_composition(&s, b, size);
    }
    if (rg_expect(c, !s.failed,
                  "no layout equals the composition: the strides of b carry across the modes "
                  "of a, whose fastest is %" PRId64 ":%" PRId64,
                  s.a.mode[0].extent, s.a.mode[0].stride) &&
        c->status == RG_OK)
        rg_write_part(w, rg_writer_get_part(&candidate));
}
