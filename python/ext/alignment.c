/* Host arrays that are not aligned to their elements, as memory-mapped files often are. */
#include "arrays.h"

/* Makes the bytes of each element a last dimension. Multiplies the other strides by `scale`. */
static void split_elements(rg_tensor *view, int scale)
{
    for (int i = 0; i < view->rank; i++)
        view->strides[i] *= scale;
    view->shape[view->rank] = rg_dtype_size(view->dtype);
    view->strides[view->rank++] = 1;
    view->dtype = RG_UINT8;
}

/* Broadcast dimensions keep their zero strides, so each distinct element is copied once. */
static void copy_to_aligned(py_call *call, const char *name, rg_tensor *view)
{
    rg_tensor source = *view;
    source.rank = 0;
    for (int i = 0; i < view->rank; i++) {
        if (view->shape[i] > 1 && view->strides[i] != 0) {
            source.shape[source.rank] = view->shape[i];
            source.strides[source.rank++] = view->strides[i];
        }
    }
    int64_t element_count = 1;
    for (int i = view->rank; i--;) {
        if (view->strides[i] != 0) {
            view->strides[i] = element_count;
            element_count *= view->shape[i];
        }
    }
    view->offset = 0;
    view->data = py_allocate_scratch(call, element_count, (size_t)rg_dtype_size(view->dtype));
    if (!py_check_rank(call, name, source.rank + 1))
        return;
    split_elements(&source, 1);
    const rg_tensor target = rg_tensor_host(view->data, RG_UINT8, source.rank, source.shape);
    rg_context *host = py_get_host_context(call);
    PY_CHECK(call, rg_copy, host, &target, &source);
}

void py_align_view(py_call *call, const char *name, bool written, rg_tensor *view)
{
    if (call->failed)
        return;
    const int element_size = rg_dtype_size(view->dtype);
    uintptr_t address_bits = (uintptr_t)view->data + (uintptr_t)view->offset;
    for (int i = 0; i < view->rank; i++)
        if (view->shape[i] > 1)
            address_bits |= (uintptr_t)view->strides[i];

    if ((address_bits & (uintptr_t)(element_size - 1)) == 0) {
        for (int i = 0; i < view->rank; i++)
            view->strides[i] >>= __builtin_ctz((unsigned)element_size);
    } else if (rg_tensor_elements(view) == 0) {
        static int64_t no_element;
        *view = rg_tensor_host(&no_element, view->dtype, view->rank, view->shape);
    } else if (written) {
        py_fail(call, PyExc_ValueError,
                "%s is not aligned to its %d-byte elements; write to a copy of it", name,
                element_size);
    } else if (call->unaligned_source && view->rank < RG_MAX_RANK) {
        *call->unaligned_source = *view;
        split_elements(call->unaligned_source, 1);
        /* `view` becomes a valid tensor of the same type and shape, for shape queries. */
        static int64_t placeholder;
        view->data = &placeholder;
        view->offset = 0;
        memset(view->strides, 0, sizeof view->strides);
    } else {
        copy_to_aligned(call, name, view);
    }
}

py_gather_source py_get_gather_source(py_call *call, const char *name)
{
    PyObject *object = py_get_object(call, name);
    rg_tensor *bytes = py_allocate_view(call);
    bytes->rank = 0;
    call->unaligned_source = py_is_ndarray(object) || py_is_torch(object) ? bytes : NULL;
    const rg_tensor *spec = py_get_input(call, name);
    call->unaligned_source = NULL;
    return (py_gather_source){.spec = spec, .data = bytes->rank > 0 ? bytes : spec};
}

const rg_tensor *py_match_gather_source(py_call *call, py_gather_source source,
                                        const rg_tensor *out)
{
    if (source.data == source.spec || !out)
        return out;
    if (out->dtype != source.spec->dtype)
        py_fail(call, PyExc_TypeError, "out is %s, but must be %s", rg_dtype_name(out->dtype),
                rg_dtype_name(source.spec->dtype));
    rg_tensor *bytes = py_allocate_view(call);
    *bytes = *out;
    if (py_check_rank(call, "the result", out->rank + 1))
        split_elements(bytes, rg_dtype_size(out->dtype));
    return bytes;
}
