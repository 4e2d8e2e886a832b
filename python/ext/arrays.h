/* The array libraries that tensors are read from and returned to. A function that returns an object
 * returns a new reference, or NULL with an exception set. `written` says that the call writes to
 * the array, which rules out a copy. */
#ifndef RAGGED_PYTHON_ARRAYS_H
#define RAGGED_PYTHON_ARRAYS_H

#include "binding.h"

/* NumPy (numpy.c). */

bool py_is_ndarray(PyObject *object);
bool py_is_numpy_scalar(PyObject *object);
bool py_is_numpy_dtype(PyObject *object);
void py_read_ndarray(py_call *call, const char *name, PyObject *object, bool written,
                     rg_tensor *view);
/* numpy.asanyarray(object, dtype). RG_DTYPE_COUNT lets NumPy infer the type. */
PyObject *py_convert_to_ndarray(PyObject *object, rg_dtype dtype);
/* An array over the memory of a host view, which must outlive it. */
PyObject *py_wrap_as_ndarray(const rg_tensor *view);
PyObject *py_allocate_ndarray(py_call *call, const rg_tensor *spec, rg_tensor *view);
/* Shrinks the first dimension of an array that has no other reference. */
void py_shrink_ndarray(py_call *call, PyObject *object, int64_t row_count);
/* The elements of a nested list, in one dimension and as the objects that they are. */
PyObject *py_flatten_objects(PyObject *list);
/* The NumPy dtype; for bfloat16, which NumPy lacks, its name. */
PyObject *py_make_dtype_object(rg_dtype dtype);
/* The type that numpy.dtype(object) names, or RG_DTYPE_COUNT. */
rg_dtype py_parse_numpy_dtype(PyObject *object);
/* The element type and element count of an array; RG_DTYPE_COUNT for an unsupported type. */
rg_dtype py_inspect_ndarray(PyObject *array, int64_t *element_count);

/* Numbers and nested sequences (lists.c). An empty one has type `empty_dtype`. */

void py_read_list(py_call *call, const char *name, PyObject *object, rg_dtype empty_dtype,
                  rg_tensor *view);
/* Whether `object` is a sequence that offers no array protocol. */
bool py_is_plain_sequence(PyObject *object);

/* DLPack (dlpack.c). */

void py_read_dlpack(py_call *call, const char *name, PyObject *object, bool written,
                    rg_tensor *view);
/* Describes the tensor in a "dltensor" capsule, with strides in bytes. Reads no element. */
void py_describe_capsule(py_call *call, const char *name, PyObject *owner, PyObject *capsule,
                         rg_tensor *view);

/* PyTorch (torch.c), which only py_import_torch imports. */

bool py_is_torch(PyObject *object);
void py_read_torch(py_call *call, const char *name, PyObject *tensor, bool written,
                   rg_tensor *view);
/* Shares the memory of an array from py_allocate_ndarray. */
PyObject *py_convert_to_torch(PyObject *array, rg_dtype dtype);
/* False with an exception set. */
bool py_import_torch(void);

/* Arrow (arrow.c). Each reader returns false, with no exception, for a type that is not its own. */

bool py_is_arrow(PyObject *object);
bool py_read_arrow(py_call *call, const char *name, PyObject *object, rg_tensor *view);
bool py_read_arrow_sequences(py_call *call, const char *name, PyObject *object,
                             py_sequences *sequences);

/* Alignment (alignment.c). */

/* Converts the strides of a host view from bytes to elements. An unaligned input is copied. */
void py_align_view(py_call *call, const char *name, bool written, rg_tensor *view);

/* Errors that every library shares (inputs.c). */

bool py_check_rank(py_call *call, const char *name, int rank);
void py_fail_read_only(py_call *call, const char *name);
void py_fail_dtype(py_call *call, const char *name, PyObject *owner);

#endif
