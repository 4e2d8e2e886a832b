/* What the files that implement ragged.Context share. */
#ifndef RAGGED_PYTHON_CONTEXT_H
#define RAGGED_PYTHON_CONTEXT_H

#include "binding.h"

/* A new ragged.Device, or NULL with an exception set (devices.c). */
PyObject *py_make_device(const rg_device_info *info);

#endif
