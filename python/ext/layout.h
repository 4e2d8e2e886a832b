/* IntTuples and layouts as Python objects. Failure is sticky, as in binding.h. */
#ifndef RAGGED_PYTHON_LAYOUT_H
#define RAGGED_PYTHON_LAYOUT_H

#include "binding.h"

typedef struct py_layout {
    PyObject_HEAD
    rg_layout value;
} py_layout;

extern PyTypeObject *py_layout_type;
extern const char *const py_orders[];

/* Conversions (layout_values.c). Arguments are read into `storage`, which is returned. */

const rg_tuple *py_read_tuple(py_call *call, const char *name, PyObject *object, rg_tuple *storage);
const rg_tuple *py_tuple_read(py_call *call, const char *name, rg_tuple *storage);
/* NULL for None. */
const rg_tuple *py_tuple_optional(py_call *call, const char *name, rg_tuple *storage);
rg_order py_order(py_call *call);
/* Borrowed from the argument; a layout that every function rejects on failure. */
const rg_layout *py_layout_read(py_call *call, const char *name);
/* A Layout, an integer, None or a tuple of tilers, whose Layouts must all have this order. */
void py_tiler_read(py_call *call, const char *name, rg_order order, rg_layout *b,
                   rg_tuple *profile);

/* New references, or NULL with an exception set. */
PyObject *py_create_tuple_object(const rg_tuple *t);
PyObject *py_create_layout_object(const rg_layout *layout);

/* As the next result, unless the call has failed. */
void py_return_int(py_call *call, const int64_t *value);
void py_return_tuple(py_call *call, const rg_tuple *t);
void py_return_layout(py_call *call, const rg_layout *layout);

/* The parts of ragged.layout. */
int py_layout_type_init(PyObject *module);
extern PyMethodDef py_tuple_functions[];

#endif
