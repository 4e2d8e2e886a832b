/* Messages for the errors that kernels record. */
#ifndef RG_BASE_DEVICE_ERROR_H
#define RG_BASE_DEVICE_ERROR_H

#include "cl/common/device_error.h"

/* Fills `err` and returns its status; RG_OK if nothing is recorded. `name` is the argument's. */
rg_status rg_describe_device_error(const rg_device_error *error, const char *name, rg_error *err);

#endif
