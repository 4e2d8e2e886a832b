/* Arguments that the functions on packed batches share (packed_arguments.c). */
#ifndef RAGGED_PYTHON_PACKED_H
#define RAGGED_PYTHON_PACKED_H

#include "binding.h"

/* `value_dtype=`, by default `input_dtype`. An `out=` of another type needs that argument. */
rg_dtype py_get_value_dtype(py_call *call, rg_dtype input_dtype);
#define PY_VALUE_DTYPE_DOC                                                                         \
    "\n\n`value_dtype` is the type of the result's values, which convert as in cast."
#define PY_INDEX_DTYPE_DOC "\n\n`dtype` is int64, the default, or int32."
#define PY_OFFSET_DTYPE_DOC "\n\n`dtype` is the type of the offsets: int64, the default, or int32."

/* `values`, for a call that copies few of its rows and takes `value_dtype=`. */
py_gather_source py_get_sequence_source(py_call *call);
/* Begins the values of a packed result with the rows of `like`; its offsets are the next result. */
py_dynamic_output py_begin_packed_output(py_call *call, const rg_tensor *like, int64_t batch,
                                         const rg_tensor **offsets);

/* An integer or [batch] argument, as a tensor that may refer to `storage`. NULL for None. */
const rg_tensor *py_get_per_sequence_integers(py_call *call, const char *name, int64_t *storage);

/* `window=`, and `causal=` as None, 'top_left' or 'bottom_right' unless it is a bool. */
rg_attention_options py_get_attention_options(py_call *call, bool is_causal_bool);
/* The numbers of queries and of keys, in one wait. NULL `k_offsets` are `q_offsets`. */
void py_count_queries_and_keys(py_call *call, int64_t totals[2], const rg_tensor *q_offsets,
                               const rg_tensor *k_offsets);

#endif
