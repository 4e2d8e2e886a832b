/* The interface for binding a C function.
 *
 *     PY_FUNCTION(argsort, "keys, descending=False, *, out=None, ctx=None", "The stable order.")
 *     {
 *         const rg_tensor *keys = py_get_input(call, "keys");
 *         const bool descending = py_get_bool(call, "descending");
 *         const rg_tensor *out = py_add_output(call, PY_INDEX_SPEC(call, py_get_extent(keys, 0)));
 *         PY_RUN(call, rg_argsort, out, keys, descending);
 *     }
 *
 * The parameter list is Python source, and is the only definition of names, defaults and help().
 * Errors are sticky: after the first one, every helper does nothing and returns a placeholder
 * (zero, "", an empty rank-0 tensor), so a body needs no error handling. Results are returned in
 * the order in which they were added: None, one object or a tuple. Every pointer that a helper
 * returns is valid until the call ends. */
#ifndef RAGGED_PYTHON_BINDING_H
#define RAGGED_PYTHON_BINDING_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <ragged/ragged.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PY_MAX_PARAMETERS = 16, PY_MAX_RESULTS = 6, PY_MAX_TENSORS = 20 };
enum { PY_MAX_UNREPORTED_ERRORS = 4 };

/* The kind of array that a call returns, which is the highest kind among its inputs. */
typedef enum py_array_kind { PY_NUMPY, PY_TORCH, PY_DEVICE } py_array_kind;

typedef struct py_signature {
    const char *name, *parameters;
    /* The first call parses `parameters` into the remaining fields. */
    bool parsed;
    int count, positional;
    int ctx_index; /* -1 without a `ctx` parameter */
    PyObject *keys[PY_MAX_PARAMETERS];
    PyObject *defaults[PY_MAX_PARAMETERS];
    const char *names[PY_MAX_PARAMETERS];
} py_signature;

typedef struct py_context {
    PyObject_HEAD
    rg_context *ctx;
    bool selects_opencl; /* even a small call may compile kernels or wait */
    PyObject *keywords;  /* the constructor's arguments, for pickling; NULL if it was not called */
    int64_t unreported_count; /* device errors that no call raised */
    char unreported[PY_MAX_UNREPORTED_ERRORS][512];
} py_context;

typedef struct py_call {
    PyObject *self; /* the module, the instance, or in a constructor the type */
    bool failed;    /* a Python exception is set */
    rg_error err;
    py_context *context;
    py_array_kind kind;
    PyTypeObject *result_type; /* a body may set a struct sequence type, to return a named tuple */

    const py_signature *signature;
    PyObject *arguments[PY_MAX_PARAMETERS];
    uint64_t element_count; /* of all tensors so far */
    bool on_device;         /* one of them is a device tensor, so the call may wait */
    bool nondifferentiable;
    rg_tensor *unaligned_source; /* while py_get_gather_source reads: receives the byte view */
    PyObject *shared_arrays;     /* a list of those that the call has acquired, or NULL */
    PyThreadState *thread;
    int result_count, tensor_count, reference_count;
    PyObject *results[PY_MAX_RESULTS];
    rg_dtype result_dtypes[PY_MAX_RESULTS]; /* RG_DTYPE_COUNT unless the result is a new ndarray */
    PyObject *references[PY_MAX_TENSORS], *extra_references;
    rg_tensor tensors[PY_MAX_TENSORS];
} py_call;

/* Defining functions (call.c). */

typedef void py_body(py_call *call);
PyObject *py_invoke(py_signature *signature, py_body *body, PyObject *self, PyObject *const *args,
                    Py_ssize_t count, PyObject *keywords);
PyObject *py_construct(py_signature *signature, py_body *body, PyTypeObject *type, PyObject *args,
                       PyObject *keywords);

/* A function or a method, to be listed in a PyMethodDef table as PY_ENTRY(id). */
#define PY_FUNCTION(id, list, doc)                                                                 \
    static const char id##_doc[] = #id "($self, /, " list ")\n--\n\n" doc;                         \
    static py_body id##_body;                                                                      \
    static PyObject *id##_entry(PyObject *self, PyObject *const *args, Py_ssize_t count,           \
                                PyObject *keywords)                                                \
    {                                                                                              \
        static py_signature signature = {.name = #id, .parameters = (list)};                       \
        return py_invoke(&signature, id##_body, self, args, count, keywords);                      \
    }                                                                                              \
    static void id##_body(py_call *call)

/* clang-format off */
#define PY_ENTRY(id) {#id, (PyCFunction)(void (*)(void))id##_entry, METH_FASTCALL | METH_KEYWORDS, id##_doc}
#define PY_CLASS_METHOD_ENTRY(id) {#id, (PyCFunction)(void (*)(void))id##_entry, METH_FASTCALL | METH_KEYWORDS | METH_CLASS, id##_doc}
/* clang-format on */

/* Defines id_new for Py_tp_new and id_doc for Py_tp_doc. The body calls py_create_instance. */
#define PY_CONSTRUCTOR(id, list, doc)                                                              \
    static const char id##_doc[] = #id "(" list ")\n--\n\n" doc;                                   \
    static py_body id##_body;                                                                      \
    static PyObject *id##_new(PyTypeObject *type, PyObject *args, PyObject *keywords)              \
    {                                                                                              \
        static py_signature signature = {.name = #id, .parameters = (list)};                       \
        return py_construct(&signature, id##_body, type, args, keywords);                          \
    }                                                                                              \
    static void id##_body(py_call *call)

/* Calling the library (call.c). */

/* function(ctx, ..., err). The GIL may be released, so the arguments must not call a helper. */
#define PY_RUN(call, function, ...)                                                                \
    (py_begin_library_call(call)                                                                   \
         ? py_end_library_call(call, function((call)->context->ctx, __VA_ARGS__, &(call)->err))    \
         : (void)0)
/* function(..., err), for a function that takes no context. */
#define PY_CHECK(call, function, ...)                                                              \
    ((call)->failed ? (void)0 : py_end_library_call(call, function(__VA_ARGS__, &(call)->err)))

bool py_begin_library_call(py_call *call);
void py_end_library_call(py_call *call, rg_status status);
/* Sets the exception that corresponds to err->status, and returns NULL. */
PyObject *py_raise_error(const rg_error *err);
/* Raises, with the formats of PyUnicode_FromFormat, unless the call has failed already. */
void py_fail(py_call *call, PyObject *exception, const char *format, ...);
/* TypeError: "`name` must be `expected`, not TYPE". */
void py_fail_type(py_call *call, const char *name, const char *expected, PyObject *object);

/* Both steal a new reference, or take NULL with an exception set, and return it borrowed. */
PyObject *py_keep_alive(py_call *call, PyObject *object); /* until the call ends */
PyObject *py_add_result(py_call *call, PyObject *object);
/* Uninitialised memory that is freed when the call ends; NULL on failure. */
void *py_allocate_scratch(py_call *call, Py_ssize_t count, size_t size);
/* Adds a zeroed instance of a constructor's type as the next result; NULL on failure. */
void *py_create_instance(py_call *call);
/* The last step of a Py_tp_dealloc. */
void py_free_instance(PyObject *self);

/* Arguments that are not tensors (arguments.c, numbers.c). py_get_* takes the name of a parameter;
 * py_read_* takes any object, and a name for error messages. */

/* Borrowed. None if `name` is not a parameter or the call has failed. */
PyObject *py_get_object(const py_call *call, const char *name);
bool py_has_argument(const py_call *call, const char *name); /* whether it is not None */
bool py_get_bool(py_call *call, const char *name);
int64_t py_get_int(py_call *call, const char *name);
int64_t py_get_int_in_range(py_call *call, const char *name, int64_t low, int64_t high);
uint64_t py_get_uint(py_call *call, const char *name);
double py_get_double(py_call *call, const char *name);
const char *py_get_string(py_call *call, const char *name);
const char *py_read_string(py_call *call, const char *name, PyObject *object);
/* The index of the string in the NULL-terminated `choices`. None is the choice "none". */
int py_get_choice(py_call *call, const char *name, const char *const *choices);
/* A fill value for a tensor of `dtype`. Integers stay exact. */
rg_scalar py_get_scalar(py_call *call, const char *name, rg_dtype dtype);
/* An element type, or `default_dtype` for None. */
rg_dtype py_get_dtype(py_call *call, const char *name, rg_dtype default_dtype);
/* Reads up to RG_MAX_RANK integers from a sequence, and returns their count. */
int py_read_ints(py_call *call, const char *name, PyObject *sequence, int64_t *values);
int64_t py_read_int(py_call *call, const char *name, PyObject *object);
PyObject *py_make_int_tuple(const int64_t *values, int count);

/* Tensor arguments (inputs.c). A view is NULL only where the comment says so. */

const rg_tensor *py_get_input(py_call *call, const char *name);
/* NULL for None. */
const rg_tensor *py_get_optional_input(py_call *call, const char *name);
/* As py_get_input, except that an empty list has type bool. */
const rg_tensor *py_get_mask(py_call *call, const char *name);
/* Values for a tensor of `dtype`. A number (as rank 0) or a list is converted to that type. */
const rg_tensor *py_get_values(py_call *call, const char *name, rg_dtype dtype);
/* A tensor that the call writes. */
const rg_tensor *py_get_target(py_call *call, const char *name);
/* Reads an input that is not itself an argument, such as an item of a list. */
void py_read_tensor(py_call *call, const char *name, PyObject *object, rg_tensor *view);
/* An uninitialised view that is valid until the call ends. */
rg_tensor *py_allocate_view(py_call *call);

/* Whether `object` is a Python or NumPy scalar, or has __index__ and is not an array. */
bool py_is_number(PyObject *object);
/* For "a number or a tensor": NULL for None and for a number, which the caller then reads with
 * py_get_scalar, py_get_int or py_get_double. */
const rg_tensor *py_get_tensor_unless_number(py_call *call, const char *name);
/* For "a number or [rows]": the same, and a rank-0 NumPy or PyTorch array is a number too. */
const rg_tensor *py_get_per_row_tensor(py_call *call, const char *name);

/* Declares that every result is a mask or an index, so that inputs may require grad or carry
 * tangents. Call it before reading any input. */
static inline void py_mark_nondifferentiable(py_call *call)
{
    call->nondifferentiable = true;
}

/* An input of which a call copies only a few rows (alignment.c). Other unaligned inputs are copied
 * whole; this one is read in place, as uint8 with a last dimension for the bytes of an element. */
typedef struct py_gather_source {
    const rg_tensor *spec; /* the type and shape, for shape queries; never read its elements */
    const rg_tensor *data; /* for the operation, whose axis must not count from the end */
} py_gather_source;

py_gather_source py_get_gather_source(py_call *call, const char *name);
/* The view of `out` to pass to the operation beside source.data. NULL for NULL. */
const rg_tensor *py_match_gather_source(py_call *call, py_gather_source source,
                                        const rg_tensor *out);

/* Lists of sequences and Arrow list arrays (sequences.c). */

typedef struct py_sequences {
    const rg_tensor *items; /* `count` views of shape (length, *rest) */
    int64_t count, max_length;
    const rg_tensor *prototype; /* has the items' type and `rest`, even if `count` is 0 */
} py_sequences;

py_sequences py_get_sequences(py_call *call, const char *name);

/* Results (results.c). A "spec" is a tensor with a type and a shape but no storage. */

/* The length along `axis`, or 0 if there is no such axis: the library then reports the rank. */
int64_t py_get_extent(const rg_tensor *t, int axis);
int64_t py_count_sequences(const rg_tensor *offsets);
#define PY_VECTOR_SPEC(type, length) (&(rg_tensor){.dtype = (type), .rank = 1, .shape = {length}})
#define PY_MATRIX_SPEC(type, rows, columns)                                                        \
    (&(rg_tensor){.dtype = (type), .rank = 2, .shape = {rows, columns}})
/* A vector of the type that `dtype=` names, by default int64. */
#define PY_INDEX_SPEC(call, length) PY_VECTOR_SPEC(py_get_dtype(call, "dtype", RG_INT64), length)
/* The type and dimensions of `leading`, then the dimensions of `t` from `first_axis` on. */
const rg_tensor *py_concat_specs(py_call *call, const rg_tensor *leading, const rg_tensor *t,
                                 int first_axis);
/* The shape of `t` with another type. */
const rg_tensor *py_make_spec_like(py_call *call, const rg_tensor *t, rg_dtype dtype);

/* Adds the next result: `out=` if it was given, else a new array. Read every input first. */
const rg_tensor *py_add_output(py_call *call, const rg_tensor *spec);
/* Adds a new array as the next result, where `out=` is for another result. */
const rg_tensor *py_add_new_output(py_call *call, const rg_tensor *spec);
/* A size argument. If `out=` is given, its dimension `axis` must equal the size plus `extra`. */
int64_t py_get_size(py_call *call, const char *name, int axis, int extra);
/* The same for `width=`. If that is None: the width of `out=`, or -1 without `out=`. */
int64_t py_get_width(py_call *call);

/* A result whose first dimension is a data-dependent count plus `extra`:
 *
 *     for (py_dynamic_output s = py_begin_dynamic_output(call, spec, 0);
 *          py_advance_output(call, &s);)
 *         PY_RUN(call, rg_nonzero, s.out, s.count, mask);
 *
 * queries the size, allocates and runs; or runs once, if `out=` or s.capacity gives a capacity. */
typedef struct py_dynamic_output {
    const rg_tensor *out, *count;
    int64_t capacity; /* -1, or the count to allocate for, set before the first step */
    bool trim;        /* return the filled part, not the whole capacity */
    const rg_tensor *spec;
    int extra, step, result;
    int64_t counted;
} py_dynamic_output;

py_dynamic_output py_begin_dynamic_output(py_call *call, const rg_tensor *spec, int extra);
/* The same for a count of at most `bound` (-1 if unknown). On the host it runs once with that
 * capacity, and shrinks the result. */
py_dynamic_output py_begin_bounded_output(py_call *call, const rg_tensor *spec, int extra,
                                          int64_t bound);
/* The same for a function with a `capacity=` argument, with which the call does not wait. */
py_dynamic_output py_begin_capacity_output(py_call *call, const rg_tensor *spec, int extra);
bool py_advance_output(py_call *call, py_dynamic_output *output);
/* The end of the docstring of a function with `out=None, count=None`, or with `capacity=None`. */
#define PY_COUNT_DOC                                                                               \
    "\n\n`out` may have extra rows, and its filled part is returned. With `count`, a tensor of\n"  \
    "one integer that receives the size, all of `out` is returned and the call does not wait."
#define PY_CAPACITY_DOC                                                                            \
    "\n\nWith `capacity`, the first result is allocated for that count and the call does not\n"    \
    "wait; the last entry of the second result is the actual count."

/* Converts the new arrays among the results to PyTorch tensors. */
void py_convert_results_to_torch(py_call *call);

/* Contexts and device tensors (context.c, tensor.c). */

typedef struct py_tensor {
    PyObject_HEAD
    rg_tensor view;
    py_context *context;
    PyObject *owner;        /* the tensor that frees the storage; NULL if this one does */
    PyObject *shared_array; /* the _pyopencl.SharedArray of a wrapped array, or NULL */
} py_tensor;

extern PyTypeObject *py_context_type, *py_tensor_type;

/* Sets call->context to the default context unless an argument gave one. False on failure. */
bool py_resolve_context(py_call *call);
/* A host context for the binding's own small conversions; NULL on failure. */
rg_context *py_get_host_context(py_call *call);
/* A new tensor on the call's device, or NULL with an exception set. */
PyObject *py_allocate_tensor(py_call *call, const rg_tensor *spec);
/* The same for a view whose storage the tensor will free. On failure it is freed at once. */
PyObject *py_adopt_tensor(py_call *call, rg_tensor *view);

/* Modules (module.c). */

extern PyObject *py_package; /* the extension module */

typedef struct py_topic {
    int (*initialize)(PyObject *package);
    struct py_topic *next;
} py_topic;

void py_register_topic(py_topic *topic);

/* Begins the function that adds a file's functions and types to `package`, and returns -1 on
 * failure. Topics run on import, in no specified order. */
#define PY_TOPIC(id)                                                                               \
    static int initialize_##id(PyObject *package);                                                 \
    __attribute__((constructor)) static void register_##id(void)                                   \
    {                                                                                              \
        static py_topic topic = {initialize_##id, NULL};                                           \
        py_register_topic(&topic);                                                                 \
    }                                                                                              \
    static int initialize_##id(PyObject *package)

/* Creates and adds a type whose spec is named "ragged.Name". Borrowed; NULL on failure. */
PyTypeObject *py_add_type(PyObject *module, PyType_Spec *spec);
/* Creates the importable module ragged.`name`. Borrowed; NULL on failure. */
PyObject *py_add_module(PyObject *package, const char *name, const char *doc);

extern const char *const py_sides[], *const py_overflows[], *const py_reductions[];

#endif
