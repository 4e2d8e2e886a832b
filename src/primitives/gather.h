/* Reading an indexed view, for the body of a call. */
#ifndef RG_PRIMITIVES_GATHER_H
#define RG_PRIMITIVES_GATHER_H

#include "primitives/indexed_view.h"

/* Copies `view` to the row-major `out`, and checks its indices. Padding gives `fill_pattern`, which
 * is from rg_scalar_pattern. GPU kernels take one launch for up to four terms. */
void rg_gather(rg_call *call, rg_address out, const rg_indexed_view *view, uint64_t fill_pattern);

/* out[t] = the sum over j of weights[t, j] * view[t, j], skipping padding. The view has a float
 * type, one term, and dimensions 0 and 1 as its update dimensions. `out` and `weights` are
 * row-major. It takes one launch if the view's rows are contiguous. */
void rg_combine_indexed_rows(rg_call *call, rg_address out, const rg_indexed_view *view,
                             rg_address weights, rg_dtype weight_type);

#endif
