/* PyTorch tensors: their storage, and the derivatives that a call would lose. */
#include "arrays.h"

static struct {
    PyObject *tensor_type, *bfloat16, *to_dlpack, *from_numpy, *increment_version;
    PyObject *is_grad_enabled, *unpack_dual, *default_dispatch;
    PyObject *requires_grad, *is_neg, *untyped_storage, *data_ptr, *nbytes; /* attribute names */
} torch;

static bool import_attribute(PyObject **slot, const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    *slot = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return *slot != NULL;
}

bool py_import_torch(void)
{
    if (torch.tensor_type)
        return true;
    PyObject *tensor_type = NULL;
    /* Tensor.__dlpack__ is written in Python and takes ten times as long as to_dlpack. */
    if (import_attribute(&torch.to_dlpack, "torch.utils.dlpack", "to_dlpack") &&
        import_attribute(&torch.increment_version, "torch.autograd.graph", "increment_version") &&
        import_attribute(&torch.unpack_dual, "torch.autograd.forward_ad", "unpack_dual") &&
        import_attribute(&torch.is_grad_enabled, "torch", "is_grad_enabled") &&
        import_attribute(&torch.from_numpy, "torch", "from_numpy") &&
        import_attribute(&torch.bfloat16, "torch", "bfloat16") &&
        import_attribute(&tensor_type, "torch", "Tensor") &&
        (torch.default_dispatch = PyObject_GetAttrString(tensor_type, "__torch_dispatch__")) &&
        (torch.requires_grad = PyUnicode_InternFromString("requires_grad")) &&
        (torch.is_neg = PyUnicode_InternFromString("is_neg")) &&
        (torch.untyped_storage = PyUnicode_InternFromString("untyped_storage")) &&
        (torch.data_ptr = PyUnicode_InternFromString("data_ptr")) &&
        (torch.nbytes = PyUnicode_InternFromString("nbytes")))
        torch.tensor_type = tensor_type;
    return torch.tensor_type != NULL;
}

bool py_is_torch(PyObject *object)
{
    if (!torch.tensor_type && PyDict_GetItemString(PyImport_GetModuleDict(), "torch") &&
        !py_import_torch())
        PyErr_Clear();
    return torch.tensor_type && PyObject_TypeCheck(object, (PyTypeObject *)torch.tensor_type);
}

/* Steals `result`, which is a bool or NULL with an exception set. */
static bool is_true(py_call *call, PyObject *result)
{
    const bool value = result == Py_True;
    call->failed |= !result;
    Py_XDECREF(result);
    return value;
}

/* A subclass that overrides __torch_dispatch__ defines its elements in Python. */
static void reject_wrapper_subclass(py_call *call, const char *name, PyObject *tensor)
{
    PyObject *type = (PyObject *)Py_TYPE(tensor);
    if (type != torch.tensor_type &&
        py_keep_alive(call, PyObject_GetAttrString(type, "__torch_dispatch__")) !=
            torch.default_dispatch &&
        !call->failed)
        py_fail(call, PyExc_TypeError,
                "%s is a %S, a tensor subclass with no storage of its own; pass a plain CPU "
                "tensor, such as a DTensor's .to_local() or .full_tensor()",
                name, py_keep_alive(call, PyType_GetName(Py_TYPE(tensor))));
}

/* Calls a method of a storage that returns an address or a size. 0 on failure. */
static uint64_t query_storage(PyObject *storage, PyObject *method)
{
    PyObject *result = PyErr_Occurred() ? NULL : PyObject_CallMethodObjArgs(storage, method, NULL);
    const uint64_t value = result ? PyLong_AsUnsignedLongLongMask(result) : 0;
    Py_XDECREF(result);
    return value;
}

/* DLPack exports a pointer and a shape even for a storage that was freed or shrunk, and a storage
 * offset makes a null pointer look valid. The strides of `view` are in bytes. */
static void check_storage(py_call *call, const char *name, uint64_t address, uint64_t size,
                          const rg_tensor *view)
{
    if (call->failed || rg_tensor_elements(view) == 0)
        return;
    uint64_t end = (uintptr_t)view->data + (uint64_t)view->offset - address;
    for (int i = 0; i < view->rank; i++) /* PyTorch has no negative strides */
        end += (uint64_t)(view->shape[i] - 1) * (uint64_t)view->strides[i];
    end += (uint64_t)rg_dtype_size(view->dtype);
    if (address == 0)
        py_fail(call, PyExc_ValueError, "%s has no storage: it was freed or never allocated", name);
    else if (end > size)
        py_fail(call, PyExc_ValueError,
                "%s ends at byte %llu of its storage, which was resized to %llu bytes", name,
                (unsigned long long)end, (unsigned long long)size);
}

static bool has_tangent(py_call *call, PyObject *tensor)
{
    PyObject *pair = PyObject_CallFunctionObjArgs(torch.unpack_dual, tensor, NULL);
    const bool result = pair && PyTuple_GetItem(pair, 1) != Py_None;
    call->failed |= !pair;
    Py_XDECREF(pair);
    return result;
}

static void reject_derivatives(py_call *call, const char *name, PyObject *tensor)
{
    static const char advice[] =
        "compute masks and indices with ragged and apply them with PyTorch";
    if (is_true(call, PyObject_GetAttr(tensor, torch.requires_grad)) &&
        is_true(call, PyObject_CallNoArgs(torch.is_grad_enabled)))
        py_fail(call, PyExc_ValueError,
                "%s requires grad, but %s() records no gradients; use ragged.torch, or %s", name,
                call->signature->name, advice);
    /* torch.no_grad() does not disable forward mode. */
    if (!call->failed && has_tangent(call, tensor))
        py_fail(call, PyExc_ValueError,
                "%s has a forward-mode tangent, but %s() computes no tangents; %s", name,
                call->signature->name, advice);
}

static void describe_tensor(py_call *call, const char *name, PyObject *tensor, rg_tensor *view)
{
    PyObject *storage = PyObject_CallMethodObjArgs(tensor, torch.untyped_storage, NULL);
    const uint64_t address = query_storage(storage, torch.data_ptr);
    const uint64_t size = query_storage(storage, torch.nbytes);
    PyObject *capsule =
        PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(torch.to_dlpack, tensor, NULL);
    Py_XDECREF(storage);
    if (!capsule && PyErr_ExceptionMatches(PyExc_Exception) &&
        !PyErr_ExceptionMatches(PyExc_MemoryError))
        py_fail(call, PyExc_ValueError,
                "%s has no dense storage in CPU memory; convert it with .cpu() or .to_dense(), "
                "and call %s() outside torch.func transforms",
                name, call->signature->name);
    py_describe_capsule(call, name, tensor, py_keep_alive(call, capsule), view);
    check_storage(call, name, address, size, view);
}

void py_read_torch(py_call *call, const char *name, PyObject *tensor, bool written, rg_tensor *view)
{
    reject_wrapper_subclass(call, name, tensor);
    if (!call->failed && is_true(call, PyObject_CallMethodObjArgs(tensor, torch.is_neg, NULL)))
        py_fail(call, PyExc_ValueError, "%s is negated lazily; call .resolve_neg() on it", name);
    if (!call->failed)
        describe_tensor(call, name, tensor, view);
    if (!call->failed && view->dtype >= RG_FLOAT16 && (written || !call->nondifferentiable))
        reject_derivatives(call, name, tensor);
    py_align_view(call, name, written, view);
    /* Autograd may have saved this tensor, and detects the change by its version. */
    if (written && !call->failed)
        py_keep_alive(call, PyObject_CallFunctionObjArgs(torch.increment_version, tensor, NULL));
}

PyObject *py_convert_to_torch(PyObject *array, rg_dtype dtype)
{
    PyObject *tensor = PyObject_CallFunctionObjArgs(torch.from_numpy, array, NULL);
    if (!tensor || dtype != RG_BFLOAT16)
        return tensor;
    PyObject *view = PyObject_CallMethod(tensor, "view", "O", torch.bfloat16);
    Py_DECREF(tensor);
    return view;
}
