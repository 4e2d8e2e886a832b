#include "packed.h"

rg_dtype py_get_value_dtype(py_call *call, rg_dtype input_dtype)
{
    const rg_tensor *out = py_get_optional_input(call, "out");
    if (out && out->dtype != input_dtype && !py_has_argument(call, "value_dtype"))
        py_fail(call, PyExc_TypeError,
                "out must be %s, but is %s; value_dtype= converts the values",
                rg_dtype_name(input_dtype), rg_dtype_name(out->dtype));
    return py_get_dtype(call, "value_dtype", input_dtype);
}

py_gather_source py_get_sequence_source(py_call *call)
{
    if (!py_has_argument(call, "value_dtype"))
        return py_get_gather_source(call, "values");
    const rg_tensor *values = py_get_input(call, "values");
    return (py_gather_source){values, values};
}

py_dynamic_output py_begin_packed_output(py_call *call, const rg_tensor *like, int64_t batch,
                                         const rg_tensor **offsets)
{
    const rg_dtype dtype = py_get_value_dtype(call, like->dtype);
    const py_dynamic_output values =
        py_begin_capacity_output(call, py_concat_specs(call, PY_VECTOR_SPEC(dtype, 0), like, 1), 0);
    *offsets = py_add_new_output(call, PY_INDEX_SPEC(call, batch + 1));
    return values;
}

const rg_tensor *py_get_per_sequence_integers(py_call *call, const char *name, int64_t *storage)
{
    const rg_tensor *tensor = py_get_tensor_unless_number(call, name);
    if (tensor || !py_has_argument(call, name))
        return tensor;
    *storage = py_get_int(call, name);
    rg_tensor *number = py_allocate_view(call);
    *number = rg_count(storage);
    return number;
}

rg_attention_options py_get_attention_options(py_call *call, bool is_causal_bool)
{
    static const char *const choices[] = {"none", "top_left", "bottom_right", NULL};
    rg_attention_options options = RG_ATTENTION_DEFAULTS;
    if (is_causal_bool)
        options.causal = py_get_bool(call, "causal") ? RG_CAUSAL_TOP_LEFT : RG_CAUSAL_NONE;
    else if (PyBool_Check(py_get_object(call, "causal")))
        py_fail_type(call, "causal", "None, 'top_left' or 'bottom_right'", Py_True);
    else
        options.causal = py_get_choice(call, "causal", choices);
    int64_t window[RG_MAX_RANK] = {-1, -1};
    PyObject *given = py_get_object(call, "window");
    if (given != Py_None && py_read_ints(call, "window", given, window) != 2)
        py_fail(call, PyExc_ValueError, "window is %R, but must be (left, right)", given);
    options.window_left = window[0];
    options.window_right = window[1];
    return options;
}

void py_count_queries_and_keys(py_call *call, int64_t totals[2], const rg_tensor *q_offsets,
                               const rg_tensor *k_offsets)
{
    totals[0] = totals[1] = 0;
    if (!k_offsets) {
        PY_RUN(call, rg_total_length, &totals[0], q_offsets);
        totals[1] = totals[0];
        return;
    }
    const rg_tensor host_totals = rg_vector(totals, RG_INT64, 2);
    const py_tensor *device_totals =
        call->on_device ? (py_tensor *)py_keep_alive(call, py_allocate_tensor(call, &host_totals))
                        : NULL;
    for (int i = 0; i < 2; i++) {
        const rg_tensor total =
            rg_tensor_slice(device_totals ? &device_totals->view : &host_totals, 0, i, i + 1);
        PY_RUN(call, rg_position_ids, NULL, &total, i ? k_offsets : q_offsets);
    }
    if (device_totals)
        PY_RUN(call, rg_copy, &host_totals, &device_totals->view);
}
