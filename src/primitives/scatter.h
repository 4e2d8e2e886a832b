/* Writing an indexed view, for the body of a call. */
#ifndef RG_PRIMITIVES_SCATTER_H
#define RG_PRIMITIVES_SCATTER_H

#include "primitives/indexed_view.h"

/* view op= values, as if one update at a time in index order. `op` is RG_REDUCE_SUM, _MIN, _MAX, or
 * _LAST, which assigns and alone allows padding. Only the selected elements are stored, and none
 * if an index is invalid. Scratch is proportional to the number of updates.
 *
 * GPU kernels take one launch for up to 1,024 updates of up to four terms, and three launches for
 * a larger assignment. */
void rg_scatter(rg_call *call, const rg_indexed_view *view, const rg_strided_array *values,
                rg_reduction op);

#endif
