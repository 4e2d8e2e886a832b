/* The operator slots of ragged.Tensor (operators.c). */
#ifndef RAGGED_PYTHON_OPERATORS_H
#define RAGGED_PYTHON_OPERATORS_H

#include "binding.h"

Py_hash_t py_hash_tensor(PyObject *self);
PyObject *py_compare_tensor(PyObject *self, PyObject *other, int comparison);
PyObject *py_invert_tensor(PyObject *self);
PyObject *py_and_tensors(PyObject *a, PyObject *b);
PyObject *py_or_tensors(PyObject *a, PyObject *b);
PyObject *py_xor_tensors(PyObject *a, PyObject *b);
PyObject *py_and_in_place(PyObject *self, PyObject *other);
PyObject *py_or_in_place(PyObject *self, PyObject *other);
PyObject *py_xor_in_place(PyObject *self, PyObject *other);

#endif
