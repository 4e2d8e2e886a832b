/* Views of device tensors (views.c), which are slots and methods of ragged.Tensor (tensor.c). */
#ifndef RAGGED_PYTHON_VIEWS_H
#define RAGGED_PYTHON_VIEWS_H

#include "binding.h"

/* Each edits `view` in place. */

/* NumPy's basic indexing: integers, slices, None and an ellipsis. */
void py_view_index(py_call *call, rg_tensor *view, PyObject *key);
/* No axes reverse the dimensions. */
void py_view_transpose(py_call *call, rg_tensor *view, const int64_t *axes, int count);
/* Infers a -1 in `shape`. Returns false, with `view` unchanged, if no strides give that shape. */
bool py_view_reshape(py_call *call, rg_tensor *view, int64_t *shape, int rank);

#endif
