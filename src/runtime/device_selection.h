/* Choosing a context's device. */
#ifndef RG_RUNTIME_DEVICE_SELECTION_H
#define RG_RUNTIME_DEVICE_SELECTION_H

#include "runtime/context.h"

/* Opens the first choice of `selector` that works. "auto" defers to rg_resolve_device. */
rg_status rg_select_device(rg_context *ctx, const char *selector, rg_error *err);

#endif
