/* A layout and a tiler, one per line, passed to each algebra operation. */
#include "fuzz.h"

/* Where all three can be evaluated, result(i) == a(b(i)). */
static void check_composition_law(const rg_layout *result, const rg_layout *a, const rg_layout *b,
                                  int64_t i)
{
    int64_t inner, outer, actual;
    if (rg_layout_at(&inner, b, i, NULL) == RG_OK &&
        rg_layout_at(&outer, a, inner, NULL) == RG_OK &&
        rg_layout_at(&actual, result, i, NULL) == RG_OK)
        assert(actual == outer);
}

static void fuzz_text(char *text)
{
    const rg_order order = strlen(text) % 2 ? RG_LEX : RG_COLEX;
    rg_layout a, b, out;
    rg_tuple profile;
    rg_error err = {0};
    int64_t size;
    char printed[RG_LAYOUT_TEXT];
    if (!check_status(rg_layout_from_text(&a, split_line(&text), order, &err), &err))
        return;
    const bool round_trips = rg_layout_to_text(printed, sizeof printed, &a, &err) == RG_OK &&
                             rg_layout_from_text(&out, printed, RG_LEX, &err) == RG_OK;
    assert(round_trips && out.order == a.order && rg_tuple_equal(&out.shape, &a.shape) &&
           rg_tuple_equal(&out.stride, &a.stride));
    check_status(rg_layout_cosize(&size, &a, &err), &err);
    check_status(rg_layout_complement(&out, &a, 1000, &err), &err);
    check_status(rg_layout_right_inverse(&out, &a, &err), &err);
    check_status(rg_layout_left_inverse(&out, &a, &err), &err);
    if (!check_status(rg_layout_tiler_from_text(&b, &profile, text, a.order, &err), &err))
        return;
    check_status(rg_layout_coalesce(&out, &a, &profile, &err), &err);
    check_status(rg_layout_slice_and_offset(&out, &size, &profile, &a, &err), &err);
    check_status(rg_layout_zipped_divide(&out, &a, &b, &profile, &err), &err);
    check_status(rg_layout_logical_product(&out, &a, &b, &profile, &err), &err);
    if (check_status(rg_layout_composition(&out, &a, &b, NULL, &err), &err) &&
        check_status(rg_layout_size(&size, &b, &err), &err))
        for (int64_t i = size - 1; i > 0; i = i / 3 * 2)
            check_composition_law(&out, &a, &b, i);
}
