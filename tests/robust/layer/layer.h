/* The parts of the layer. Each keeps a copy of the table below it, and replaces some entries. */
#ifndef RAGGED_TESTS_LAYER_H
#define RAGGED_TESTS_LAYER_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include "faults.h"

extern fault_state fault_layer;

void install_program_reuse(cl_icd_dispatch *table);
void install_device_faults(cl_icd_dispatch *table);
void install_compiler_faults(cl_icd_dispatch *table);
void install_command_faults(cl_icd_dispatch *table);
void install_call_faults(cl_icd_dispatch *table);

/* The last three parameters of every clGet...Info function. */
#define INFO_PARAMETERS size_t capacity, void *value, size_t *size
#define INFO_ARGUMENTS capacity, value, size

/* Answers such a query with `bytes` bytes of `data`. */
cl_int return_info(const void *data, size_t bytes, INFO_PARAMETERS);

/* Fails a function that returns an object. */
void *fail_creation(cl_int code, cl_int *status);

#endif
