/* Three IntTuples, one per line: each round-trips through text, and is passed to each function. */
#include "fuzz.h"

static void fuzz_text(char *text)
{
    rg_tuple t[3], out;
    rg_error err = {0};
    char printed[RG_LAYOUT_TEXT];
    for (int i = 0; i < 3; i++) {
        if (!check_status(rg_layout_parse(&t[i], split_line(&text), &err), &err))
            return;
        const bool round_trips = rg_layout_format(printed, sizeof printed, &t[i], &err) == RG_OK &&
                                 rg_layout_parse(&out, printed, &err) == RG_OK;
        assert(round_trips && rg_tuple_equal(&out, &t[i]));
    }
    int64_t value;
    check_status(rg_layout_flatten(&out, t, &err), &err);
    check_status(rg_layout_tuple_max(&value, t, &err), &err);
    check_status(rg_layout_inner_product(&value, t, t + 1, &err), &err);
    check_status(rg_layout_elem_scale(&out, t, t + 1, &err), &err);
    check_status(rg_layout_shape_div(&out, t, t + 1, &err), &err);
    check_status(rg_layout_suffix_product(&out, t, t + 1, &err), &err);
    check_status(rg_layout_slice(&out, t, t + 1, &err), &err);
    check_status(rg_layout_idx2crd(&out, t, t + 1, t + 2, RG_LEX, &err), &err);
    check_status(rg_layout_crd2idx(&value, t, t + 1, t + 2, RG_COLEX, &err), &err);
    check_status(rg_layout_crd2crd(&out, t, t + 1, t + 2, RG_LEX, &err), &err);
}
