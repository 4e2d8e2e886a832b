/* Slicing, transposing and reshaping, which only edit a view. */
#include "views.h"

#include "arrays.h"

static void append_dimension(py_call *call, rg_tensor *view, int64_t extent, int64_t stride)
{
    if (!py_check_rank(call, "the result", view->rank + 1))
        return;
    view->shape[view->rank] = extent;
    view->strides[view->rank++] = stride;
}

static void index_axis(py_call *call, rg_tensor *view, const rg_tensor *source, int axis,
                       PyObject *item)
{
    const int64_t extent = source->shape[axis], stride = source->strides[axis];
    Py_ssize_t start = 0, stop, step;
    if (PySlice_Check(item)) {
        call->failed = PySlice_Unpack(item, &start, &stop, &step) < 0;
        if (call->failed)
            return;
        const int64_t length = PySlice_AdjustIndices((Py_ssize_t)extent, &start, &stop, step);
        append_dimension(call, view, length, length > 1 ? stride * step : stride);
        if (length == 0)
            start = 0;
    } else if (PyBool_Check(item) || !py_is_number(item)) {
        py_fail_type(call, "a Tensor's index (ragged.index takes arrays)",
                     "an integer, a slice, None or ...", item);
    } else {
        const int64_t index = py_read_int(call, "a Tensor's index", item);
        if (index < -extent || index >= extent)
            py_fail(call, PyExc_IndexError,
                    "index %lld is out of range for dimension %d, of size %lld", (long long)index,
                    axis, (long long)extent);
        else
            start = (Py_ssize_t)(index < 0 ? index + extent : index);
    }
    if (rg_tensor_elements(source) > 0)
        view->offset += start * stride * rg_dtype_size(view->dtype);
}

void py_view_index(py_call *call, rg_tensor *view, PyObject *key)
{
    PyObject *items = PyTuple_Check(key) ? key : py_keep_alive(call, PyTuple_Pack(1, key));
    const Py_ssize_t count = items ? PyTuple_Size(items) : 0;
    Py_ssize_t indexed_count = 0, ellipses = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(items, i);
        ellipses += item == Py_Ellipsis;
        indexed_count += item != Py_Ellipsis && item != Py_None;
    }
    if (indexed_count > view->rank)
        py_fail(call, PyExc_IndexError, "there are %zd indices for a tensor of rank %d",
                indexed_count, view->rank);
    if (ellipses > 1)
        py_fail(call, PyExc_IndexError, "an index may hold one ellipsis, not %zd", ellipses);

    const rg_tensor source = *view;
    view->rank = 0;
    int axis = 0;
    for (Py_ssize_t i = 0; i < count + !ellipses && !call->failed; i++) {
        PyObject *item = i < count ? PyTuple_GetItem(items, i) : Py_Ellipsis;
        if (item == Py_None)
            append_dimension(call, view, 1, 1);
        else if (item != Py_Ellipsis)
            index_axis(call, view, &source, axis++, item);
        else
            for (Py_ssize_t remaining = source.rank - indexed_count; remaining > 0;
                 remaining--, axis++)
                append_dimension(call, view, source.shape[axis], source.strides[axis]);
    }
}

void py_view_transpose(py_call *call, rg_tensor *view, const int64_t *axes, int count)
{
    const rg_tensor source = *view;
    bool valid = count == 0 || count == source.rank, seen[RG_MAX_RANK] = {false};
    for (int i = 0; valid && i < source.rank; i++) {
        const int64_t requested = count ? axes[i] : -1 - i;
        const int64_t axis = requested < 0 ? requested + source.rank : requested;
        valid = axis >= 0 && axis < source.rank && !seen[axis];
        if (valid) {
            seen[axis] = true;
            view->shape[i] = source.shape[axis];
            view->strides[i] = source.strides[axis];
        }
    }
    if (!valid)
        py_fail(call, PyExc_ValueError, "axes are %S, but must name each of %d dimensions once",
                py_keep_alive(call, py_make_int_tuple(axes, count)), source.rank);
}

static void complete_shape(py_call *call, int64_t *shape, int rank, int64_t element_count)
{
    int64_t known = 1, *unknown = NULL;
    bool valid = true;
    for (int i = 0; i < rank; i++) {
        if (shape[i] == -1 && !unknown)
            unknown = &shape[i];
        else
            valid &= shape[i] >= 0 && !__builtin_mul_overflow(known, shape[i], &known);
    }
    if (!valid || (unknown ? known == 0 || element_count % known != 0 : known != element_count))
        py_fail(call, PyExc_ValueError, "shape is %S, which does not hold %lld elements",
                py_keep_alive(call, py_make_int_tuple(shape, rank)), (long long)element_count);
    else if (unknown)
        *unknown = element_count / known;
}

bool py_view_reshape(py_call *call, rg_tensor *view, int64_t *shape, int rank)
{
    const int64_t element_count = rg_tensor_elements(view);
    complete_shape(call, shape, rank, element_count);
    if (call->failed)
        return false;
    /* From the last dimension, merge old dimensions into a range of `remaining` elements that are
     * `step` apart, and split the new dimensions off it. */
    int64_t strides[RG_MAX_RANK], remaining = 1, step = 1;
    for (int i = rank - 1, axis = view->rank - 1; i >= 0; i--) {
        for (; element_count > 0 && remaining % shape[i] != 0; axis--) {
            if (remaining == 1)
                step = view->strides[axis];
            else if (view->shape[axis] > 1 && view->strides[axis] != step * remaining)
                return false;
            remaining *= view->shape[axis];
        }
        strides[i] = step;
        if (element_count > 0) {
            step *= shape[i];
            remaining /= shape[i];
        }
    }
    view->rank = rank;
    memcpy(view->shape, shape, (size_t)rank * sizeof *shape);
    memcpy(view->strides, strides, (size_t)rank * sizeof *strides);
    return true;
}
