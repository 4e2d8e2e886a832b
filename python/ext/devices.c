/* ragged.Device and ragged.devices. */
#include "context.h"

static PyTypeObject *device_type;

static PyStructSequence_Field device_fields[] = {
    {"selector", "Names this device to Context: 'host' or 'opencl:N'."},
    {"name", "The device's name."},
    {"vendor", "The device's vendor."},
    {"kind", "'host', 'cpu', 'gpu' or 'accelerator'."},
    {"platform", "The name of the OpenCL platform."},
    {"driver", "The driver's version."},
    {"compute_units", "The number of compute units."},
    {"max_buffer_bytes", "The size limit of one buffer."},
    {"fp64", "Whether the device computes in float64."},
    {NULL, NULL},
};

static PyObject *decode_driver_string(const char *text)
{
    return PyUnicode_FromFormat("%s", text); /* which replaces bytes that are not UTF-8 */
}

PyObject *py_make_device(const rg_device_info *info)
{
    return PyObject_CallFunction(
        (PyObject *)device_type, "((sNNsNNiLN))", info->selector, decode_driver_string(info->name),
        decode_driver_string(info->vendor), rg_device_kind_name(info->kind),
        decode_driver_string(info->platform), decode_driver_string(info->driver),
        info->compute_units, (long long)info->max_buffer_bytes, PyBool_FromLong(info->fp64));
}

PY_FUNCTION(devices, "", "The host, then every OpenCL device, as a list of Device.")
{
    PyThreadState *thread = PyEval_SaveThread();
    const int count = rg_devices(NULL, 0);
    PyEval_RestoreThread(thread);
    rg_device_info *infos = py_allocate_scratch(call, count, sizeof *infos);
    if (!infos)
        return;
    rg_devices(infos, count);
    PyObject *list = py_add_result(call, PyList_New(0));
    for (int i = 0; i < count && !call->failed; i++) {
        PyObject *device = py_keep_alive(call, py_make_device(&infos[i]));
        call->failed = !device || PyList_Append(list, device) < 0;
    }
}

PY_TOPIC(devices)
{
    static PyMethodDef functions[] = {PY_ENTRY(devices), {0}};
    static PyStructSequence_Desc device = {"ragged.Device", "The host or an OpenCL device.",
                                           device_fields,
                                           sizeof device_fields / sizeof *device_fields - 1};
    device_type = PyStructSequence_NewType(&device);
    if (!device_type || PyModule_AddType(package, device_type) < 0)
        return -1;
    return PyModule_AddFunctions(package, functions);
}
