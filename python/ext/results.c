/* Results: their shapes, their storage, and those whose size depends on the data. */
#include "arrays.h"

int64_t py_get_extent(const rg_tensor *t, int axis)
{
    return axis >= 0 && axis < t->rank ? t->shape[axis] : 0;
}

int64_t py_count_sequences(const rg_tensor *offsets)
{
    const int64_t entries = py_get_extent(offsets, 0);
    return entries > 0 ? entries - 1 : 0;
}

const rg_tensor *py_concat_specs(py_call *call, const rg_tensor *leading, const rg_tensor *t,
                                 int first_axis)
{
    rg_tensor *spec = py_allocate_view(call);
    spec->dtype = leading->dtype;
    spec->rank = 0;
    if (!py_check_rank(call, "the result", leading->rank + t->rank - first_axis))
        return spec;
    for (int i = 0; i < leading->rank; i++)
        spec->shape[spec->rank++] = leading->shape[i];
    for (int i = first_axis; i < t->rank; i++)
        spec->shape[spec->rank++] = t->shape[i];
    return spec;
}

const rg_tensor *py_make_spec_like(py_call *call, const rg_tensor *t, rg_dtype dtype)
{
    return py_concat_specs(call, &(rg_tensor){.dtype = dtype}, t, 0);
}

/* Allocates the result that was reserved at `index`. */
static const rg_tensor *allocate_result(py_call *call, const rg_tensor *spec, int index)
{
    rg_tensor *view = py_allocate_view(call);
    PyObject *result = NULL;
    if (call->failed) {
        /* nothing to allocate */
    } else if (call->kind != PY_DEVICE) {
        result = py_allocate_ndarray(call, spec, view);
        call->result_dtypes[index] = spec->dtype;
    } else if ((result = py_allocate_tensor(call, spec))) {
        *view = ((py_tensor *)result)->view;
    }
    call->results[index] = result;
    call->failed |= !result;
    if (call->failed)
        memset(view, 0, sizeof *view);
    else
        call->element_count += (uint64_t)rg_tensor_elements(view);
    return view;
}

static int reserve_result(py_call *call)
{
    call->results[call->result_count] = NULL;
    call->result_dtypes[call->result_count] = RG_DTYPE_COUNT;
    return call->result_count++;
}

static const rg_tensor *use_out_argument(py_call *call, const rg_tensor *spec, int index)
{
    call->results[index] = Py_NewRef(py_get_object(call, "out"));
    const rg_tensor *out = py_get_target(call, "out");
    const char *name = py_has_argument(call, "value_dtype") ? "value_dtype" : "dtype";
    if (out->dtype != spec->dtype && py_has_argument(call, name))
        py_fail(call, PyExc_TypeError, "out is %s, but %s asks for %s", rg_dtype_name(out->dtype),
                name, rg_dtype_name(spec->dtype));
    return out;
}

const rg_tensor *py_add_new_output(py_call *call, const rg_tensor *spec)
{
    return allocate_result(call, spec, reserve_result(call));
}

const rg_tensor *py_add_output(py_call *call, const rg_tensor *spec)
{
    const int index = reserve_result(call);
    return py_has_argument(call, "out") ? use_out_argument(call, spec, index)
                                        : allocate_result(call, spec, index);
}

int64_t py_get_size(py_call *call, const char *name, int axis, int extra)
{
    const int64_t size = py_get_int_in_range(call, name, 0, INT64_MAX - extra);
    const rg_tensor *out = py_get_optional_input(call, "out");
    if (out && py_get_extent(out, axis) != size + extra)
        py_fail(call, PyExc_ValueError, "%s is %lld, so dimension %d of out must be %lld, not %lld",
                name, (long long)size, axis, (long long)size + extra,
                (long long)py_get_extent(out, axis));
    return size;
}

int64_t py_get_width(py_call *call)
{
    if (py_has_argument(call, "width"))
        return py_get_size(call, "width", 1, 0);
    return py_has_argument(call, "out") ? py_get_extent(py_get_input(call, "out"), 1) : -1;
}

py_dynamic_output py_begin_dynamic_output(py_call *call, const rg_tensor *spec, int extra)
{
    return (py_dynamic_output){
        .capacity = -1, .trim = true, .spec = spec, .extra = extra, .result = reserve_result(call)};
}

py_dynamic_output py_begin_bounded_output(py_call *call, const rg_tensor *spec, int extra,
                                          int64_t bound)
{
    py_dynamic_output output = py_begin_dynamic_output(call, spec, extra);
    if (call->kind != PY_DEVICE) /* a device buffer cannot shrink */
        output.capacity = bound;
    return output;
}

py_dynamic_output py_begin_capacity_output(py_call *call, const rg_tensor *spec, int extra)
{
    py_dynamic_output output = py_begin_dynamic_output(call, spec, extra);
    if (py_has_argument(call, "capacity")) {
        output.capacity = py_get_int_in_range(call, "capacity", 0, INT64_MAX - extra);
        output.trim = false;
    }
    return output;
}

static void allocate_capacity(py_call *call, py_dynamic_output *output, int64_t count)
{
    rg_tensor spec = *output->spec;
    spec.shape[0] = count + output->extra;
    output->out = allocate_result(call, &spec, output->result);
}

static void prepare_first_run(py_call *call, py_dynamic_output *output)
{
    if (py_has_argument(call, "out"))
        output->out = use_out_argument(call, output->spec, output->result);
    else if (output->capacity >= 0)
        allocate_capacity(call, output, output->capacity);

    if (py_has_argument(call, "count")) {
        if (!output->out)
            py_fail(call, PyExc_ValueError, "count= needs out=, which gives the capacity");
        output->count = py_get_target(call, "count");
        output->trim = false;
    } else if (output->trim) {
        rg_tensor *count = py_allocate_view(call);
        *count = rg_count(&output->counted);
        output->count = count;
    }
}

static void trim_result(py_call *call, const py_dynamic_output *output)
{
    const int64_t rows = output->counted + output->extra;
    PyObject **result = &call->results[output->result];
    if (rows == py_get_extent(output->out, 0))
        return;
    if (call->result_dtypes[output->result] != RG_DTYPE_COUNT) {
        py_shrink_ndarray(call, *result, rows);
        return;
    }
    PyObject *whole = py_keep_alive(call, *result);
    *result = whole ? PySequence_GetSlice(whole, 0, (Py_ssize_t)rows) : NULL;
    call->failed |= !*result;
}

bool py_advance_output(py_call *call, py_dynamic_output *output)
{
    if (call->failed)
        return false;
    if (output->step++ == 0) {
        prepare_first_run(call, output);
        return true;
    }
    if (!output->out) {
        allocate_capacity(call, output, output->counted);
        output->count = NULL;
        output->trim = false;
        return true;
    }
    if (output->trim)
        trim_result(call, output);
    return false;
}

void py_convert_results_to_torch(py_call *call)
{
    for (int i = 0; i < call->result_count && !call->failed; i++) {
        if (call->result_dtypes[i] == RG_DTYPE_COUNT)
            continue;
        PyObject *array = call->results[i];
        call->results[i] = py_convert_to_torch(array, call->result_dtypes[i]);
        call->failed = !call->results[i];
        Py_DECREF(array);
    }
}
