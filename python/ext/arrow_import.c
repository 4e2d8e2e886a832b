/* Imports Arrow arrays and streams from any library that implements the PyCapsule protocol. */
#include "arrow_import.h"

#include "arrays.h"

typedef struct arrow_stream {
    int (*get_schema)(struct arrow_stream *, arrow_schema *);
    int (*get_next)(struct arrow_stream *, arrow_array *);
    const char *(*get_last_error)(struct arrow_stream *);
    void (*release)(struct arrow_stream *);
    void *private_data;
} arrow_stream;

bool py_is_arrow(PyObject *object)
{
    if (PyObject_HasAttrString(object, "__arrow_c_array__"))
        return true;
    if (!PyObject_HasAttrString(object, "__arrow_c_stream__"))
        return false;
    /* A pandas Series with a NumPy dtype has no nulls, but exports each NaN as one. */
    PyObject *dtype = PyObject_GetAttrString(object, "dtype");
    PyErr_Clear();
    const bool is_numpy = dtype && py_is_numpy_dtype(dtype);
    Py_XDECREF(dtype);
    return !is_numpy;
}

static void destroy_schema(PyObject *capsule)
{
    arrow_schema *schema = PyCapsule_GetPointer(capsule, NULL);
    if (schema->release)
        schema->release(schema);
    free(schema);
}

static void destroy_array(PyObject *capsule)
{
    arrow_array *array = PyCapsule_GetPointer(capsule, NULL);
    if (array->release)
        array->release(array);
    free(array);
}

/* A zeroed struct that `destroy` receives when the call ends; NULL on failure. */
static void *allocate_struct(py_call *call, size_t size, PyCapsule_Destructor destroy)
{
    void *memory = calloc(1, size);
    PyObject *capsule = memory ? PyCapsule_New(memory, NULL, destroy) : PyErr_NoMemory();
    if (!capsule) {
        free(memory);
        memory = NULL;
    }
    return py_keep_alive(call, capsule) ? memory : NULL;
}

static void *open_capsule(py_call *call, PyObject *capsule, const char *capsule_name)
{
    void *pointer = call->failed ? NULL : PyCapsule_GetPointer(capsule, capsule_name);
    call->failed = !pointer;
    return pointer;
}

static void check_stream(py_call *call, const char *name, arrow_stream *stream, int code)
{
    if (code == 0)
        return;
    const char *message = stream->get_last_error(stream);
    py_fail(call, PyExc_ValueError, "the Arrow stream of %s failed: %s", name,
            message ? message : strerror(code));
}

static void append_chunk(py_call *call, arrow_column *column, const arrow_array *chunk)
{
    const Py_ssize_t count = column->chunk_count;
    if ((count & (count - 1)) == 0) { /* the capacity is 0 or a power of two */
        const arrow_array **chunks =
            py_allocate_scratch(call, count ? 2 * count : 1, sizeof(void *));
        if (!chunks)
            return;
        for (Py_ssize_t i = 0; i < count; i++)
            chunks[i] = column->chunks[i];
        column->chunks = chunks;
    }
    column->chunks[column->chunk_count++] = chunk;
}

static void import_stream(py_call *call, const char *name, PyObject *object, arrow_column *column)
{
    PyObject *capsule =
        py_keep_alive(call, PyObject_CallMethod(object, "__arrow_c_stream__", NULL));
    arrow_stream *stream = open_capsule(call, capsule, "arrow_array_stream");
    arrow_schema *schema = stream ? allocate_struct(call, sizeof *schema, destroy_schema) : NULL;
    if (!schema)
        return;
    check_stream(call, name, stream, stream->get_schema(stream, schema));
    column->schema = schema;
    while (!call->failed) {
        arrow_array *chunk = allocate_struct(call, sizeof *chunk, destroy_array);
        if (!chunk)
            return;
        check_stream(call, name, stream, stream->get_next(stream, chunk));
        if (!chunk->release) /* the end of the stream */
            return;
        append_chunk(call, column, chunk);
    }
}

arrow_column py_import_arrow(py_call *call, const char *name, PyObject *object)
{
    arrow_column column = {0};
    if (!PyObject_HasAttrString(object, "__arrow_c_array__")) {
        import_stream(call, name, object, &column);
        return column;
    }
    /* The capsules are kept alive and not consumed, so their own destructors release the data. */
    PyObject *pair = py_keep_alive(call, PyObject_CallMethod(object, "__arrow_c_array__", NULL));
    PyObject *schema = NULL, *array = NULL;
    call->failed = !pair || !PyArg_UnpackTuple(pair, "__arrow_c_array__", 2, 2, &schema, &array);
    column.schema = open_capsule(call, schema, "arrow_schema");
    append_chunk(call, &column, open_capsule(call, array, "arrow_array"));
    return column;
}
