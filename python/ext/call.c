/* One call: binding its arguments, running the library, and releasing its references. */
#include "opencl.h"

/* Below this many elements a host call takes less time than releasing and reacquiring the GIL. */
enum { MIN_ELEMENTS_TO_RELEASE_GIL = 1 << 15 };

/* Has Python parse the parameter list: (names, positional count, {name: default}). */
static PyObject *describe_parameters(const char *parameters)
{
    PyObject *source = PyBytes_FromFormat(
        "(lambda f: (f.__code__.co_varnames, f.__code__.co_argcount, dict("
        "zip(f.__code__.co_varnames[:f.__code__.co_argcount][::-1], (f.__defaults__ or ())[::-1]), "
        "**(f.__kwdefaults__ or {}))))(lambda %s: None)",
        parameters);
    PyObject *code =
        source ? Py_CompileString(PyBytes_AsString(source), "<ragged>", Py_eval_input) : NULL;
    PyObject *globals = code ? Py_BuildValue("{sO}", "__builtins__", PyEval_GetBuiltins()) : NULL;
    PyObject *description = globals ? PyEval_EvalCode(code, globals, globals) : NULL;
    Py_XDECREF(globals);
    Py_XDECREF(code);
    Py_XDECREF(source);
    return description;
}

/* The description is never released: the signature borrows from it. */
static bool parse_signature(py_signature *signature)
{
    PyObject *description = describe_parameters(signature->parameters), *names, *defaults;
    if (!description ||
        !PyArg_ParseTuple(description, "OiO", &names, &signature->positional, &defaults))
        return false;
    signature->count = (int)PyTuple_Size(names);
    if (signature->count > PY_MAX_PARAMETERS) {
        PyErr_Format(PyExc_SystemError, "%s() has too many parameters", signature->name);
        return false;
    }
    signature->ctx_index = -1;
    for (int i = 0; i < signature->count; i++) {
        signature->keys[i] = PyTuple_GetItem(names, i);
        signature->defaults[i] = PyDict_GetItem(defaults, signature->keys[i]);
        signature->names[i] = PyUnicode_AsUTF8AndSize(signature->keys[i], NULL);
        if (strcmp(signature->names[i], "ctx") == 0)
            signature->ctx_index = i;
    }
    signature->parsed = true;
    return true;
}

static int find_keyword(const py_signature *signature, PyObject *key)
{
    for (int i = signature->count; i--;) /* keywords in source text are interned, as ours are */
        if (signature->keys[i] == key)
            return i;
    for (int i = 0; i < signature->count; i++)
        if (PyUnicode_Check(key) && PyUnicode_Compare(signature->keys[i], key) == 0)
            return i;
    return -1;
}

static void bind_positional(py_call *call, py_signature *signature, PyObject *self,
                            PyObject *const *args, Py_ssize_t count)
{
    call->self = self;
    call->signature = signature;
    call->context = NULL;
    call->kind = PY_NUMPY;
    call->element_count = 0;
    call->on_device = false;
    call->thread = NULL;
    call->result_type = NULL;
    call->nondifferentiable = false;
    call->unaligned_source = NULL;
    call->shared_arrays = NULL;
    call->result_count = call->tensor_count = call->reference_count = 0;
    call->extra_references = NULL;
    call->failed = !signature->parsed && !parse_signature(signature);
    if (count > signature->positional)
        py_fail(call, PyExc_TypeError, "%s() takes at most %d positional arguments, but got %zd",
                signature->name, signature->positional, count);
    if (!call->failed)
        for (int i = 0; i < signature->count; i++)
            call->arguments[i] = i < count ? args[i] : NULL;
}

static void bind_keyword(py_call *call, PyObject *key, PyObject *value)
{
    if (call->failed)
        return;
    const char *name = call->signature->name;
    const int index = find_keyword(call->signature, key);
    if (index < 0)
        py_fail(call, PyExc_TypeError, "%s() got an unexpected keyword argument %R", name, key);
    else if (call->arguments[index])
        py_fail(call, PyExc_TypeError, "%s() got multiple values for argument %R", name, key);
    else
        call->arguments[index] = value;
}

/* Also chooses the context, which a size query may need before `out=` has been read. */
static void bind_defaults(py_call *call)
{
    const py_signature *signature = call->signature;
    for (int i = 0; i < signature->count && !call->failed; i++) {
        PyObject *argument = call->arguments[i] ? call->arguments[i] : signature->defaults[i];
        call->arguments[i] = argument;
        if (!argument) {
            py_fail(call, PyExc_TypeError, "%s() is missing the argument %R", signature->name,
                    signature->keys[i]);
        } else if (i == signature->ctx_index && argument != Py_None) {
            if (Py_IS_TYPE(argument, py_context_type))
                call->context = (py_context *)argument;
            else
                py_fail_type(call, "ctx", "a ragged.Context or None", argument);
        } else if (!call->context && Py_IS_TYPE(argument, py_tensor_type)) {
            call->context = ((py_tensor *)argument)->context;
        }
    }
}

static PyObject *pack_results(const py_call *call)
{
    if (call->result_count < 2)
        return Py_NewRef(call->result_count ? call->results[0] : Py_None);
    PyObject *tuple = PyTuple_New(call->result_count);
    for (int i = 0; tuple && i < call->result_count; i++)
        PyTuple_SetItem(tuple, i, Py_NewRef(call->results[i]));
    if (!tuple || !call->result_type)
        return tuple;
    PyObject *named = PyObject_CallFunctionObjArgs((PyObject *)call->result_type, tuple, NULL);
    Py_DECREF(tuple);
    return named;
}

static PyObject *run_body(py_call *call, py_body *body)
{
    bind_defaults(call);
    if (!call->failed)
        body(call);
    if (call->shared_arrays)
        py_release_shared_arrays(call);
    if (call->kind == PY_TORCH)
        py_convert_results_to_torch(call);

    PyObject *result = call->failed ? NULL : pack_results(call);
    for (int i = 0; i < call->result_count; i++)
        Py_XDECREF(call->results[i]);
    for (int i = 0; i < call->reference_count; i++)
        Py_DECREF(call->references[i]);
    Py_XDECREF(call->extra_references);
    return result;
}

PyObject *py_invoke(py_signature *signature, py_body *body, PyObject *self, PyObject *const *args,
                    Py_ssize_t count, PyObject *keywords)
{
    py_call call;
    bind_positional(&call, signature, self, args, count);
    for (Py_ssize_t i = 0, n = keywords ? PyTuple_Size(keywords) : 0; i < n; i++)
        bind_keyword(&call, PyTuple_GetItem(keywords, i), args[count + i]);
    return run_body(&call, body);
}

PyObject *py_construct(py_signature *signature, py_body *body, PyTypeObject *type, PyObject *args,
                       PyObject *keywords)
{
    PyObject *positional[PY_MAX_PARAMETERS], *key, *value;
    const Py_ssize_t count = PyTuple_Size(args);
    for (Py_ssize_t i = 0; i < count && i < PY_MAX_PARAMETERS; i++)
        positional[i] = PyTuple_GetItem(args, i);
    py_call call;
    bind_positional(&call, signature, (PyObject *)type, positional, count);
    for (Py_ssize_t position = 0; keywords && PyDict_Next(keywords, &position, &key, &value);)
        bind_keyword(&call, key, value);
    return run_body(&call, body);
}

bool py_begin_library_call(py_call *call)
{
    if (!py_resolve_context(call))
        return false;
    if (call->element_count >= MIN_ELEMENTS_TO_RELEASE_GIL || call->on_device ||
        call->context->selects_opencl)
        call->thread = PyEval_SaveThread();
    return true;
}

void py_end_library_call(py_call *call, rg_status status)
{
    if (call->thread)
        PyEval_RestoreThread(call->thread);
    call->thread = NULL;
    if (status != RG_OK) {
        py_raise_error(&call->err);
        call->failed = true;
    }
}

PyObject *py_raise_error(const rg_error *err)
{
    PyObject *exception = PyExc_RuntimeError;
    switch (err->status) {
    case RG_ERROR_VALUE: exception = PyExc_ValueError; break;
    case RG_ERROR_TYPE: exception = PyExc_TypeError; break;
    case RG_ERROR_INDEX: exception = PyExc_IndexError; break;
    case RG_ERROR_MEMORY: exception = PyExc_MemoryError; break;
    default: break;
    }
    return PyErr_Format(exception, "%s", err->message);
}

void py_fail(py_call *call, PyObject *exception, const char *format, ...)
{
    if (call->failed)
        return;
    va_list args;
    va_start(args, format);
    PyErr_FormatV(exception, format, args);
    va_end(args);
    call->failed = true;
}

void py_fail_type(py_call *call, const char *name, const char *expected, PyObject *object)
{
    if (call->failed)
        return;
    PyErr_Clear();
    PyObject *type = py_keep_alive(call, PyType_GetName(Py_TYPE(object)));
    py_fail(call, PyExc_TypeError, "%s must be %s, not %S", name, expected, type);
}

PyObject *py_keep_alive(py_call *call, PyObject *object)
{
    if (object && call->reference_count < PY_MAX_TENSORS)
        return call->references[call->reference_count++] = object;
    if (object && !call->extra_references)
        call->extra_references = PyList_New(0);
    const bool stored =
        object && call->extra_references && PyList_Append(call->extra_references, object) == 0;
    Py_XDECREF(object);
    call->failed |= !stored;
    return stored ? object : NULL;
}

PyObject *py_add_result(py_call *call, PyObject *object)
{
    call->failed |= !object;
    call->result_dtypes[call->result_count] = RG_DTYPE_COUNT;
    return call->results[call->result_count++] = object;
}

void *py_allocate_scratch(py_call *call, Py_ssize_t count, size_t size)
{
    if (call->failed)
        return NULL;
    PyObject *bytes =
        py_keep_alive(call, count > PY_SSIZE_T_MAX / (Py_ssize_t)size
                                ? PyErr_NoMemory()
                                : PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)size));
    return bytes ? PyByteArray_AsString(bytes) : NULL;
}

void *py_create_instance(py_call *call)
{
    return call->failed ? NULL
                        : py_add_result(call, PyType_GenericAlloc((PyTypeObject *)call->self, 0));
}

void py_free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}
