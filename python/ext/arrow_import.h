/* Arrow's C data interface, and importing it through the PyCapsule protocol (arrow_import.c). */
#ifndef RAGGED_PYTHON_ARROW_IMPORT_H
#define RAGGED_PYTHON_ARROW_IMPORT_H

#include "binding.h"

typedef struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct arrow_schema **children, *dictionary;
    void (*release)(struct arrow_schema *);
    void *private_data;
} arrow_schema;

typedef struct arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
} arrow_array;

/* An array, or the chunks of a chunked array. They are released when the call ends. */
typedef struct arrow_column {
    const arrow_schema *schema;
    const arrow_array **chunks;
    Py_ssize_t chunk_count;
} arrow_column;

/* Check call->failed before using the result. */
arrow_column py_import_arrow(py_call *call, const char *name, PyObject *object);

#endif
