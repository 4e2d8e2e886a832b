/* NumPy arrays. The only file that uses NumPy's C interface. */
#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

/* A bfloat16 result for PyTorch is allocated as int16. */
static const int type_numbers[RG_DTYPE_COUNT] = {
    [RG_BOOL] = NPY_BOOL,       [RG_INT8] = NPY_INT8,      [RG_INT16] = NPY_INT16,
    [RG_INT32] = NPY_INT32,     [RG_INT64] = NPY_INT64,    [RG_UINT8] = NPY_UINT8,
    [RG_UINT16] = NPY_UINT16,   [RG_UINT32] = NPY_UINT32,  [RG_UINT64] = NPY_UINT64,
    [RG_FLOAT16] = NPY_FLOAT16, [RG_BFLOAT16] = NPY_INT16, [RG_FLOAT32] = NPY_FLOAT32,
    [RG_FLOAT64] = NPY_FLOAT64,
};

PY_TOPIC(numpy)
{
    (void)package;
    return PyArray_ImportNumPyAPI();
}

bool py_is_ndarray(PyObject *object)
{
    return PyArray_Check(object);
}

bool py_is_numpy_scalar(PyObject *object)
{
    return PyArray_IsScalar(object, Generic);
}

bool py_is_numpy_dtype(PyObject *object)
{
    return PyArray_DescrCheck(object);
}

/* The bfloat16 that ml_dtypes registers, or NULL if that is not installed. Borrowed. */
static PyArray_Descr *get_bfloat16_descr(void)
{
    static PyArray_Descr *descr;
    if (descr)
        return descr;
    PyObject *module = PyImport_ImportModule("ml_dtypes");
    PyObject *type = module ? PyObject_GetAttrString(module, "bfloat16") : NULL;
    if (!type || !PyArray_DescrConverter(type, &descr))
        PyErr_Clear();
    Py_XDECREF(type);
    Py_XDECREF(module);
    return descr;
}

static rg_dtype find_dtype(PyArray_Descr *descr)
{
    const int number = descr->type_num;
    if (PyTypeNum_ISINTEGER(number)) { /* by size, since two C types may share one */
        const int log_size = __builtin_ctz((unsigned)PyDataType_ELSIZE(descr));
        return (PyTypeNum_ISSIGNED(number) ? RG_INT8 : RG_UINT8) + log_size;
    }
    switch (number) {
    case NPY_BOOL: return RG_BOOL;
    case NPY_FLOAT16: return RG_FLOAT16;
    case NPY_FLOAT32: return RG_FLOAT32;
    case NPY_FLOAT64: return RG_FLOAT64;
    default: break;
    }
    const PyArray_Descr *bfloat16 = PyTypeNum_ISUSERDEF(number) ? get_bfloat16_descr() : NULL;
    return bfloat16 && bfloat16->type_num == number ? RG_BFLOAT16 : RG_DTYPE_COUNT;
}

rg_dtype py_parse_numpy_dtype(PyObject *object)
{
    PyArray_Descr *descr;
    if (!PyArray_DescrConverter(object, &descr)) {
        PyErr_Clear();
        return RG_DTYPE_COUNT;
    }
    const rg_dtype dtype = PyDataType_ISNOTSWAPPED(descr) ? find_dtype(descr) : RG_DTYPE_COUNT;
    Py_DECREF(descr);
    return dtype;
}

PyObject *py_make_dtype_object(rg_dtype dtype)
{
    return dtype == RG_BFLOAT16 ? PyUnicode_FromString(rg_dtype_name(dtype))
                                : (PyObject *)PyArray_DescrFromType(type_numbers[dtype]);
}

rg_dtype py_inspect_ndarray(PyObject *array, int64_t *element_count)
{
    *element_count = PyArray_SIZE((PyArrayObject *)array);
    return find_dtype(PyArray_DESCR((PyArrayObject *)array));
}

static void make_view(py_call *call, const char *name, PyArrayObject *array, rg_dtype dtype,
                      bool written, rg_tensor *view)
{
    view->data = PyArray_DATA(array);
    view->buffer = NULL;
    view->offset = 0;
    view->dtype = dtype;
    view->rank = PyArray_NDIM(array);
    for (int i = 0; i < view->rank; i++) {
        view->shape[i] = PyArray_DIM(array, i);
        view->strides[i] = PyArray_STRIDE(array, i);
    }
    py_align_view(call, name, written, view);
}

static void reject_masked_elements(py_call *call, const char *name, PyObject *array)
{
    /* No masked array exists before numpy.ma is imported. */
    PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma");
    if (module &&
        py_keep_alive(call, PyObject_CallMethod(module, "is_masked", "(O)", array)) == Py_True)
        py_fail(call, PyExc_ValueError,
                "%s is a masked array with masked elements; replace them with .filled(value) or "
                "remove them with .compressed()",
                name);
}

void py_read_ndarray(py_call *call, const char *name, PyObject *object, bool written,
                     rg_tensor *view)
{
    PyArrayObject *array = (PyArrayObject *)object;
    const rg_dtype dtype = find_dtype(PyArray_DESCR(array));
    if (dtype == RG_DTYPE_COUNT)
        py_fail_dtype(call, name, object);
    else if (PyArray_ISBYTESWAPPED(array))
        py_fail(call, PyExc_TypeError,
                "%s is not in native byte order; convert it with .astype('%s')", name,
                rg_dtype_name(dtype));
    else if (!PyArray_CheckExact(object))
        reject_masked_elements(call, name, object);
    if (written && !PyArray_ISWRITEABLE(array))
        py_fail_read_only(call, name);
    if (py_check_rank(call, name, PyArray_NDIM(array)))
        make_view(call, name, array, dtype, written, view);
}

PyObject *py_convert_to_ndarray(PyObject *object, rg_dtype dtype)
{
    return dtype == RG_DTYPE_COUNT
               ? PyArray_FROM_O(object)
               : PyArray_FROM_OTF(object, type_numbers[dtype], NPY_ARRAY_FORCECAST);
}

PyObject *py_flatten_objects(PyObject *list)
{
    PyObject *array = PyArray_FROM_OT(list, NPY_OBJECT);
    PyObject *flat = array ? PyArray_Ravel((PyArrayObject *)array, NPY_CORDER) : NULL;
    PyObject *elements = flat ? PyArray_ToList((PyArrayObject *)flat) : NULL;
    Py_XDECREF(flat);
    Py_XDECREF(array);
    return elements;
}

/* `data` and `strides` are NULL for an array that owns its memory. */
static PyObject *create_array(const rg_tensor *spec, bool for_torch, const npy_intp *strides,
                              void *data)
{
    PyArray_Descr *descr;
    if (spec->dtype != RG_BFLOAT16 || for_torch)
        descr = PyArray_DescrFromType(type_numbers[spec->dtype]);
    else if ((descr = get_bfloat16_descr()))
        Py_INCREF((PyObject *)descr);
    else
        return PyErr_Format(PyExc_TypeError, "NumPy has no bfloat16; install ml_dtypes, use "
                                             "PyTorch tensors, or cast to float32");
    npy_intp shape[RG_MAX_RANK];
    for (int i = 0; i < spec->rank; i++)
        shape[i] = (npy_intp)spec->shape[i];
    return PyArray_NewFromDescr(&PyArray_Type, descr, spec->rank, shape, strides, data, 0, NULL);
}

PyObject *py_wrap_as_ndarray(const rg_tensor *view)
{
    if (rg_tensor_elements(view) == 0)
        return create_array(view, false, NULL, NULL);
    npy_intp strides[RG_MAX_RANK];
    for (int i = 0; i < view->rank; i++)
        strides[i] = (npy_intp)(view->strides[i] * rg_dtype_size(view->dtype));
    return create_array(view, false, strides, (char *)view->data + view->offset);
}

PyObject *py_allocate_ndarray(py_call *call, const rg_tensor *spec, rg_tensor *view)
{
    PyObject *array = create_array(spec, call->kind == PY_TORCH, NULL, NULL);
    if (array)
        make_view(call, "the result", (PyArrayObject *)array, spec->dtype, true, view);
    return array;
}

void py_shrink_ndarray(py_call *call, PyObject *object, int64_t row_count)
{
    PyArrayObject *array = (PyArrayObject *)object;
    npy_intp shape[RG_MAX_RANK] = {(npy_intp)row_count};
    for (int i = 1; i < PyArray_NDIM(array); i++)
        shape[i] = PyArray_DIM(array, i);
    py_keep_alive(
        call, PyArray_Resize(array, &(PyArray_Dims){shape, PyArray_NDIM(array)}, 0, NPY_CORDER));
}
