/* ragged.Context, and the default context. */
#include "context.h"
#include "opencl.h"

#include <ctype.h>

PyTypeObject *py_context_type;
static py_context *default_context;

/* Asking the context for its device would start OpenCL under "auto". */
static bool selects_opencl(const char *selector)
{
    static const char word[] = "opencl";
    size_t matched = 0;
    for (; selector && *selector && word[matched]; selector++) {
        const int letter = tolower((unsigned char)*selector);
        matched = letter == word[matched] ? matched + 1 : 0;
    }
    return !word[matched];
}

/* The log callback. It runs without the GIL, on any thread, so it only stores the message. The
 * other messages explain fallbacks, which stats() counts. */
static void store_unreported_error(void *user, const char *message)
{
    py_context *self = user;
    if (strncmp(message, RG_UNREPORTED_ERROR_PREFIX, strlen(RG_UNREPORTED_ERROR_PREFIX)) != 0)
        return;
    const int64_t index = __atomic_fetch_add(&self->unreported_count, 1, __ATOMIC_RELAXED);
    if (index < PY_MAX_UNREPORTED_ERRORS)
        snprintf(self->unreported[index], sizeof *self->unreported, "%s", message);
}

static void warn_of_unreported_errors(const py_context *self)
{
    PyObject *type, *value, *traceback; /* of an exception that is propagating */
    PyErr_Fetch(&type, &value, &traceback);
    for (int64_t i = 0; i < self->unreported_count && i < PY_MAX_UNREPORTED_ERRORS; i++)
        if (PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s (%lld of %lld in this ragged.Context)",
                             self->unreported[i], (long long)i + 1,
                             (long long)self->unreported_count) < 0)
            PyErr_WriteUnraisable((PyObject *)py_context_type);
    PyErr_Restore(type, value, traceback);
}

static py_context *create_context(py_call *call, rg_context_options options, bool on_queue)
{
    py_context *self = call->failed ? NULL : (py_context *)PyType_GenericAlloc(py_context_type, 0);
    call->failed = !self;
    if (!self)
        return NULL;
    options.log = store_unreported_error;
    options.user = self;
    if (on_queue) {
        py_create_context_on_queue(call, self, &options);
    } else {
        const char *selector = options.selector;
        self->selects_opencl =
            selects_opencl(selector && *selector ? selector : getenv("RAGGED_DEVICE"));
        call->thread = PyEval_SaveThread();
        py_end_library_call(call, rg_context_create(&self->ctx, &options, &call->err));
    }
    if (call->failed)
        Py_CLEAR(self);
    return self;
}

/* Creates the context in `slot` on first use. It is valid until the call ends. */
static py_context *get_shared_context(py_call *call, py_context **slot, const char *selector)
{
    if (!*slot) {
        rg_context_options options = RG_CONTEXT_DEFAULTS;
        options.selector = selector;
        py_context *created = create_context(call, options, false);
        if (*slot) /* another thread created it while the GIL was released */
            Py_XDECREF((PyObject *)created);
        else
            *slot = created;
    }
    return (py_context *)py_keep_alive(call, Py_XNewRef((PyObject *)*slot));
}

bool py_resolve_context(py_call *call)
{
    if (!call->context)
        call->context = get_shared_context(call, &default_context, NULL);
    return !call->failed;
}

rg_context *py_get_host_context(py_call *call)
{
    static py_context *host;
    return host || get_shared_context(call, &host, "host") ? host->ctx : NULL;
}

static PyObject *release_default_context(PyObject *self, PyObject *unused)
{
    (void)self;
    (void)unused;
    Py_CLEAR(default_context);
    Py_RETURN_NONE;
}

/* Destroying the default context at exit turns its unreported errors into warnings too. */
static int register_exit_handler(void)
{
    static PyMethodDef handler = {"release_default_context", release_default_context, METH_NOARGS,
                                  NULL};
    PyObject *module = PyImport_ImportModule("atexit");
    PyObject *result =
        module ? PyObject_CallMethod(module, "register", "N", PyCFunction_New(&handler, NULL))
               : NULL;
    Py_XDECREF(module);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static const char *get_optional_string(py_call *call, const char *name)
{
    return py_has_argument(call, name) ? py_get_string(call, name) : NULL;
}

/* A str or an os.PathLike in the file system's encoding; NULL for None. */
static const char *get_optional_path(py_call *call, const char *name)
{
    PyObject *object = py_get_object(call, name), *bytes = NULL;
    if (object != Py_None && !PyUnicode_FSConverter(object, &bytes) &&
        PyErr_ExceptionMatches(PyExc_TypeError))
        py_fail_type(call, name, "a path or None", object);
    return object != Py_None && py_keep_alive(call, bytes) ? PyBytes_AsString(bytes) : NULL;
}

#define OPTION_PARAMETERS                                                                          \
    "threads=0, strict=False, *, cache_directory=None, kernels=None, isa=None, group_size=0, "     \
    "task_bytes=0"

static rg_context_options read_options(py_call *call)
{
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = get_optional_string(call, "selector");
    options.threads = (int)py_get_int_in_range(call, "threads", 0, INT_MAX);
    options.strict = py_get_bool(call, "strict");
    options.cache_directory = get_optional_path(call, "cache_directory");
    options.kernels = get_optional_string(call, "kernels");
    options.isa = get_optional_string(call, "isa");
    options.group_size = (int)py_get_int_in_range(call, "group_size", 0, INT_MAX);
    options.task_bytes = (int)py_get_int_in_range(call, "task_bytes", 0, INT_MAX);
    return options;
}

/* Every argument of the call, as a dict. Borrowed; NULL on failure. */
static PyObject *collect_keywords(py_call *call)
{
    PyObject *keywords = py_keep_alive(call, PyDict_New());
    for (int i = 0; i < call->signature->count && !call->failed; i++)
        call->failed = PyDict_SetItem(keywords, call->signature->keys[i], call->arguments[i]) < 0;
    return keywords;
}

PY_CONSTRUCTOR(
    Context, "selector=None, " OPTION_PARAMETERS,
    "Where operations run. It may be shared among threads.\n\n"
    "`selector` lists choices in order of preference, separated by commas: 'auto', 'host',\n"
    "'opencl', 'opencl:gpu', 'opencl:cpu', 'opencl:N' or 'opencl:TEXT'. None reads RAGGED_DEVICE.\n"
    "Under 'auto', calls on host arrays stay on the host; under a named OpenCL device they run\n"
    "there, except those that index or mask a large host array. `threads` is the host thread\n"
    "count; 0 uses the CPUs available to the process. A `strict` context runs every call on its\n"
    "device, and raises RuntimeError for one that the device cannot run. `cache_directory` holds\n"
    "built programs; None reads RAGGED_CACHE_DIR, and 'off' disables the cache.\n\n"
    "The other keywords are for testing, and never change a result: `kernels` ('cpu' or 'gpu')\n"
    "forces a kernel family, `isa` ('baseline', 'avx2' or 'avx512') caps the instruction set, and\n"
    "`group_size` and `task_bytes` cap the size of a work-group and of a parallel task.")
{
    py_context *self = (py_context *)py_add_result(
        call, (PyObject *)create_context(call, read_options(call), false));
    if (self)
        self->keywords = Py_XNewRef(collect_keywords(call));
}

PY_FUNCTION(
    from_queue, "queue, " OPTION_PARAMETERS,
    "A Context that enqueues its work on `queue`, an in-order pyopencl.CommandQueue. `threads`,\n"
    "`strict`, `cache_directory`, `kernels`, `isa`, `group_size` and `task_bytes` are as for\n"
    "Context.")
{
    py_add_result(call, (PyObject *)create_context(call, read_options(call), true));
}

PY_FUNCTION(
    wrap, "array",
    "A Tensor that shares the buffer, offset and strides of `array`, a pyopencl.array.Array in\n"
    "this Context's OpenCL context. Each call on the Tensor follows the array's pending events,\n"
    "and adds its own event to them.")
{
    py_wrap_pyopencl_array(call);
}

PY_FUNCTION(_get_default_context, "", "The context of calls that are given none.")
{
    if (py_resolve_context(call))
        py_add_result(call, Py_NewRef((PyObject *)call->context));
}

PY_FUNCTION(__reduce__, "",
            "Pickles the constructor's arguments, from which a new context is created.")
{
    const py_context *self = (py_context *)call->self;
    if (self == default_context) {
        py_add_result(
            call, Py_BuildValue("N()", PyObject_GetAttrString(py_package, "_get_default_context")));
        return;
    }
    if (!self->keywords)
        py_fail(call, PyExc_TypeError, "a Context on the application's queue cannot be pickled");
    PyObject *copyreg = call->failed ? NULL : py_keep_alive(call, PyImport_ImportModule("copyreg"));
    if (copyreg)
        py_add_result(call,
                      Py_BuildValue("N(O()O)", PyObject_GetAttrString(copyreg, "__newobj_ex__"),
                                    py_context_type, self->keywords));
}

static void deallocate_context(PyObject *self)
{
    py_context *context = (py_context *)self;
    PyThreadState *thread = PyEval_SaveThread();
    rg_context_destroy(context->ctx);
    PyEval_RestoreThread(thread);
    warn_of_unreported_errors(context);
    Py_XDECREF(context->keywords);
    py_free_instance(self);
}

static PyObject *get_device(PyObject *self, void *unused)
{
    (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    const rg_device_info *info = rg_context_device(((py_context *)self)->ctx);
    PyEval_RestoreThread(thread);
    return py_make_device(info);
}

static PyObject *wait_for_queue(py_context *context, rg_status (*wait)(rg_context *, rg_error *))
{
    rg_error err;
    PyThreadState *thread = PyEval_SaveThread();
    const rg_status status = wait(context->ctx, &err);
    PyEval_RestoreThread(thread);
    return status == RG_OK ? Py_NewRef(Py_None) : py_raise_error(&err);
}

static PyObject *finish_context(PyObject *self, PyObject *unused)
{
    (void)unused;
    return wait_for_queue((py_context *)self, rg_finish);
}

PY_FUNCTION(release_memory, "",
            "Waits for queued work, and frees the cached device memory and host scratch.")
{
    py_add_result(call, wait_for_queue((py_context *)call->self, rg_context_release_memory));
}

PY_FUNCTION(
    set_memory_limit, "limit_bytes",
    "Limits the device memory that the cache and queued work hold to `limit_bytes`. At the\n"
    "limit a call waits. 0 turns caching off.")
{
    const int64_t limit_bytes = py_get_int(call, "limit_bytes");
    call->context = (py_context *)call->self;
    call->on_device = true;
    PY_RUN(call, rg_context_set_memory_limit, limit_bytes);
}

PY_FUNCTION(
    get_memory_stats, "",
    "Device memory: 'used_bytes' (by live tensors), 'cached_bytes', 'queued_bytes' (freed, but\n"
    "held by queued work), 'limit_bytes' and 'buffers_created'. All 0 on the host.")
{
    PyThreadState *thread = PyEval_SaveThread();
    const rg_memory_stats s = rg_context_memory(((py_context *)call->self)->ctx);
    PyEval_RestoreThread(thread);
    py_add_result(call,
                  Py_BuildValue("{sLsLsLsLsL}", "used_bytes", (long long)s.used_bytes,
                                "cached_bytes", (long long)s.cached_bytes, "queued_bytes",
                                (long long)s.queued_bytes, "limit_bytes", (long long)s.limit_bytes,
                                "buffers_created", (long long)s.buffers_created));
}

PY_FUNCTION(finish, "ctx=None",
            "Waits for the work queued on `ctx`, and raises any deferred error.")
{
    if (py_resolve_context(call))
        py_add_result(call, wait_for_queue(call->context, rg_finish));
}

PY_FUNCTION(stats, "",
            "Totals since the context was created: 'device_calls', 'host_calls' (which include\n"
            "'fallbacks'), 'launches', 'waits', 'programs_built' and 'build_seconds'.")
{
    PyThreadState *thread = PyEval_SaveThread();
    const rg_stats s = rg_context_stats(((py_context *)call->self)->ctx);
    PyEval_RestoreThread(thread);
    py_add_result(call,
                  Py_BuildValue("{sLsLsLsLsLsLsd}", "device_calls", (long long)s.device_calls,
                                "host_calls", (long long)s.host_calls, "fallbacks",
                                (long long)s.fallbacks, "launches", (long long)s.launches, "waits",
                                (long long)s.waits, "programs_built", (long long)s.programs_built,
                                "build_seconds", s.build_seconds));
}

PY_TOPIC(context)
{
    static PyMethodDef functions[] = {PY_ENTRY(finish), PY_ENTRY(_get_default_context), {0}};
    static PyMethodDef methods[] = {
        {"finish", finish_context, METH_NOARGS,
         "finish($self, /)\n--\n\nWaits for queued work, and raises any deferred error."},
        PY_CLASS_METHOD_ENTRY(from_queue),
        PY_ENTRY(wrap),
        PY_ENTRY(stats),
        PY_ENTRY(get_memory_stats),
        PY_ENTRY(set_memory_limit),
        PY_ENTRY(release_memory),
        PY_ENTRY(__reduce__),
        {0},
    };
    static PyGetSetDef properties[] = {
        {"int_ptr", py_get_queue_handle, NULL, "The context's cl_command_queue, as an integer.",
         NULL},
        {"device", get_device, NULL, "The Device that holds this context's tensors.", NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, Context_new},
        {Py_tp_doc, (void *)Context_doc},
        {Py_tp_dealloc, deallocate_context},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    static PyType_Spec spec = {"ragged.Context", sizeof(py_context), 0, Py_TPFLAGS_IMMUTABLETYPE,
                               slots};
    py_context_type = py_add_type(package, &spec);
    if (!py_context_type || register_exit_handler() < 0)
        return -1;
    return PyModule_AddFunctions(package, functions);
}
