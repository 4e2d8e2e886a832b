/* Reading DLPack capsules. */
#include "arrays.h"

/* The parts of DLPack's ABI that a reader needs. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum { DL_CPU = 1, DL_CUDA_PINNED = 3, DL_ROCM_PINNED = 11 };
enum { DL_INT, DL_UINT, DL_FLOAT, DL_BFLOAT = 4, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_COPIED = 2 };

static const uint8_t dl_codes[RG_DTYPE_COUNT] = {
    [RG_BOOL] = DL_BOOL,     [RG_UINT8] = DL_UINT,      [RG_UINT16] = DL_UINT,
    [RG_UINT32] = DL_UINT,   [RG_UINT64] = DL_UINT,     [RG_FLOAT16] = DL_FLOAT,
    [RG_FLOAT32] = DL_FLOAT, [RG_BFLOAT16] = DL_BFLOAT, [RG_FLOAT64] = DL_FLOAT,
};

/* The capsule is kept alive and not consumed, so its own destructor releases the tensor. */
static void describe_tensor(py_call *call, const char *name, PyObject *owner,
                            const dl_tensor *source, rg_tensor *view)
{
    rg_dtype dtype = 0;
    while (dtype < RG_DTYPE_COUNT &&
           (dl_codes[dtype] != source->code || rg_dtype_size(dtype) * 8 != source->bits))
        dtype++;
    if (source->device_type != DL_CPU && source->device_type != DL_CUDA_PINNED &&
        source->device_type != DL_ROCM_PINNED)
        py_fail(call, PyExc_ValueError,
                "%s is not in CPU memory; move it there first, as with .cpu()", name);
    else if (dtype == RG_DTYPE_COUNT || source->lanes != 1)
        py_fail_dtype(call, name, owner);
    if (!py_check_rank(call, name, source->rank))
        return;
    *view = rg_tensor_host(source->data, dtype, source->rank, source->shape);
    view->offset = (int64_t)source->byte_offset;
    for (int i = 0; i < source->rank; i++) {
        const int64_t stride = source->strides ? source->strides[i] : view->strides[i];
        view->strides[i] = source->shape[i] > 1 ? stride * rg_dtype_size(dtype) : 0;
    }
}

void py_describe_capsule(py_call *call, const char *name, PyObject *owner, PyObject *capsule,
                         rg_tensor *view)
{
    const dl_tensor *source = call->failed ? NULL : PyCapsule_GetPointer(capsule, "dltensor");
    call->failed |= !source;
    if (source)
        describe_tensor(call, name, owner, source, view);
}

void py_read_dlpack(py_call *call, const char *name, PyObject *object, bool written,
                    rg_tensor *view)
{
    PyObject *method = py_keep_alive(call, PyObject_GetAttrString(object, "__dlpack__"));
    PyObject *no_arguments = method ? py_keep_alive(call, PyTuple_New(0)) : NULL;
    PyObject *keywords =
        no_arguments ? py_keep_alive(call, Py_BuildValue("{s(ii)}", "max_version", 1, 0)) : NULL;
    if (!keywords)
        return;
    PyObject *capsule = PyObject_Call(method, no_arguments, keywords);
    if (!capsule && PyErr_Occurred() == PyExc_TypeError) { /* a producer from before 1.0 */
        PyErr_Clear();
        capsule = PyObject_CallNoArgs(method);
    }
    if (py_keep_alive(call, capsule) && PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const dl_versioned *source = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (source->major != 1)
            py_fail(call, PyExc_TypeError, "%s uses DLPack %u, not 1", name, source->major);
        else if (written && source->flags & (DL_READ_ONLY | DL_COPIED))
            py_fail_read_only(call, name);
        else
            describe_tensor(call, name, object, &source->tensor, view);
    } else if (written) { /* it has no flags, so it may be immutable; NumPy assumes the same */
        py_fail_read_only(call, name);
    } else {
        py_describe_capsule(call, name, object, capsule, view);
    }
    if (!call->failed && !view->data && rg_tensor_elements(view) > 0)
        py_fail(call, PyExc_ValueError, "%s has no storage: its data pointer is null", name);
    py_align_view(call, name, written, view);
}
