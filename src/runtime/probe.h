/* The test that a device passes before a context uses it. */
#ifndef RG_RUNTIME_PROBE_H
#define RG_RUNTIME_PROBE_H

#include "runtime/context.h"

/* Builds and runs a kernel, and finds whether the device ends long loops early. */
rg_status rg_probe_device(rg_device *device, bool *limits_loops, rg_error *err);

#endif
