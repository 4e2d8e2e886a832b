/* The entry points that the ICD loader calls. */
#include "layer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

fault_state fault_layer;

cl_int return_info(const void *data, size_t bytes, INFO_PARAMETERS)
{
    if (value && capacity < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, bytes);
    if (size)
        *size = bytes;
    return CL_SUCCESS;
}

void *fail_creation(cl_int code, cl_int *status)
{
    if (status)
        *status = code;
    return NULL;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return return_info(&version, sizeof version, param_value_size, param_value,
                       param_value_size_ret);
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static cl_icd_dispatch table;
    const cl_uint known = sizeof table / sizeof(void *);
    *num_entries_ret = num_entries < known ? num_entries : known;
    memcpy(&table, target_dispatch, *num_entries_ret * sizeof(void *));
    install_program_reuse(&table);
    install_compiler_faults(&table);
    install_device_faults(&table);
    install_command_faults(&table);
    install_call_faults(&table);
    *layer_dispatch_ret = &table;

    /* For programs that know nothing of the layer, such as the ragged tool. */
    const char *first_wrong = getenv("FIRST_WRONG_PROGRAM");
    if (first_wrong) {
        fault_layer.faults.first_wrong_program = strtol(first_wrong, NULL, 10);
        fault_layer.faults.last_wrong_program = LONG_MAX;
    }
    return CL_SUCCESS;
}
